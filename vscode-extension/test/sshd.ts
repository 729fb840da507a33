import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { AddressInfo, createServer } from "node:net";
import path from "node:path";
import { createInterface } from "node:readline";
import { required } from "./editor";

async function freePort(): Promise<number> {
  const listener = createServer().listen(0, "127.0.0.1");
  await once(listener, "listening");
  const { port } = listener.address() as AddressInfo;
  listener.close();
  await once(listener, "close");
  return port;
}

/** An ssh server on loopback. The client's configuration calls it "box". */
export interface Box {
  clientConfig: string;
  /** The far side's cache, where it builds. */
  cache: string;
  stop(): Promise<void>;
}

export async function startBox(folder: string): Promise<Box> {
  const at = (name: string) => path.join(folder, name);
  mkdirSync(folder, { recursive: true });
  for (const key of ["host", "user"]) {
    execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", at(key)]);
  }
  const port = await freePort();
  const files = {
    sshd_config: [
      `ListenAddress 127.0.0.1:${port}`,
      `HostKey ${at("host")}`,
      `AuthorizedKeysFile ${at("user.pub")}`,
      `SetEnv XDG_CACHE_HOME=${at("cache")}`,
      ...["PidFile none", "StrictModes no", "UsePAM no", "PasswordAuthentication no"],
    ],
    known_hosts: [`box ${readFileSync(at("host.pub"), "utf8")}`],
    ssh_config: [
      `Port ${port}`,
      `IdentityFile ${at("user")}`,
      `UserKnownHostsFile ${at("known_hosts")}`,
      ...["HostName 127.0.0.1", "HostKeyAlias box", "IdentitiesOnly yes", "BatchMode yes"],
    ],
  };
  for (const [name, lines] of Object.entries(files)) {
    writeFileSync(at(name), `${lines.join("\n")}\n`);
  }
  if (process.geteuid?.() === 0) {
    // As root, sshd does not start without it.
    mkdirSync("/run/sshd", { recursive: true });
  }
  const server = spawn(required("SSHD"), ["-D", "-e", "-f", at("sshd_config")], { stdio: ["ignore", "ignore", "pipe"] });
  const exited = once(server, "exit");
  const stop = async () => {
    server.kill();
    await exited;
  };
  for await (const line of createInterface(server.stderr)) {
    if (line.includes("Server listening")) {
      server.stderr.resume();
      return { clientConfig: at("ssh_config"), cache: at("cache"), stop };
    }
  }
  throw new Error("sshd ended before it listened");
}
