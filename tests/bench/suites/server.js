// The durable stores and the server under 32 clients, beside DBOS, on Linux. Every row has a new store.
// BENCH_SECONDS is the length of a run, BENCH_STORED the larger number of stored instances, and BENCH_ROWS a
// pattern that chooses rows by their first columns.

import { randomUUID } from "node:crypto";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { TARGET, execute } from "../commands.js";
import { cpuSeconds, launch, peakMegabytes, scratchPostgres } from "../server/processes.js";

const SECONDS = process.env.BENCH_SECONDS ?? "10";
const FEW = 10_000;
const MANY = Number(process.env.BENCH_STORED ?? 1_000_000);
const CHOSEN = new RegExp(process.env.BENCH_ROWS ?? "");
const BENCH = join(TARGET, "release/server-bench");
const DBOS = fileURLToPath(new URL("../server/dbos.js", import.meta.url));

/** @typedef {{ url: string, schema?: string, pid?: number, bytes: () => Promise<number>, end: () => Promise<void> }} Store */

/** @type {Record<string, () => Promise<Store>>} */
const STORES = {
  Postgres: scratchPostgres,
  async redb() {
    const url = mkdtempSync(join(tmpdir(), "tabane-bench-"));
    return { url, bytes: async () => statSync(join(url, "tabane.redb")).blocks * 512, end: async () => rmSync(url, { recursive: true }) };
  },
};

/** @type {[system: string, store: string, servers: number][]} */
const SETUPS = [
  ["DBOS", "Postgres", 0],
  ["Rust API", "Postgres", 0],
  ["Rust API", "redb", 0],
  ["HTTP", "Postgres", 1],
  ["HTTP, 2 servers", "Postgres", 2],
  ["HTTP", "redb", 1],
];

/** @type {Record<string, string>} */
const OPERATIONS = {
  inbox: "An inbox page of 20",
  search: "A search by a variable",
  correlate: "A message's correlation",
  total: "Counting all instances (no target)",
};

/** @type {<T>(name: string, use: (store: Store) => Promise<T>) => Promise<T>} */
async function withStore(name, use) {
  const store = await STORES[name]();
  return use(store).finally(store.end);
}

/** @type {(workload: string, system: string, store: Store, count: number) => Promise<Record<string, number>>} */
async function measure(workload, system, store, count) {
  const flags = ["serve", "--json", "--log-level", "warn", "--listen", "127.0.0.1:0", store.pid ? "--database-url" : "--data", store.url];
  const servers = Array.from({ length: count }, () => launch(join(TARGET, "release/tabane"), ...flags));
  let figures;
  try {
    const urls = await Promise.all(servers.map(async (server) => JSON.parse(await server.line()).url));
    const client =
      system === "DBOS"
        ? launch(process.execPath, DBOS, workload, SECONDS, store.url, String(store.schema))
        : launch(BENCH, count > 0 ? "rest" : "embedded", workload, SECONDS, ...(count > 0 ? urls : [store.url]));
    const groups = [[client.pid], servers.map((server) => server.pid), store.pid ? [store.pid] : []];
    await client.line();
    const before = groups.map(cpuSeconds);
    const { instances, seconds, p99, stored } = JSON.parse(await client.line());
    const [own, server, postgres] = groups.map((pids, index) => ((cpuSeconds(pids) - before[index]) * 1e6) / instances);
    const memory = peakMegabytes((servers[0] ?? client).pid);
    figures = { rate: instances / seconds, p99, own, server, postgres, cpu: own + server + postgres, memory, stored };
    await client.end();
  } finally {
    await Promise.all(servers.map((server) => server.end("SIGTERM")));
  }
  return { ...figures, bytes: (await store.bytes()) / figures.stored };
}

const whole = (/** @type {number} */ number) => (number > 0 ? Math.round(number).toLocaleString("en") : "");

/** @param {string} workload */
async function loadRows(workload) {
  const rows = [];
  let peer;
  for (const [system, store, servers] of SETUPS) {
    if (!CHOSEN.test(`${workload} ${system} ${store}`) || (workload.endsWith("-inline") && servers !== 1)) continue;
    const it = await withStore(store, (opened) => measure(workload, system, opened, servers));
    const ratios = peer ? [it.rate / peer.rate, peer.cpu / it.cpu].map((ratio) => `${ratio.toFixed(1)}x`) : ["", ""];
    if (system === "DBOS") peer = it;
    rows.push([workload, system, store, ...[it.rate, it.p99, it.own, it.server, it.postgres, it.bytes, it.memory].map(whole), ...ratios]);
  }
  return rows;
}

/** @param {string} name */
async function scaleRows(name) {
  const time = (/** @type {number} */ count) => withStore(name, async (store) => JSON.parse(execute(BENCH, "scale", String(count), store.url)));
  const [few, many] = [await time(FEW), await time(MANY)];
  return Object.entries(OPERATIONS).map(([key, label]) => [name, label, whole(few[key]), whole(many[key]), (many[key] / few[key]).toFixed(1)]);
}

/** @returns {Promise<import("../run.js").Table[]>} */
export default async function server() {
  execute("cargo", "build", "--quiet", "--locked", "--release", "-p", "tabane", "-p", "tabane-server-bench");
  process.env.TABANE_ADMIN_PASSWORD = randomUUID();
  const [load, scale] = [/** @type {string[][]} */ ([]), /** @type {string[][]} */ ([])];
  for (const workload of ["straight", "approval", "straight-inline", "approval-inline"]) load.push(...(await loadRows(workload)));
  for (const store of Object.keys(STORES).filter((name) => CHOSEN.test(`scale ${name}`))) scale.push(...(await scaleRows(store)));
  return [
    {
      title: "Server: CPU time in microseconds and bytes on disk are for one instance (target: the Rust API on Postgres at 5x DBOS)",
      columns: ["Workload", "System", "Store", "Per second", "p99, ms", "Client CPU", "Server CPU", "Postgres CPU", "Bytes", "Peak MB", "Rate to DBOS", "CPU to DBOS"],
      rows: load,
    },
    {
      title: "Server: median microseconds, by the number of stored instances (target: a ratio under 2)",
      columns: ["Store", "Operation", whole(FEW), whole(MANY), "Ratio"],
      rows: scale,
    },
  ];
}
