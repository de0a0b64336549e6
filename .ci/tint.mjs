// Compile WGSL files with Tint, which unlike wgpu proves that every thread reaches each barrier.
//
//     npm install --prefix FOLDER webgpu && node .ci/tint.mjs FOLDER FILE.wgsl...
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";

const [folder, ...paths] = process.argv.slice(2);
const { create } = await import(pathToFileURL(resolve(folder, "node_modules/webgpu/index.js")));
const gpu = create(["backend=null"]);
const device = await (await gpu.requestAdapter()).requestDevice();
device.pushErrorScope("validation"); // Or each error would be printed twice.

let [passed, failed] = [0, 0];
for (const path of paths) {
  const kernels = readFileSync(path, "utf8").split("// ---- next kernel ----");
  for (const [index, code] of kernels.entries()) {
    const { messages } = await device.createShaderModule({ code }).getCompilationInfo();
    for (const { type, lineNum, message } of messages) {
      console.log(`${path}, kernel ${index + 1}, line ${lineNum}: ${type}: ${message}`);
    }
    if (messages.length) failed++;
    else passed++;
  }
}
console.log(`Tint: ${passed} passed, ${failed} failed`);
process.exit(failed || !passed ? 1 : 0);
