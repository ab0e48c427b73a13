#pragma vertex_layout
#include <view.glsl>

out vec3 world_position;
out vec2 surface_uv;
flat out vec3 world_normal, base_color;
flat out int surface_kind;
flat out float seed;

vec3 rotate_to_heading(vec3 v) {
    return vec3(v.x * heading.x - v.z * heading.y, v.y, v.x * heading.y + v.z * heading.x);
}

void main() {
    world_position = translation + scale * rotate_to_heading(position);
    world_normal = rotate_to_heading(normal);
    surface_uv = uv;
    surface_kind = int(surface);
    bool is_tinted = surface_kind == SURFACE_TINTED || surface_kind == SURFACE_FACADE;
    base_color = pow(color.rgb * (is_tinted ? tint.rgb : vec3(1)), vec3(2.2));
    seed = tint.a;
    gl_Position = view_projection * vec4(world_position, 1);
}
