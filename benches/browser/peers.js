// The scene workloads through three.js. Sorted ones use each library's radix sort.

import { InstancedMesh2, createRadixSort } from "@three.ez/instanced-mesh";
import * as THREE from "three";
import { radixSort } from "three/addons/utils/SortUtils.js";

const FLOATS_PER_RECORD = 20;
const matrix = new THREE.Matrix4();
const color = new THREE.Color();

function createGeometry(workload, meshIndex, level) {
  const vertices = new THREE.InterleavedBuffer(workload.generate_vertices(meshIndex, level), 6);
  return new THREE.BufferGeometry()
    .setAttribute("position", new THREE.InterleavedBufferAttribute(vertices, 3, 0))
    .setAttribute("color", new THREE.InterleavedBufferAttribute(vertices, 3, 3))
    .setIndex(new THREE.BufferAttribute(workload.generate_indices(meshIndex, level), 1));
}

function createRenderer(gl) {
  const renderer = new THREE.WebGLRenderer({ canvas: gl.canvas, context: gl });
  renderer.outputColorSpace = THREE.LinearSRGBColorSpace;
  return renderer;
}

function storeRecord(mesh, id, records, index) {
  mesh.setMatrixAt(id, matrix.fromArray(records, index * FLOATS_PER_RECORD));
  mesh.setColorAt(id, color.fromArray(records, index * FLOATS_PER_RECORD + 16));
}

function moveInstance(mesh, id, x, z) {
  mesh.getMatrixAt(id, matrix);
  matrix.elements[12] += x;
  matrix.elements[14] += z;
  mesh.setMatrixAt(id, matrix);
}

// `move(index, x, z)` moves one instance, and `moveAll(speed)` each by its tint's velocity.
function createFrame({ renderer, meshes, workload, move, moveAll }) {
  const scene = new THREE.Scene().add(...meshes);
  scene.matrixWorldAutoUpdate = false;
  for (const mesh of meshes) mesh.frustumCulled = false;
  const camera = new THREE.PerspectiveCamera();
  return (frameIndex) => {
    const speed = workload.get_common_speed(frameIndex);
    if (speed !== 0) moveAll(speed);
    const moves = workload.generate_moves(frameIndex);
    for (let offset = 0; offset < moves.length; offset += 3) move(moves[offset], moves[offset + 1], moves[offset + 2]);
    const [fov, aspect, near, far, ...points] = workload.get_camera(frameIndex);
    Object.assign(camera, { fov, aspect, near, far }).updateProjectionMatrix();
    camera.position.fromArray(points);
    camera.lookAt(...points.slice(3));
    renderer.render(scene, camera);
  };
}

function moveByTint(mesh, id, records, index, speed) {
  const tintOffset = index * FLOATS_PER_RECORD + 16;
  moveInstance(mesh, id, (records[tintOffset] - 0.5) * speed, (records[tintOffset + 2] - 0.5) * speed);
}

// `BatchedMesh` has no levels of detail, so it draws the coarsest one and is spared their selection.
export function createBatchedMesh(gl, workload) {
  const [records, meshIndices] = [workload.generate_records(), workload.generate_mesh_indices()];
  const meshCount = workload.get_mesh_count();
  const material = new THREE.MeshBasicMaterial({ vertexColors: true });
  const mesh = new THREE.BatchedMesh(meshIndices.length, meshCount * 6, meshCount * 24, material);
  const geometryIds = Array.from({ length: meshCount }, (_, index) => mesh.addGeometry(createGeometry(workload, index, 2)));
  meshIndices.forEach((meshIndex, index) => storeRecord(mesh, mesh.addInstance(geometryIds[meshIndex]), records, index));
  mesh.sortObjects = workload.is_sorted();
  const sortOptions = { get: (item) => item.z, aux: new Array(meshIndices.length) };
  mesh.setCustomSort((list, camera) => {
    for (const item of list) item.z *= 2 ** 31 / camera.far;
    radixSort(list, sortOptions);
  });
  const moveAll = (speed) => {
    for (let index = 0; index < meshIndices.length; index++) moveByTint(mesh, index, records, index, speed);
  };
  const move = (index, x, z) => moveInstance(mesh, index, x, z);
  return createFrame({ renderer: createRenderer(gl), meshes: [mesh], workload, move, moveAll });
}

// One `InstancedMesh2` holds one mesh, so it sorts only within each mesh and level.
export function createInstancedMesh2(gl, workload, usesBvh) {
  const [records, meshIndices] = [workload.generate_records(), workload.generate_mesh_indices()];
  const renderer = createRenderer(gl);
  const indicesByMesh = Array.from({ length: workload.get_mesh_count() }, () => []);
  const ids = meshIndices.map((meshIndex, index) => indicesByMesh[meshIndex].push(index) - 1);
  const meshes = indicesByMesh.map((indices, meshIndex) => {
    const material = new THREE.MeshBasicMaterial({ vertexColors: true });
    const mesh = new InstancedMesh2(createGeometry(workload, meshIndex, 0), material, { capacity: indices.length, renderer });
    for (const [level, distance] of workload.get_lod_distances().entries()) {
      if (level > 0) mesh.addLOD(createGeometry(workload, meshIndex, level), material, distance);
    }
    mesh.addInstances(indices.length);
    indices.forEach((index, id) => storeRecord(mesh, id, records, index));
    if (workload.is_sorted()) Object.assign(mesh, { sortObjects: true, customSort: createRadixSort(mesh) });
    // With a margin, a small move does not change the tree.
    if (usesBvh) mesh.computeBVH({ margin: 2 });
    return mesh;
  });
  const moveAll = (speed) => {
    for (const [meshIndex, indices] of indicesByMesh.entries()) {
      for (let id = 0; id < indices.length; id++) moveByTint(meshes[meshIndex], id, records, indices[id], speed);
    }
  };
  const move = (index, x, z) => moveInstance(meshes[meshIndices[index]], ids[index], x, z);
  return createFrame({ renderer, meshes, workload, move, moveAll });
}
