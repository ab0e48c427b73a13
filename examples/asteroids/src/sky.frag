// Traces one ray for each pixel, to a banded planet of radius 1 or to the stars.
#include <camera.glsl>
in vec4 near, far;
out vec4 color;

float hash(vec3 cell) {
    uvec3 bits = uvec3(ivec3(cell)) * uvec3(1597334673u, 3812015801u, 2798796415u);
    uint mixed = (bits.x ^ bits.y ^ bits.z) * 1597334673u;
    return float((mixed ^ mixed >> 15) * 2246822519u >> 8) / 16777216.0;
}

vec3 stars(vec3 ray) {
    vec3 cell = floor(ray * 150.0);
    float star = pow(hash(cell), 40.0) * smoothstep(0.3, 0.0, length(ray * 150.0 - cell - 0.5));
    return vec3(star) + vec3(0.0015, 0.0015, 0.006) * (1.2 + sin(ray.x * 3.0 + ray.y * 5.0));
}

vec3 planet(vec3 at) {
    float latitude = at.y + 0.012 * sin(at.x * 9.0 + at.y * 31.0) + 0.008 * sin(at.z * 17.0 - at.y * 12.0);
    float band = 0.5 + 0.26 * sin(latitude * 11.0) + 0.15 * sin(latitude * 29.0 + 1.0) + 0.07 * sin(latitude * 71.0);
    return mix(vec3(0.03, 0.17, 0.36), vec3(0.42, 0.72, 0.82), band) * (max(dot(at, sun), 0.0) + 0.008);
}

void main() {
    vec3 eye = near.xyz / near.w, ray = normalize(far.xyz / far.w - eye);
    vec3 closest = eye - ray * min(dot(eye, ray), 0.0);
    float miss = length(closest);
    vec3 hit = closest - ray * sqrt(max(1.0 - miss * miss, 0.0));
    vec3 air = vec3(0.1, 0.3, 0.6) * exp(-abs(miss - 1.0) * 45.0) * smoothstep(-0.3, 0.7, dot(hit, sun));
    color = vec4(sqrt(mix(planet(hit), stars(ray), smoothstep(1.0 - fwidth(miss), 1.0, miss)) + air), 1);
    vec4 clip = view_projection * vec4(hit, 1);
    gl_FragDepth = miss < 1.0 ? 0.5 + 0.5 * clip.z / clip.w : 0.99999;
}
