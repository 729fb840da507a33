// The least extension that runs clangd, since no marketplace is in reach of the tests.
import { LanguageClient } from "vscode-languageclient/node";

const client = new LanguageClient(
  "clangd",
  { command: process.env.CLANGD ?? "clangd", args: ["--background-index=false", "--log=error"] },
  { documentSelector: [{ scheme: "file", language: "cuda-cpp" }] },
);

export const activate = () => client.start();
export const deactivate = () => client.stop();
