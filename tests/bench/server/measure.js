// One run of a client against a new store. BENCH_SECONDS is its length, and BENCH_ROWS a pattern that chooses the runs.

import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { TARGET, execute } from "../commands.js";
import { cpuSeconds, launch, megabytes, scratchPostgres } from "./processes.js";

export const SECONDS = process.env.BENCH_SECONDS ?? "10";
export const CHOSEN = new RegExp(process.env.BENCH_ROWS ?? "");
export const TABANE = join(TARGET, "release/tabane");
export const BENCH = join(TARGET, "release/server-bench");

/** @typedef {{ url: string, schema?: string, pid?: number, ask?: (sql: string) => Promise<unknown[]>, bytes: () => Promise<number>, end: () => Promise<void> }} Store */
/** @typedef {ReturnType<typeof launch> & { url: string }} Server */
/** @typedef {Record<"rate" | "p99" | "own" | "server" | "postgres" | "cpu" | "memory" | "bytes", number>} Figures */

/** @type {Record<string, () => Promise<Store>>} */
export const STORES = {
  Postgres: scratchPostgres,
  async redb() {
    const url = mkdtempSync(join(tmpdir(), "tabane-bench-"));
    return { url, bytes: async () => statSync(join(url, "tabane.redb")).blocks * 512, end: async () => rmSync(url, { recursive: true }) };
  },
};

export function build() {
  execute("cargo", "build", "--quiet", "--locked", "--release", "-p", "tabane", "-p", "tabane-server-bench");
  process.env.TABANE_ADMIN_PASSWORD = randomUUID();
}

/** @type {<T>(name: string, use: (store: Store) => Promise<T>) => Promise<T>} */
export async function withStore(name, use) {
  const store = await STORES[name]();
  return use(store).finally(store.end);
}

/** @type {(store: Store) => Promise<Server>} */
export async function startTabane(store) {
  const flags = ["--json", "--log-level", "warn", "--listen", "127.0.0.1:0", store.pid ? "--database-url" : "--data", store.url];
  const server = launch(TABANE, "serve", ...flags);
  return { ...server, url: JSON.parse(await server.line()).url };
}

/**
 * Runs a client's command, with the servers' URLs after it, and then stops them. CPU time and bytes are for one instance.
 * @type {(store: Store, servers: Server[], command: string[]) => Promise<Figures>}
 */
export async function measure(store, servers, [program, ...args]) {
  let figures;
  try {
    const client = launch(program, ...args, ...servers.map((server) => server.url));
    const groups = [[client.pid], servers.map((server) => server.pid), store.pid ? [store.pid] : []];
    await client.line();
    const before = groups.map(cpuSeconds);
    const { instances, seconds, p99, stored } = JSON.parse(await client.line());
    const [own, server, postgres] = groups.map((pids, index) => ((cpuSeconds(pids) - before[index]) * 1e6) / instances);
    const memory = megabytes((servers[0] ?? client).pid, "VmHWM");
    figures = { rate: instances / seconds, p99, own, server, postgres, cpu: own + server + postgres, memory, stored };
    await client.end();
  } finally {
    await Promise.all(servers.map((server) => server.end("SIGTERM")));
  }
  return { ...figures, bytes: (await store.bytes()) / figures.stored };
}

export const whole = (/** @type {number} */ number) => (number > 0 ? Math.round(number).toLocaleString("en") : "");

export const COLUMNS = ["Per second", "p99, ms", "Client CPU, µs", "Server CPU, µs", "Postgres CPU, µs", "Bytes", "Peak MB"];

export const cells = (/** @type {Figures} */ it) => [it.rate, it.p99, it.own, it.server, it.postgres, it.bytes, it.memory].map(whole);
