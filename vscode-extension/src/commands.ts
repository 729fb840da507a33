import * as path from "node:path";
import * as vscode from "vscode";
import {
  checkWorkspaceCommand,
  doctorCommand,
  fixAllKind,
  runCommand,
  RunOptions,
  stopCommand,
  WorkspaceCheck,
} from "./protocol";
import { Server } from "./server";

/** The palette's commands. A thrown error is shown to the user by VS Code. */
export class Commands {
  constructor(
    private readonly server: Server,
    private readonly runOutput: vscode.OutputChannel,
    private readonly state: vscode.Memento,
  ) {}

  async run(uri: vscode.Uri | undefined, options: RunOptions = {}): Promise<void> {
    await this.server.execute(runCommand, (uri ?? activeDocument().uri).toString(), options);
  }

  /** Asks for the program's arguments, offering those last used for this file. */
  async runWithArguments(uri = activeDocument().uri): Promise<void> {
    const key = `arguments:${uri.toString()}`;
    const args = await vscode.window.showInputBox({
      title: `Run ${path.basename(uri.fsPath)} on GPU`,
      prompt: "Program arguments, quoted as in a shell.",
      value: this.state.get(key, ""),
    });
    if (args !== undefined) {
      await this.state.update(key, args);
      await this.run(uri, { args });
    }
  }

  async stop(): Promise<void> {
    await this.server.execute(stopCommand);
  }

  async fixAll(): Promise<void> {
    const document = activeDocument();
    const { uri, version } = document;
    const [action] = await vscode.commands.executeCommand<vscode.CodeAction[]>(
      "vscode.executeCodeActionProvider",
      uri,
      new vscode.Range(0, 0, 0, 0),
      fixAllKind,
      1,
    );
    if (document.version !== version) {
      throw new Error("The file changed while its fixes were worked out, so none was applied.");
    }
    if (action?.edit) {
      if ((await vscode.workspace.applyEdit(action.edit)) && action.command) {
        await vscode.commands.executeCommand(action.command.command, ...((action.command.arguments ?? []) as unknown[]));
      }
    } else {
      void vscode.window.showInformationMessage("This file has no safe fixes left. Use Quick Fix for the others.");
    }
  }

  async save(uris: string[]): Promise<void> {
    for (const uri of uris) {
      const header = await vscode.workspace.openTextDocument(vscode.Uri.parse(uri));
      await header.save();
    }
  }

  async checkWorkspace(): Promise<void> {
    const { files, findings } = await this.server.execute<WorkspaceCheck>(checkWorkspaceCommand);
    void vscode.window.showInformationMessage(`Checked ${count(files, "file")}: ${count(findings, "finding")}.`);
    if (findings > 0) {
      await vscode.commands.executeCommand("workbench.actions.view.problems");
    }
  }

  async doctor(): Promise<void> {
    this.runOutput.replace("Looking for the CUDA tools…\n");
    this.runOutput.show(true);
    const file = vscode.window.activeTextEditor?.document.uri.toString();
    this.runOutput.replace(await this.server.execute<string>(doctorCommand, file));
  }
}

function activeDocument(): vscode.TextDocument {
  // The output panel is an editor too, and takes the focus when it is clicked.
  const editor = [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors].find(
    (candidate) => candidate && candidate.document.uri.scheme !== "output",
  );
  if (editor?.document.uri.scheme !== "file") {
    throw new Error("Open a CUDA file first. A new file must be saved once, so that it has a name.");
  }
  return editor.document;
}

function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}
