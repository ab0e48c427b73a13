#pragma vertex_layout
#include <camera.glsl>
out vec4 near, far;

void main() {
    mat4 unproject = inverse(view_projection);
    near = unproject * vec4(corner, -1, 1);
    far = unproject * vec4(corner, 0.9, 1);
    gl_Position = vec4(corner, 0, 1);
}
