// Translate WGSL files to Metal's language with naga, as wgpu does on a Mac. See `.ci/metal`.
//
//     node .ci/metal.mjs FOLDER OUTPUT_FOLDER FILE.wgsl...
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, resolve } from "node:path";
import { pathToFileURL } from "node:url";

const [folder, output, ...paths] = process.argv.slice(2);
const entry = createRequire(resolve(folder, "package.json")).resolve("naga-wasm");
const naga = await import(pathToFileURL(entry));

for (const path of paths) {
  const kernels = readFileSync(path, "utf8").split("// ---- next kernel ----");
  for (const [index, code] of kernels.entries()) {
    const module = naga.parseWgsl(code);
    const translated = naga.writeMsl(module, naga.validate(module), { langVersion: [2, 4] });
    // `simd.h` declares nothing that the stand-in library lacks.
    const source = translated.replace("#include <simd/simd.h>", "");
    writeFileSync(resolve(output, `${basename(path, ".wgsl")}.${index + 1}.metal`), source);
  }
}
