// The programs that the server's suite starts, and what Linux tells of them.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, readdirSync } from "node:fs";
import { createServer } from "node:net";
import { constants } from "node:os";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import pg from "pg";

const TICKS_PER_SECOND = 100;

/** @type {(command: string, ...args: string[]) => { pid: number, tell: (line: string) => void, line: () => Promise<string>, end: (signal?: NodeJS.Signals) => Promise<void> }} */
export function launch(command, ...args) {
  const child = spawn(command, args, { stdio: ["pipe", "pipe", "inherit"] });
  const [lines, exit] = [createInterface(child.stdout)[Symbol.asyncIterator](), once(child, "exit")];
  return {
    pid: Number(child.pid),
    tell: (line) => void child.stdin.write(`${line}\n`),
    line: async () => (await lines.next()).value ?? assert.fail(`${command} has ended`),
    async end(signal) {
      if (signal) child.kill(signal);
      child.stdin.end();
      // A JVM tells of the signal that has stopped it.
      assert.ok([0, signal && 128 + constants.signals[signal]].includes((await exit)[0]), `${command} has failed`);
    },
  };
}

/**
 * The CPU time of some processes and their children, including those that have ended.
 * @param {number[]} pids
 */
export function cpuSeconds(pids) {
  let ticks = 0;
  for (const pid of readdirSync("/proc").filter((name) => /^\d+$/.test(name))) {
    try {
      const fields = readFileSync(`/proc/${pid}/stat`, "utf8").replace(/^.*\) /s, "").split(" ").map(Number);
      if (pids.includes(Number(pid)) || pids.includes(fields[1])) ticks += fields[11] + fields[12] + fields[13] + fields[14];
    } catch {
      // It has just ended, and now counts with its parent.
    }
  }
  return ticks / TICKS_PER_SECOND;
}

/** @type {(pid: number, which: "VmRSS" | "VmHWM") => number} The memory that a process has now, or the most that it has had. */
export const megabytes = (pid, which) => parseInt(readFileSync(`/proc/${pid}/status`, "utf8").split(`${which}:`)[1]) / 1024;

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  await once(server.close(), "close");
  return String(port);
}

/** A throwaway Postgres on loopback, with one schema and its default settings. */
export async function scratchPostgres() {
  const script = launch(fileURLToPath(new URL("../../../scripts/scratch-postgres.sh", import.meta.url)), "--port", await freePort());
  script.tell("url");
  const url = await script.line();
  const client = new pg.Client(url);
  await client.connect();
  const ask = async (/** @type {string} */ sql) => (await client.query({ text: sql, rowMode: "array" })).rows[0];
  const [schema, folder, ...durability] = await ask(
    "SELECT current_schema(), current_setting('data_directory'), current_setting('fsync'), current_setting('synchronous_commit')",
  );
  assert.deepEqual(durability, ["on", "on"]);
  return {
    url,
    schema,
    ask,
    pid: parseInt(readFileSync(`${folder}/postmaster.pid`, "utf8")),
    /** The size of the schema's tables and indexes, without dead rows. */
    async bytes() {
      await ask("VACUUM FULL");
      const tables = "pg_class WHERE relkind = 'r' AND relnamespace = current_schema()::regnamespace";
      return Number((await ask(`SELECT sum(pg_total_relation_size(oid)) FROM ${tables}`))[0]);
    },
    async end() {
      await client.end();
      await script.end();
    },
  };
}
