#include <surface.glsl>

out vec4 fragment_color;

void main() {
    vec2 footprint = fwidth(surface_uv);
    vec3 view_direction = normalize(world_position - eye);
    float sun_visibility = sample_shadow(world_position, world_normal);
    float fresnel = pow(1.0 - min(abs(dot(view_direction, world_normal)), 1.0), 3.0);
    float sunlight = max(dot(world_normal, sun_direction), 0.0) * sun_visibility;

    vec3 reflection = compute_reflection(view_direction, world_normal, sun_visibility);
    vec3 color = mix(base_color, vec3(1), 0.1 + 0.6 * fresnel) * (0.8 * reflection + 0.3 * SUN_COLOR * sunlight);
    if (world_normal.y < 0.5) color += 0.7 * compute_room_light(surface_uv * vec2(0.5, 1), footprint);
    float pane = filter_stripes(surface_uv.x, 0.9, footprint.x) * filter_stripes(surface_uv.y, 0.88, footprint.y);
    float opacity = mix(1.0, 0.58 + 0.4 * fresnel, pane);
    fragment_color = vec4(finish_color(color * mix(0.4, 1.0, pane)), opacity);
}
