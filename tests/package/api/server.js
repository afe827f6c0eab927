// A real `tabane serve` on loopback. `make test` builds it.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { TARGET } from "../../../web/package/build/paths.js";
import { scratchFolder } from "../harness.js";

export const BINARY = join(TARGET, "debug/tabane");
export const ADMIN = { user: "admin", password: "correct horse battery stäple" };

/** Gives `{ url, kill, start }`. It starts again on the same port and data. */
export async function serve(store = ["--data", scratchFolder()]) {
  assert.ok(existsSync(BINARY), `${BINARY} is missing. Run make test-package.`);
  let child;
  const server = {
    url: "http://127.0.0.1:0",
    async start() {
      const flags = ["--json", ...store, "--listen", new URL(server.url).host];
      child = spawn(BINARY, ["serve", ...flags], { env: { TABANE_ADMIN_PASSWORD: ADMIN.password }, stdio: ["ignore", "pipe", "ignore"] });
      const [line] = await once(createInterface(child.stdout), "line");
      server.url = JSON.parse(line).url ?? assert.fail(line);
    },
    async kill(signal = "SIGKILL") {
      if (child.kill(signal)) await once(child, "exit");
    },
  };
  await server.start();
  return server;
}
