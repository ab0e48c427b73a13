// The sun, the sky, shadows and haze. Colours are linear until `encode_color`.
#include <view.glsl>

uniform sampler2DShadow shadow_map;

const vec3 SUN_COLOR = vec3(3.4, 1.75, 0.68);

// Returns a pseudorandom value in [0, 1) for a point with integer coordinates.
float hash_cell(vec2 cell) {
    uvec2 bits = uvec2(ivec2(cell)) * uvec2(0x9e3779b1u, 0x85ebca77u);
    uint mixed = bits.x ^ bits.y;
    return float(((mixed ^ (mixed >> 15)) * 0xc2b2ae3du) >> 8) / 16777216.0;
}

vec3 compute_sky_color(vec3 direction) {
    float sun_alignment = 0.5 + 0.5 * dot(direction, sun_direction);
    float elevation = max(direction.y, 0.0);
    vec3 horizon = mix(vec3(0.55, 0.44, 0.52), vec3(1.7, 0.85, 0.36), pow(sun_alignment, 2.2));
    vec3 sky = mix(vec3(0.07, 0.19, 0.46), horizon, exp(-elevation * (7.5 - 4.0 * sun_alignment)));
    return sky + SUN_COLOR * 0.4 * pow(sun_alignment, 60.0);
}

// Returns 0 in shadow and 1 in sunlight. Shadows fade out at the edges of the map.
float sample_shadow(vec3 position, vec3 normal) {
    vec3 ndc = (shadow_matrix * vec4(position + 1.2 * normal, 1)).xyz;
    vec3 coordinates = 0.5 + 0.5 * ndc - vec3(0, 0, 0.0001);
    vec3 offset = vec3(0.5 / vec2(textureSize(shadow_map, 0)), 0);
    float visibility = 0.5 * (texture(shadow_map, coordinates - offset) + texture(shadow_map, coordinates + offset));
    return mix(visibility, 1.0, smoothstep(0.85, 1.0, max(abs(ndc.x), abs(ndc.y))));
}

// Returns the sky and the sun's glare, as a smooth surface reflects them.
vec3 compute_reflection(vec3 view_direction, vec3 normal, float sun_visibility) {
    vec3 direction = reflect(view_direction, normal);
    float glare = pow(max(dot(direction, sun_direction), 0.0), 40.0);
    return compute_sky_color(vec3(direction.x, abs(direction.y), direction.z)) + SUN_COLOR * 2.0 * glare * sun_visibility;
}

vec3 apply_haze(vec3 color, vec3 position) {
    vec3 ray = position - eye;
    float fraction = length(ray) / FAR_DISTANCE;
    float opacity = max(1.0 - exp(-2.4 * pow(fraction, 1.7)), smoothstep(0.6, 1.0, fraction));
    return mix(color, compute_sky_color(normalize(ray)), opacity);
}

// Tone maps, and converts to approximately sRGB.
vec3 encode_color(vec3 color) {
    return pow(1.0 - exp(-1.5 * color * color / (color + 0.04)), vec3(1.0 / 2.2));
}
