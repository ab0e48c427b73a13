// The sky, and the water that is wherever no block is.
#include <lighting.glsl>

in vec2 ndc;
in vec3 ray;
out vec4 fragment_color;

uniform sampler2D reflection_map;

float sample_noise(vec2 point) {
    vec2 cell = floor(point), weight = smoothstep(0.0, 1.0, point - cell);
    return mix(
        mix(hash_cell(cell), hash_cell(cell + vec2(1, 0)), weight.x),
        mix(hash_cell(cell + vec2(0, 1)), hash_cell(cell + 1.0), weight.x),
        weight.y);
}

vec3 shade_sky(vec3 direction) {
    vec2 point = direction.xz / (direction.y + 0.09) * vec2(0.8, 1.3) + 0.01 * seconds;
    float density = 0.53 * sample_noise(point) + 0.27 * sample_noise(point * 2.3)
        + 0.13 * sample_noise(point * 5.1) + 0.07 * sample_noise(point * 11.7);
    float sun_alignment = dot(direction, sun_direction);
    vec3 cloud = mix(vec3(0.95, 0.55, 0.5), vec3(2.2, 1.1, 0.5), smoothstep(-0.4, 1.0, sun_alignment));
    cloud = mix(cloud, vec3(0.42, 0.32, 0.42), smoothstep(0.6, 0.85, density));
    float cover = smoothstep(0.48, 0.68, density) * smoothstep(0.02, 0.14, direction.y);
    vec3 sun_disc = SUN_COLOR * 6.0 * smoothstep(0.9996, 0.9998, sun_alignment);
    return encode_color(mix(compute_sky_color(direction), cloud, 0.8 * cover) + sun_disc);
}

vec3 shade_water(vec3 direction) {
    float range = (WATER_LEVEL - eye.y) / direction.y;
    vec3 position = eye + direction * range;
    vec2 slope = vec2(
        sample_noise(position.xz * vec2(0.16, 0.4) + 0.6 * seconds),
        sample_noise(position.xz * vec2(0.3, 0.22) - 0.5 * seconds)) - 0.5;
    slope /= 1.0 + range / 600.0;
    vec3 normal = normalize(vec3(0.14 * slope.x, 1, 0.14 * slope.y));
    float sun_visibility = sample_shadow(position, normal);
    float reflectance = 0.3 + 0.7 * pow(1.0 + direction.y, 4.0);

    vec3 body = vec3(0.012, 0.05, 0.07) * (1.0 + 0.8 * sun_visibility);
    vec3 sky = mix(body, compute_reflection(direction, normal, sun_visibility), reflectance);
    // The map's colours are already encoded and hazed, and its alpha is 0 where it shows the sky.
    vec4 city = textureLod(reflection_map, 0.5 + 0.5 * ndc + slope * vec2(0.012, 0.035), 0.0);
    vec3 reflected_city = mix(encode_color(apply_haze(body, position)) * city.a, city.rgb, 0.25 + 0.6 * reflectance);
    return encode_color(apply_haze(sky, position)) * (1.0 - city.a) + reflected_city;
}

void main() {
    vec3 direction = normalize(ray);
    fragment_color = vec4(direction.y > -0.001 ? shade_sky(direction) : shade_water(direction), 1);
}
