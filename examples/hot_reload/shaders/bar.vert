#include "bar.glsl"
#include "wave.glsl"

out float x;

void main() {
    x = column;
    gl_Position = vec4(column + corner.x * 0.012, corner.y * wave(column), 0, 1);
}
