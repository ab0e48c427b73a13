#pragma vertex_layout
#include <camera.glsl>
out vec3 world, rounded;
flat out vec3 paint;
flat out float daylight;

void main() {
    world = (model * vec4(position, 1)).xyz;
    rounded = normalize(mat3(model) * normal);
    paint = tint.rgb * tint.rgb;
    // The planet casts a cylinder of shadow away from the sun.
    daylight = smoothstep(0.94, 1.06, length(world - sun * min(dot(world, sun), 0.0)));
    gl_Position = view_projection * vec4(world, 1);
}
