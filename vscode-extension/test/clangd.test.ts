import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { describe, it } from "node:test";
import { buildSync } from "esbuild";
import { eventually, required } from "./editor";
import { lineOf, session } from "./session";

const text = `#include <cuda_runtime_api.h>

void rest() {
    cudaDeviceSynchronize();
}

int same(int count) {
    return count
}
`;

function installClangdClient(folder: string): void {
  const outfile = path.join(folder, "main.js");
  buildSync({ entryPoints: ["test/clangdClient.ts"], outfile, bundle: true, platform: "node", external: ["vscode"] });
  const manifest = {
    name: "clangd",
    publisher: "test",
    version: "1.0.0",
    engines: { vscode: "^1.85.0" },
    main: "main.js",
    activationEvents: ["onLanguage:cuda-cpp"],
  };
  writeFileSync(path.join(folder, "package.json"), JSON.stringify(manifest));
}

describe("beside clangd", () => {
  const editor = session((editor) => {
    installClangdClient(path.join(editor.extensions, "test.clangd-1.0.0"));
    const toolkit = path.dirname(path.dirname(required("NVCC")));
    const headers = ["include", "targets/x86_64-linux/include"].map((folder) => `-I${path.join(toolkit, folder)}`);
    // Some builds of clangd come without the compiler's own headers.
    const builtIn = execFileSync("cc", ["-print-file-name=include"], { encoding: "utf8" }).trim();
    const flags = ["-xc++", ...headers, `-idirafter${builtIn}`];
    return editor.start({ "wait.cu": text, "compile_flags.txt": flags.join("\n") }, "wait.cu");
  });

  it("shows each server's findings once", async () => {
    await editor.expectProblems(1, 1);
    await editor.command("View: Focus Problems");
    await editor.find(".markers-panel .monaco-list-row", /Expected ';'.*clang/s).waitFor();
    await editor.find(".markers-panel .monaco-list-row", /cudaDeviceSynchronize.*cuda-lsp/s).waitFor();
  });

  it("leaves clangd its fixes, and makes its own without upsetting clangd", async () => {
    await editor.command("CUDA: Fix All");
    await editor.expectProblems(1, 0);
    // clangd marks the brace that came in place of the semicolon.
    const line = lineOf(await editor.save("wait.cu"), "return count") + 1;
    await editor.quickFixEntry(line, /insert ';'/i);
    await editor.page.keyboard.press("Enter");
    await editor.expectProblems(0, 0);
    await eventually(async () => {
      assert.match(await editor.save("wait.cu"), /CUDA_CHECK\(cudaDeviceSynchronize\(\)\);.*return count;/s);
    });
  });
});
