// Builds a .vsix for one platform around a given server binary:
//
//   npm run package -- --target linux-x64 --server ../cuda-lsp --out cuda-lsp.vsix
import { chmod, cp, mkdir, mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

const root = fileURLToPath(new URL("..", import.meta.url));
const { target, server, out } = parseArgs({
  options: { target: { type: "string" }, server: { type: "string" }, out: { type: "string" } },
}).values;
if (!target || !server || !out) {
  console.error("usage: npm run package -- --target linux-x64|linux-arm64|win32-x64|... --server PATH --out FILE");
  process.exit(2);
}

/**
 * Joins the licences of the packages that were bundled.
 * @param {string[]} inputs the bundle's source files
 */
async function bundledLicences(inputs) {
  const packages = new Set(inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []));
  let text = "";
  for (const folder of [...packages].sort()) {
    const licence = (await readdir(path.join(root, folder))).find((name) => /^licen[cs]e/i.test(name));
    if (!licence) {
      throw new Error(`${folder} has no licence file`);
    }
    text += `== ${folder.replace(/^.*node_modules\//, "")} ==\n\n${await readFile(path.join(root, folder, licence), "utf8")}\n\n`;
  }
  return text;
}

// A folder of its own keeps the checkout clean and lets several targets build at once.
const stage = await mkdtemp(path.join(tmpdir(), "cuda-lsp-vsix-"));
try {
  const { metafile } = await build({
    absWorkingDir: root,
    entryPoints: ["src/extension.ts"],
    outfile: path.join(stage, "out/extension.js"),
    bundle: true,
    minify: true,
    metafile: true,
    external: ["vscode"],
    platform: "node",
    target: "node18",
  });
  await writeFile(path.join(stage, "out/LICENSES.txt"), await bundledLicences(Object.keys(metafile.inputs)));
  for (const name of ["package.json", "README.md", "schemas", "../LICENSE", "../THIRD_PARTY_NOTICES"]) {
    await cp(path.join(root, name), path.join(stage, path.basename(name)), { recursive: true });
  }
  const binary = path.join(stage, "server", target.startsWith("win32") ? "cuda-lsp.exe" : "cuda-lsp");
  await cp(server, binary, { dereference: true });
  await chmod(binary, 0o755);
  await writeFile(path.join(stage, ".vscodeignore"), "");
  await mkdir(path.dirname(out), { recursive: true });
  await createVSIX({
    cwd: stage,
    target,
    packagePath: path.resolve(out),
    dependencies: false,
    allowMissingRepository: true,
  });
} finally {
  await rm(stage, { recursive: true });
}
