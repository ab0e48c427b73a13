#include "wave.glsl"

in float x;
out vec4 color;

void main() {
    color = vec4(wave(x), 0.5, 1.0 - wave(x), 1);
}
