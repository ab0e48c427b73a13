// What the opaque and the glass fragment shaders share.
#include <lighting.glsl>

in vec3 world_position;
in vec2 surface_uv;
flat in vec3 world_normal, base_color;
flat in int surface_kind;
flat in float seed;

uniform bool is_highlighted;

const vec3 LAMP_COLOR = vec3(1.9, 1.0, 0.32);

// Returns the fraction of a pixel that is covered by stripes of `width`, centred in each unit of
// `x`. The pixel spans `footprint` units.
float filter_stripes(float x, float width, float footprint) {
    vec2 ends = x - 0.5 * (1.0 - width) + vec2(-0.5, 0.5) * max(footprint, 0.001);
    vec2 integral = floor(ends) * width + min(fract(ends), width);
    return (integral.y - integral.x) / (ends.y - ends.x);
}

// Returns the light behind a window, or the mean if windows are smaller than a pixel.
vec3 compute_room_light(vec2 cell, vec2 footprint) {
    float random = hash_cell(floor(cell) + floor(seed * 999.0 + world_normal.xz * 40.0));
    return LAMP_COLOR * mix(smoothstep(0.8, 1.0, random), 0.1, smoothstep(0.5, 1.2, max(footprint.x, footprint.y)));
}

vec3 finish_color(vec3 color) {
    if (is_highlighted) color = vec3(2.0, 0.04, 0.5) * (0.35 + color.g);
    return encode_color(apply_haze(color, world_position));
}
