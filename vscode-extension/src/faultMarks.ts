import * as vscode from "vscode";
import { runSource } from "./protocol";

/**
 * Tints each line that a run blamed and writes the message beside it. The marks mirror the
 * server's diagnostics, so they move and clear with them.
 */
export function markFaults(): vscode.Disposable {
  const mark = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("cudaLsp.faultBackground"),
    after: { color: new vscode.ThemeColor("editorError.foreground"), margin: "0 0 0 2em" },
  });
  const redraw = () => {
    for (const editor of vscode.window.visibleTextEditors) {
      editor.setDecorations(mark, faults(editor.document));
    }
  };
  return vscode.Disposable.from(
    mark,
    vscode.languages.onDidChangeDiagnostics(redraw),
    vscode.window.onDidChangeVisibleTextEditors(redraw),
  );
}

function faults(document: vscode.TextDocument): vscode.DecorationOptions[] {
  const byLine = new Map<number, vscode.DecorationOptions>();
  for (const { source, severity, range, message } of vscode.languages.getDiagnostics(document.uri)) {
    const line = range.start.line;
    if (source === runSource && severity === vscode.DiagnosticSeverity.Error && !byLine.has(line)) {
      byLine.set(line, {
        range: new vscode.Range(range.start, range.start),
        renderOptions: { after: { contentText: message.split("\n", 1)[0] } },
      });
    }
  }
  return [...byLine.values()];
}
