#include <world.glsl>
#include <particles.glsl>
#include <seen.glsl>
#include <visible.glsl>
layout(local_size_x = 64) in;

// The Aizawa attractor, with its axis upright.
vec3 flow(vec3 p) {
    float rise = 0.6 + 0.95 * p.y - p.y * p.y * p.y / 3.0 - dot(p.xz, p.xz) * (1.0 + 0.25 * p.y);
    vec2 swirl = (p.y - 0.7) * p.xz + 3.5 * vec2(-p.z, p.x);
    return vec3(swirl.x, rise + 0.1 * p.y * p.x * p.x * p.x, swirl.y);
}

void main() {
    int i = int(gl_GlobalInvocationID.x);
    if (i >= particles_len()) return;
    Particle it = particles_load(i);
    for (int n = 0; n < steps; n++) it.position += 0.02 * flow(it.position + 0.01 * flow(it.position));
    it.tint = mix(vec3(1.0, 0.75, 0.3), vec3(0.15, 0.45, 1.0), smoothstep(-1.5, 0.8, -flow(it.position).y));
    particles_store(i, it);

    vec4 clip = view_projection * vec4(it.position, 1);
    if (any(greaterThan(abs(clip.xyz), vec3(clip.w + 0.01)))) return;
    int at = clip.w < 2.6 ? visible_claim(0) : -1;
    seen_store(at >= 0 ? at : visible_claim(1), it);
}
