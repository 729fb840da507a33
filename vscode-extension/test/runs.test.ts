import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { after, describe, it } from "node:test";
import { Editor, required } from "./editor";
import { lineOf, session } from "./session";
import { Box, startBox } from "./sshd";

const faulty = (name: string) => readFileSync(path.join(required("KERNELS"), "faulty", name), "utf8");
const missingGuard = faulty("missing_guard.cu");
const remote = `#include <cstdio>
#include <cstdlib>

int main() {
    printf("reached from %s\\n", origin);
    fflush(stdout);
    *(volatile int*)nullptr = 1;
}
`;

/** Ends the program before it can ask for a GPU. */
const earlyEnd = "#include <cstdlib>\nstatic int ended = (_Exit(0), 0);\n";

/** Writes a toolkit whose sanitizer prints what a real one printed on a GPU, and returns its nvcc. */
function playBackToolkit(editor: Editor): string {
  const recorded = (name: string) => `'${path.join(required("RECORDED"), name)}'`;
  editor.script("bin/nvidia-smi", `grep H100 ${recorded("versions.txt")}`);
  editor.script(
    "bin/compute-sanitizer",
    `[ "$1" = --help ] && exit
for word; do [ "$previous" = --log-file ] && exec >"$word"; previous=$word; done
cat ${recorded("missing_guard.memcheck.txt")}`,
  );
  return editor.script("bin/nvcc", `exec '${required("NVCC")}' "$@"`);
}

describe("runs on other machines", () => {
  let box: Box | undefined;
  after(() => box?.stop());
  const editor = session(async (editor) => {
    box = await startBox(path.join(editor.folder, ".box"));
    editor.script("bin/ssh", `exec '${required("SSH")}' -F '${box.clientConfig}' "$@"`);
    const server = editor.script("bin/server", 'PATH=$(dirname "$0"):$PATH exec "$CUDA_LSP_BINARY" "$@"');
    const files = {
      ".vscode/settings.json": JSON.stringify({ "cuda-lsp.serverPath": server }),
      "gpu/.cuda-lsp.toml": `[run]\nnvcc = "${playBackToolkit(editor)}"\nsources = ["end.cpp"]\ntrace = "off"\nsanitize = "memcheck"\n`,
      "gpu/end.cpp": earlyEnd,
      "gpu/missing_guard.cu": missingGuard,
      "gpu/check.h": faulty("check.h"),
      "far/.cuda-lsp.toml": '[run]\nhost = "box"\n',
      "far/remote.cu": remote,
    };
    await editor.start(files, "gpu/missing_guard.cu");
  });

  it("marks the line that a GPU's sanitizer blamed", async () => {
    await editor.expectProblems(0, 1);
    await editor.command("CUDA: Run on GPU");
    await editor.find(".statusbar-item", "GPU run: failed").waitFor();
    await editor.expectProblems(1, 1);
    await editor.find("#status\\.editor\\.selection", `Ln ${lineOf(missingGuard, "FAULT")},`).waitFor();
    await editor.find(".view-line [class*=TextEditorDecorationType]").waitFor({ state: "attached" });
    await editor.expectOutput(/missing_guard\.cu:5:\serror/);
  });

  it("clears that mark with the fix for its cause", async () => {
    await editor.quickFixEntry(lineOf(missingGuard, "FAULT"), /Guard/);
    await editor.screenshot("fix for a fault");
    await editor.page.keyboard.press("Enter");
    await editor.find(".view-line", /if\s\(i\s(<|>=)\sn\)/).waitFor();
    await editor.expectProblems(0, 0);
  });

  it("builds over ssh, and clears a compile error that another line mends", async () => {
    await editor.open("remote.cu");
    await editor.command("CUDA: Run on GPU");
    await editor.expectOutput(/"origin"\sis\sundefined/);
    await editor.expectProblems(1, 0);
    await editor.screenshot("compile error");
    await editor.goTo(3);
    await editor.page.keyboard.insertText('const char* origin = getenv("SSH_CLIENT");');
    await editor.expectProblems(0, 0);
  });

  it("runs the unsaved buffer over ssh, and marks its crash", async () => {
    await editor.command("CUDA: Run on GPU");
    await editor.expectOutput(/reached\sfrom\s127\.0\.0\.1/);
    await editor.expectProblems(1, 0);
    await editor.find("#status\\.editor\\.selection", `Ln ${lineOf(remote, "nullptr")},`).waitFor();
    assert.ok(box && readdirSync(box.cache).includes("cuda-lsp"), "nothing was built on the far side");
  });
});
