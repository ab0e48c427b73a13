// One triangle that covers the viewport, on the far plane.
#include <view.glsl>

out vec2 ndc;
out vec3 ray;

void main() {
    ndc = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 4.0 - 1.0;
    // Without the translation and the depth row, the matrix maps a direction to (x, y, w).
    mat4 rows = transpose(view_projection);
    ray = vec3(ndc, 1) * inverse(mat3(rows[0].xyz, rows[1].xyz, rows[3].xyz));
    gl_Position = vec4(ndc, 1, 1);
}
