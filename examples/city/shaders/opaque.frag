#include <surface.glsl>

out vec4 fragment_color;

// Returns the albedo of a block's ground: streets, markings, pavement, and `base_color` inside.
vec3 compute_ground_color(vec2 footprint) {
    const vec3 PAVEMENT = vec3(0.5, 0.46, 0.42), ASPHALT = vec3(0.15, 0.15, 0.17);
    if (world_normal.y < 0.5) return PAVEMENT;
    // The distances from the centre lines of the nearest street and of the nearest cross street.
    vec2 distances = 0.5 * BLOCK_SIZE - abs(surface_uv);
    bool is_along_z = distances.x < distances.y;
    vec2 street = is_along_z ? distances : distances.yx;
    vec2 pixel = is_along_z ? footprint : footprint.yx;

    float lane_lines = filter_stripes(street.x / 3.5 + 0.5, 0.08, pixel.x / 3.5);
    float dashes = street.x < 1.0 ? 1.0 : filter_stripes(street.y / 6.0, 0.5, pixel.y / 6.0) * step(street.x, 6.0);
    float crossing = filter_stripes(street.x / 1.4, 0.5, pixel.x / 1.4);
    float marking = street.y > 13.0 ? lane_lines * dashes : crossing * step(abs(street.y - 9.5), 1.8);
    vec3 color = mix(ASPHALT, vec3(0.9), marking);
    color = mix(color, PAVEMENT, clamp((street.x - 7.0) / pixel.x + 0.5, 0.0, 1.0));
    return mix(color, base_color, clamp((street.x - 11.0) / pixel.x + 0.5, 0.0, 1.0));
}

void main() {
    vec2 footprint = max(fwidth(surface_uv), 0.001);
    float sun_visibility = sample_shadow(world_position, world_normal);
    vec3 albedo = surface_kind == SURFACE_GROUND ? compute_ground_color(footprint) : base_color;

    // Ambient light decreases towards the street, as a substitute for ambient occlusion.
    vec3 ambient = mix(vec3(0.17, 0.17, 0.27), vec3(0.20, 0.29, 0.48), 0.5 + 0.5 * world_normal.y);
    ambient *= 1.0 - 0.35 * exp(-max(world_position.y, 0.0) / 16.0);
    vec3 color = albedo * (ambient + SUN_COLOR * max(dot(world_normal, sun_direction), 0.0) * sun_visibility);

    if (surface_kind == SURFACE_FACADE && world_normal.y < 0.5) {
        vec2 window_size = seed < 0.15 ? vec2(0.94, 0.45) : seed < 0.35 ? vec2(0.5, 0.85) : vec2(0.48, 0.5);
        float coverage = filter_stripes(surface_uv.x, window_size.x, footprint.x)
            * filter_stripes(surface_uv.y, window_size.y, footprint.y);
        vec3 reflection = compute_reflection(normalize(world_position - eye), world_normal, sun_visibility);
        color = mix(color, 0.14 * reflection + compute_room_light(surface_uv, footprint), coverage);
    } else if (surface_kind == SURFACE_EMISSIVE) {
        color = 4.0 * base_color;
    }
    fragment_color = vec4(finish_color(color), 1);
}
