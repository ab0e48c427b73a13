#include <camera.glsl>
in vec3 world, rounded;
flat in vec3 paint;
flat in float daylight;
out vec4 color;

void main() {
    vec3 facet = normalize(cross(dFdx(world), dFdy(world)));
    float light = daylight * max(dot(normalize(facet + 0.4 * rounded), sun), 0.0);
    color = vec4(sqrt(paint * (vec3(1.3, 1.2, 1.05) * light + vec3(0.02, 0.025, 0.045))), 1);
}
