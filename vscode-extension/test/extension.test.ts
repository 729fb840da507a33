import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, rmSync } from "node:fs";
import path from "node:path";
import { describe, it } from "node:test";
import { Editor, eventually, glance, required } from "./editor";
import { lineOf, session } from "./session";

const vectorAdd = readFileSync(path.join(required("KERNELS"), "vector_add_unchecked.cu"), "utf8");
const crash = `#include <cstdio>

int main(int argc, char** argv) {
    printf("%d arguments, the last is [%s]\\n", argc - 1, argv[argc - 1]);
    fflush(stdout);
    volatile int* nowhere = argc > 9 ? &argc : nullptr;
    *nowhere = 1;
}
`;
const endless = `#include <cstdio>
#include <unistd.h>
int main() {
    puts("under way");
    fflush(stdout);
    for (;;) sleep(1);
}
`;
const oneCall = "void wait() {\n    cudaDeviceSynchronize();\n}\n";

/** Writes a binary that leaves a trace and then serves, and returns the settings that name it. */
function tracedServer(editor: Editor): string {
  return JSON.stringify({ "cuda-lsp.serverPath": editor.script("traced", 'touch "$0.used"\nexec "$CUDA_LSP_BINARY" "$@"') });
}

// The tests of a suite share one window, and each goes on from the one before.
describe("a trusted workspace", () => {
  const editor = session((editor) =>
    editor.start({ "vector_add.cu": vectorAdd, "crash.cu": crash, "endless.cu": endless, "wait.cpp": oneCall }, "vector_add.cu"),
  );

  it("shows diagnostics, the launch hint and the lenses", async () => {
    await editor.expectProblems(0, 8);
    await editor.find(".squiggly-warning").waitFor();
    await editor.find(".view-line", /3\sblocks\s×\s256\s=\s768\sthreads,\s157\sidle/).waitFor();
    await editor.find(".codelens-decoration a", "Run with Sanitizer").waitFor();
  });

  it("links a diagnostic to its rule's page", async () => {
    await eventually(async () => {
      await editor.goTo(lineOf(vectorAdd, "cudaMalloc"), 6);
      await editor.command("Show or Focus Hover");
      await editor.find(".monaco-hover a", "unchecked-call").click(glance);
    });
    await editor.find(".tab.active", "unchecked-call.md").waitFor();
    const preview = editor.page.frameLocator("iframe.webview").frameLocator("#active-frame");
    await preview.locator("pre code").first().waitFor();
    await editor.screenshot("rule page");
    await editor.command("View: Close Editor");
  });

  it("applies each of the three main fixes", async () => {
    await editor.command("View: Close Primary Side Bar");
    await editor.command("View: Focus Problems");
    await editor.quickFixEntry(lineOf(vectorAdd, "add<<<"), /Check the launch and wait/);
    await editor.screenshot("vscode");
    for (const [place, title, result] of [
      ["sum[i] = a[i]", /Guard/, /if \(i (<|>=) n\)/],
      ["cudaMalloc", /CUDA_CHECK/, /CUDA_CHECK\(cudaMalloc/],
      ["add<<<", /Check the launch and wait/, /cudaGetLastError\(\)\);\s+CUDA_CHECK\(cudaDeviceSynchronize/],
    ] as const) {
      await editor.quickFixEntry(lineOf(editor.read("vector_add.cu"), place), title);
      await editor.page.keyboard.press("Enter");
      await eventually(async () => {
        assert.match(await editor.save("vector_add.cu"), result);
      });
    }
  });

  it("fixes the rest with Fix All, and nvcc compiles the result", async () => {
    await editor.command("CUDA: Fix All");
    await editor.expectProblems(0, 0);
    assert.match(await editor.save("vector_add.cu"), /CUDA_CHECK\(cudaMalloc\(&d_sum, bytes\)\);/);
    execFileSync(required("NVCC"), ["-c", "vector_add.cu"], { cwd: editor.folder });
  });

  it("checks the workspace, and applies settings with no restart", async () => {
    await editor.command("CUDA: Check Workspace");
    await editor.find(".markers-panel", "wait.cpp").waitFor();
    editor.write(".vscode/settings.json", JSON.stringify({ "cuda-lsp.severity": { "unchecked-call": "error" } }));
    await editor.expectProblems(1, 0);
  });

  it("fixes a C++ file on save", async () => {
    const onSave = { "editor.codeActionsOnSave": { "source.fixAll.cuda-lsp": "explicit" } };
    editor.write(".vscode/settings.json", JSON.stringify(onSave));
    await editor.expectProblems(0, 1);
    await editor.open("wait.cpp");
    await eventually(async () => {
      assert.match(await editor.save("wait.cpp"), /CUDA_CHECK\(cudaDeviceSynchronize\(\)\);/);
    });
  });

  it("runs from the lens, marks the faulting line and moves there", async () => {
    await editor.open("crash.cu");
    await eventually(async () => {
      await editor.find(".codelens-decoration a", "Run on GPU").click(glance);
      await editor.find(".statusbar-item", /Stop crash|GPU run/).waitFor(glance);
    });
    await editor.find(".statusbar-item", "GPU run: failed").waitFor();
    await editor.expectProblems(1, 0);
    await editor.find("#status\\.editor\\.selection", `Ln ${lineOf(crash, "*nowhere = 1")},`).waitFor();
    await editor.expectOutput(/0\sarguments/);
    await editor.find(".view-line [class*=TextEditorDecorationType]").waitFor({ state: "attached" });
  });

  it("passes arguments, and clears the mark when its line changes", async () => {
    await editor.command("CUDA: Run on GPU with Arguments");
    await editor.find(".quick-input-title", "Run crash.cu").waitFor();
    await editor.find(".quick-input-box input").fill('one "and two"');
    await editor.page.keyboard.press("Enter");
    await editor.expectOutput(/2\sarguments,\sthe\slast\sis\s\[and\stwo\]/);
    await editor.find(".statusbar-item", "GPU run: failed").waitFor();
    await editor.goTo(lineOf(crash, "*nowhere = 1"));
    await editor.page.keyboard.type("//");
    await editor.expectProblems(0, 0);
  });

  it("runs the unsaved buffer from the run button", async () => {
    await editor.find('.editor-actions [aria-label^="Run on GPU"]').click();
    await editor.find(".statusbar-item", "GPU run: clean").waitFor();
  });

  it("streams output, and stops", async () => {
    await editor.open("endless.cu");
    await editor.command("CUDA: Run with Sanitizer");
    await editor.expectOutput(/under\sway/);
    await editor.screenshot("running");
    await editor.command("CUDA: Stop");
    await editor.find(".statusbar-item", "GPU run: stopped").waitFor();
  });

  it("shows the doctor's report", async () => {
    await editor.command("CUDA: Doctor");
    await editor.expectOutput(/sanitizer/);
  });

  it("restarts, by command and for another binary", async () => {
    const trace = path.join(editor.folder, "traced.used");
    editor.write(".vscode/settings.json", tracedServer(editor));
    await eventually(() => {
      rmSync(trace);
    });
    await editor.command("CUDA: Restart Server");
    await eventually(() => {
      assert.ok(existsSync(trace));
    });
    await editor.goTo(4);
    await editor.page.keyboard.insertText("cudaSetDevice(0);");
    await editor.expectProblems(0, 1);
  });
});

describe("a program of several files", () => {
  const editor = session((editor) =>
    editor.start(
      {
        "steps.h": "void clear(float* data);\nvoid start();\n",
        "main.cu": '#include "steps.h"\nint main() {\n    start();\n    cudaDeviceSynchronize();\n}\n',
        "clear.cu": '#include "steps.h"\nvoid clear(float* data) {\n    cudaMemset(data, 0, 4);\n}\n',
        "start.cu": '#include <cuda.h>\n#include "steps.h"\nvoid start() {\n    cuInit(0);\n}\n',
        ".vscode/settings.json": JSON.stringify({
          "editor.codeActionsOnSave": { "source.fixAll.cuda-lsp": "explicit" },
          "files.refactoring.autoSave": false,
        }),
      },
      "clear.cu",
    ),
  );

  async function expectSharedChecker(name: string): Promise<void> {
    await eventually(async () => {
      assert.match(await editor.save(name), /#include "cuda_check\.h"/);
    });
    assert.doesNotMatch(editor.read(name), /#define/);
    execFileSync(required("NVCC"), ["-c", name], { cwd: editor.folder });
  }

  it("creates the header with a quick fix, and saves it", async () => {
    await editor.expectProblems(0, 1);
    await editor.quickFixEntry(3, /CUDA_CHECK/);
    await editor.page.keyboard.press("Enter");
    await editor.expectProblems(0, 0);
    await eventually(() => {
      assert.match(editor.read("cuda_check.h"), /#define CUDA_CHECK/);
    });
    await expectSharedChecker("clear.cu");
  });

  it("adds to the header on save", async () => {
    await editor.open("start.cu");
    await editor.expectProblems(0, 1);
    await expectSharedChecker("start.cu");
  });
});

describe("an untrusted workspace", () => {
  const editor = session((editor) =>
    editor.start({ "vector_add.cu": vectorAdd, ".vscode/settings.json": tracedServer(editor) }, "vector_add.cu", { trusted: false }),
  );

  it("checks, but neither runs nor uses the workspace's binary", async () => {
    await editor.find(".statusbar-item", "Restricted Mode").waitFor();
    await editor.expectProblems(0, 8);
    await editor.find(".view-line", /157\sidle/).waitFor();
    assert.equal(await editor.page.locator(".codelens-decoration a").count(), 0);
    assert.ok(!existsSync(path.join(editor.folder, "traced.used")));
  });

  it("says why it does not run, and leads to the trust page", async () => {
    await editor.find('.editor-actions [aria-label^="Run on GPU"]').click();
    await editor.find(".notification-toast", "Nothing is built or run in Restricted Mode").waitFor();
    await editor.screenshot("untrusted");
    await editor.find(".notification-toast .monaco-button", "Manage Workspace Trust").click();
    await editor.find(".workspace-trust-editor", "You are in Restricted Mode").waitFor();
  });
});
