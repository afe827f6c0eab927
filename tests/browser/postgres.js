import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import path from "node:path";
import { createInterface } from "node:readline";
import { ROOT } from "../../web/package/build/paths.js";

/** A throwaway Postgres. `ask` takes the requests that scripts/scratch-postgres.sh lists. */
export function startPostgres() {
  const child = spawn(path.join(ROOT, "scripts/scratch-postgres.sh"), { stdio: ["pipe", "pipe", "inherit"] });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  return {
    async ask(request) {
      child.stdin.write(`${request}\n`);
      return (await lines.next()).value ?? assert.fail("Postgres did not start");
    },
    stop: () => child.stdin.end(),
  };
}
