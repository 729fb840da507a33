import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { chromium, Locator, Page } from "playwright-core";

/** Bounds every wait. Only a failing test comes near it. */
const patience = Number(process.env.PATIENCE_MS ?? 180_000);
/** How long one try of a gesture may take before it is made again. */
export const glance = { timeout: 4000 };

const quietSettings = {
  "workbench.startupEditor": "none",
  "workbench.colorTheme": "Default Dark Modern",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "security.workspace.trust.startupPrompt": "never",
  // The built-in extensions use the network unless these say no, whatever code-server's flags say.
  "telemetry.telemetryLevel": "off",
  "workbench.enableExperiments": false,
  "npm.fetchOnlinePackageInfo": false,
  "json.schemaDownload.enable": false,
  "typescript.disableAutomaticTypeAcquisition": true,
  "chat.disableAIFeatures": true,
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "editor.minimap.enabled": false,
  "editor.stickyScroll.enabled": false,
  "files.autoSave": "off",
  "files.hotExit": "off",
  "git.enabled": false,
  "remote.autoForwardPorts": false,
};

export function required(variable: string): string {
  const value = process.env[variable];
  if (!value) {
    throw new Error(`${variable} is not set; run these tests with "go test ./vscode-extension"`);
  }
  return value;
}

/** Repeats a gesture until it works, as VS Code drops those that meet a redraw. */
export async function eventually(attempt: () => unknown): Promise<void> {
  const deadline = Date.now() + patience;
  for (;;) {
    try {
      await attempt();
      return;
    } catch (error) {
      if (Date.now() > deadline) {
        throw error;
      }
    }
    await sleep(200);
  }
}

function write(file: string, text: string): void {
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, text);
}

/** Real VS Code, as code-server on loopback, with the built extension installed and a browser looking at it. */
export class Editor {
  page!: Page;
  private readonly home = realpathSync(mkdtempSync(path.join(tmpdir(), "cuda-lsp-vscode-")));
  readonly folder = path.join(this.home, "project");
  readonly extensions = path.join(this.home, "extensions");
  private readonly cleanups: (() => unknown)[] = [];

  async start(files: Record<string, string>, first: string, { trusted = true } = {}): Promise<void> {
    for (const [name, text] of Object.entries(files)) {
      this.write(name, text);
    }
    // VS Code takes its PATH from a login shell.
    const settings = { ...quietSettings, "cuda-lsp.run.nvcc": required("NVCC") };
    for (const scope of ["User", "Machine"]) {
      write(path.join(this.home, "data", scope, "settings.json"), JSON.stringify(settings));
    }
    const host = await this.serve(trusted);
    const browser = await chromium.launch({
      executablePath: required("CHROMIUM"),
      args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    });
    this.cleanups.push(() => browser.close());
    this.page = await browser.newPage({ viewport: { width: 1280, height: 860 } });
    this.page.setDefaultTimeout(patience);
    const payload = JSON.stringify([["openFile", `vscode-remote://${host}${path.join(this.folder, first)}`]]);
    await this.page.goto(`http://${host}/?${new URLSearchParams({ folder: this.folder, payload }).toString()}`);
  }

  private async serve(trusted: boolean): Promise<string> {
    const inHome = (name: string) => path.join(this.home, name);
    const env = {
      ...process.env,
      // code-server needs the newer Node.js that is installed beside it.
      PATH: [path.dirname(required("CODE_SERVER")), process.env.PATH].join(path.delimiter),
      EXTENSIONS_GALLERY: "{}",
      XDG_CONFIG_HOME: inHome("config"),
      XDG_DATA_HOME: inHome("share"),
      XDG_CACHE_HOME: inHome("cache"),
    };
    const folders = ["--user-data-dir", inHome("data"), "--extensions-dir", this.extensions];
    execFileSync("code-server", [...folders, "--install-extension", required("VSIX")], { env });
    const flags = "--bind-addr 127.0.0.1:0 --auth none --disable-telemetry --disable-update-check --disable-proxy";
    const args = [...folders, ...flags.split(" "), ...(trusted ? ["--disable-workspace-trust"] : [])];
    const server = spawn("code-server", args, { env, detached: true, stdio: ["ignore", "pipe", "ignore"] });
    const exited = once(server, "exit");
    // The launcher does not exec, so its whole process group must end.
    this.cleanups.push(async () => {
      if (server.pid && server.exitCode === null) {
        process.kill(-server.pid, "SIGKILL");
        await exited;
      }
    });
    for await (const line of createInterface(server.stdout)) {
      const host = /listening on http:\/\/(127\.0\.0\.1:\d+)/.exec(line)?.[1];
      if (host) {
        server.stdout.resume();
        return host;
      }
    }
    throw new Error("code-server ended before it listened");
  }

  async stop(): Promise<void> {
    for (const cleanup of this.cleanups.reverse()) {
      await cleanup();
    }
    rmSync(this.home, { recursive: true, maxRetries: 10 });
  }

  write(name: string, text: string): void {
    write(path.join(this.folder, name), text);
  }

  /** Writes a shell script, and returns its path. */
  script(name: string, text: string): string {
    const file = path.join(this.folder, name);
    write(file, `#!/bin/sh\n${text}\n`);
    chmodSync(file, 0o755);
    return file;
  }

  read(name: string): string {
    return readFileSync(path.join(this.folder, name), "utf8");
  }

  find(selector: string, hasText?: string | RegExp): Locator {
    return this.page.locator(selector, { hasText }).locator("visible=true").first();
  }

  /** Chooses an entry of the quick-open box. */
  private async pick(query: string, entry: string): Promise<void> {
    await eventually(async () => {
      await this.page.keyboard.press("Escape");
      await this.page.keyboard.press("F1");
      await this.find(".quick-input-box input").fill(query, glance);
      await this.find(".quick-input-list .monaco-list-row", entry).click(glance);
    });
  }

  async command(title: string): Promise<void> {
    await this.pick(`>${title}`, title);
  }

  async open(name: string): Promise<void> {
    await this.pick(name, name);
    await this.find(".tab.active", name).waitFor();
  }

  async goTo(line: number, column = 1): Promise<void> {
    await this.pick(`:${line}:${column}`, `line ${line}`);
  }

  /** Saves the active file and returns its text. */
  async save(name: string): Promise<string> {
    await eventually(async () => {
      await this.page.keyboard.press("Control+s");
      await this.find(".tab.active:not(.dirty)", name).waitFor(glance);
    });
    return this.read(name);
  }

  /** Opens the quick-fix menu on a line, and returns the entry with a title. */
  async quickFixEntry(line: number, title: string | RegExp): Promise<Locator> {
    const entry = this.find(".action-widget .monaco-list-row", title);
    await eventually(async () => {
      await this.goTo(line, 6);
      await this.page.keyboard.press("Control+.");
      await entry.waitFor(glance);
    });
    return entry;
  }

  async expectProblems(errors: number, warnings: number): Promise<void> {
    await this.find("#status\\.problems", new RegExp(`^\\s*${errors}\\s+${warnings}\\s*$`)).waitFor();
  }

  /** Waits until the Problems panel lists exactly these files. */
  async expectProblemsIn(...names: string[]): Promise<void> {
    await eventually(async () => {
      const listed = await this.page.locator(".markers-panel .monaco-list-row .label-name").allInnerTexts();
      assert.deepEqual(listed.sort(), names);
    });
  }

  async expectOutput(text: string | RegExp): Promise<void> {
    await this.find(".output-view .view-lines", text).waitFor();
  }

  /** Saves a picture if SCREENSHOTS names a folder. */
  async screenshot(name: string): Promise<void> {
    if (process.env.SCREENSHOTS) {
      await sleep(1000);
      await this.page.screenshot({ path: path.join(process.env.SCREENSHOTS, `${name}.png`) });
    }
  }
}
