// Times each implementation's frames on the page's thread, after comparing its picture with ours.

import init, { BrowserScene, BrowserWorkload } from "./benches.js";
import { createBatchedMesh, createInstancedMesh2 } from "./peers.js";

const [WIDTH, HEIGHT] = [960, 540];
const ROW_MILLISECONDS = 8000;
// The peers multiply their matrices in another order, which moves some pixels at the edges of triangles.
const MAX_DIFFERING_FRACTION = 0.02;

// A constructor takes a context and a workload, and returns a function that submits a frame.
// `lodScale` is the scale at which our scene selects the levels that the peer draws.
const PEERS = [
  { name: "`BatchedMesh`", construct: createBatchedMesh, lodScale: 1e6 },
  { name: "InstancedMesh2", construct: (gl, workload) => createInstancedMesh2(gl, workload, false), lodScale: 1 },
  { name: "with its BVH", construct: (gl, workload) => createInstancedMesh2(gl, workload, true), lodScale: 1 },
];

function createContext() {
  const canvas = Object.assign(document.createElement("canvas"), { width: WIDTH, height: HEIGHT });
  return canvas.getContext("webgl2", { antialias: false });
}

// It also waits for the GPU process.
function readPixels(gl, width = WIDTH, height = HEIGHT) {
  const bytes = new Uint8Array(width * height * 4);
  gl.readPixels(0, 0, width, height, gl.RGBA, gl.UNSIGNED_BYTE, bytes);
  return bytes;
}

function comparePictures(name, actual, expected) {
  let [drawnCount, differingCount] = [0, 0];
  for (let offset = 0; offset < expected.length; offset += 4) {
    drawnCount += expected[offset + 3] > 0;
    differingCount += [0, 1, 2].some((channel) => Math.abs(actual[offset + channel] - expected[offset + channel]) > 2);
  }
  if (drawnCount === 0 || differingCount > drawnCount * MAX_DIFFERING_FRACTION) {
    throw new Error(`${differingCount} pixels of ${name} differ from the ${drawnCount} that the scene drew`);
  }
}

// Every draw call is still made, with no indices, so the software GPU does not compete for the CPU.
function turnRenderingOff(gl) {
  const drawInstanced = gl.drawElementsInstanced.bind(gl);
  gl.drawElementsInstanced = (mode, _count, type, offset, instanceCount) =>
    drawInstanced(mode, 0, type, offset, instanceCount);
  const extension = gl.getExtension("WEBGL_multi_draw");
  for (const name of ["multiDrawElementsWEBGL", "multiDrawElementsInstancedWEBGL"]) {
    const multiDraw = extension[name].bind(extension);
    let zeros = new Int32Array();
    extension[name] = (mode, counts, ...rest) => {
      if (zeros.length !== counts.length) zeros = new Int32Array(counts.length);
      multiDraw(mode, zeros, ...rest);
    };
  }
}

function computeMedian(values) {
  return values.toSorted((left, right) => left - right)[values.length >> 1];
}

// Returns each implementation's median milliseconds per frame.
async function timeImplementations(implementations) {
  const times = implementations.map(() => []);
  const end = performance.now() + ROW_MILLISECONDS;
  let frameIndex = 1;
  // The first rounds are discarded, while the browser optimises the code.
  for (let round = -3; round < 7 || performance.now() < end; round++, frameIndex += 4) {
    for (const [index, { gl, submitFrame }] of implementations.entries()) {
      // The first frame refills the caches.
      for (let step = 0; step < 4; step++) {
        const start = performance.now();
        submitFrame(frameIndex + step);
        if (round >= 0 && step > 0) times[index].push(performance.now() - start);
        readPixels(gl, 1, 1);
      }
    }
    await scheduler.yield();
  }
  return times.map(computeMedian);
}

async function measureRow({ rowIndex, usesFetch }) {
  using workload = new BrowserWorkload(rowIndex);
  const sceneContext = createContext();
  using scene = new BrowserScene(sceneContext, workload, usesFetch);
  const implementations = [{ gl: sceneContext, submitFrame: (index) => scene.render_frame(index, true, 1) }];
  scene.render_frame(0, true, 1);
  for (const { name, construct, lodScale } of PEERS) {
    const gl = createContext();
    const submitFrame = construct(gl, workload);
    submitFrame(0);
    scene.render_frame(0, false, lodScale);
    comparePictures(name, readPixels(gl), readPixels(sceneContext));
    implementations.push({ gl, submitFrame });
  }
  implementations.forEach(({ gl }) => turnRenderingOff(gl));
  const times = await timeImplementations(implementations);
  implementations.forEach(({ gl }) => gl.getExtension("WEBGL_lose_context").loseContext());
  return times;
}

export async function printTable(filter) {
  await init();
  const gl = createContext();
  console.log(gl.getParameter(gl.getExtension("WEBGL_debug_renderer_info").UNMASKED_RENDERER_WEBGL));
  console.log(`| browser | \`Scene\` | ${PEERS.map(({ name }) => name).join(" | ")} | fastest peer / \`Scene\` |`);
  console.log(`|${"---|".repeat(PEERS.length + 3)}`);
  const rows = BrowserWorkload.list_names().map((name, rowIndex) => ({ name, rowIndex, usesFetch: false }));
  const sortedRow = rows.find(({ name }) => name === "102,400, sorted");
  rows.push({ ...sortedRow, name: `${sortedRow.name}, with \`fetch\``, usesFetch: true });
  for (const { name, ...row } of rows) {
    if (!`browser: ${name}`.includes(filter)) continue;
    const times = await measureRow(row);
    const speedup = Math.min(...times.slice(1)) / times[0];
    console.log(`| ${name} | ${times.map((time) => `${time.toPrecision(3)} ms`).join(" | ")} | ${speedup.toFixed(2)} |`);
  }
}
