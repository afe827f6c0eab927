// A reader's terminal: one bash, in a stand-in for a checkout that has been built.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { PACKED } from "../../web/package/build/paths.js";
import { BINARY } from "../package/api/server.js";
import { ROOT, scratchFolder } from "../package/harness.js";

const END = "-- end of the example --";

/** Keeps the status of any command that fails, where `set -e` would end the shell. `make test` has done the making. */
const PROLOGUE = `
  exec 2>&1
  set -o pipefail -o nounset
  trap 'failure=$?' ERR
  make() { :; }
`;

async function freeAddress() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return `127.0.0.1:${port}`;
}

function checkout() {
  assert.ok(existsSync(BINARY), `${BINARY} is missing. Run make test-docs.`);
  const folder = scratchFolder();
  cpSync(join(ROOT, "examples"), join(folder, "examples"), { recursive: true });
  mkdirSync(join(folder, "target/release"), { recursive: true });
  symlinkSync(BINARY, join(folder, "target/release/tabane"));
  symlinkSync(PACKED, join(folder, "target/npm"));
  return folder;
}

/**
 * Opens a shell, which ends with the test, as does all that it has started. `address` takes the place of the server's
 * default one, and is by default a free port. `standIns` replace other texts in the examples, such as a database's URL.
 */
export async function openShell(t, { address, standIns = {}, env = {}, path = [] } = {}) {
  address ??= await freeAddress();
  const [folder, home] = [checkout(), scratchFolder()];
  const bash = spawn("bash", {
    cwd: folder,
    detached: true,
    stdio: ["pipe", "pipe", "inherit"],
    env: {
      HOME: home,
      PATH: [join(folder, "target/release"), ...path, process.env.PATH].join(":"),
      TABANE_LISTEN: address,
      TABANE_URL: `http://${address}`,
      npm_config_offline: "true",
      npm_config_update_notifier: "false",
      ...env,
    },
  });
  t.after(() => bash.exitCode === null && process.kill(-bash.pid, "SIGKILL"));
  bash.stdin.write(PROLOGUE);
  const lines = createInterface(bash.stdout)[Symbol.asyncIterator]();

  /** Gives all that the code printed, and whether any of its commands `failed`. */
  async function attempt(code) {
    for (const [text, standIn] of Object.entries({ "127.0.0.1:8080": address, ...standIns })) code = code.replaceAll(text, standIn);
    assert.doesNotMatch(code, /example\.com/, "this host needs a stand-in");
    const script = join(home, ".example");
    writeFileSync(script, code);
    bash.stdin.write(`failure=0; source '${script}' < /dev/null; echo "${END}$failure"\n`);
    let printed = "";
    for (;;) {
      const { value: line, done } = await lines.next();
      assert.ok(!done, `the shell has ended:\n${printed}`);
      const [text, status] = line.split(END);
      if (status) return { printed: printed + text, failed: status !== "0" };
      printed += `${text}\n`;
    }
  }

  /** Gives all that the code printed. Each of its commands must succeed. */
  async function run(code) {
    const { printed, failed } = await attempt(code);
    assert.ok(!failed, `a command has failed:\n${code}\n${printed}`);
    return printed;
  }

  return { attempt, run, folder, save: async (name, text) => writeFileSync(join((await run("pwd")).trim(), name), text) };
}

/** Compares what was printed with what the manual shows, apart from spaces at the ends of lines and the store's number of records. */
export function assertShown(printed, { output = "", place }) {
  const essence = (text) => text.replace(/ +$|\d+(?= records$)/gm, "").trimEnd();
  assert.equal(essence(printed), essence(output), `${place} shows\n${output}\nand printed\n${printed}`);
}
