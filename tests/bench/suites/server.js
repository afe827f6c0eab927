// The durable stores and the server under 32 clients, beside DBOS, on Linux. BENCH_STORED is the larger number of
// stored instances.

import { fileURLToPath } from "node:url";
import { execute } from "../commands.js";
import { noteCost, noteRate } from "../results.js";
import { BENCH, CHOSEN, COLUMNS, SECONDS, STORES, build, cells, measure, startTabane, whole, withStore } from "../server/measure.js";

const FEW = 10_000;
const MANY = Number(process.env.BENCH_STORED ?? 1_000_000);
const DBOS = fileURLToPath(new URL("../server/dbos.js", import.meta.url));

/** @type {[system: string, store: string, servers: number][]} */
const SETUPS = [
  ["DBOS", "Postgres", 0],
  ["Rust API", "Postgres", 0],
  ["Rust API", "redb", 0],
  ["HTTP", "Postgres", 1],
  ["HTTP, 2 servers", "Postgres", 2],
  ["HTTP, 3 servers", "Postgres", 3],
  ["HTTP", "redb", 1],
];

/** @type {Record<string, string>} */
const OPERATIONS = {
  inbox: "An inbox page of 20",
  byDue: "The same, by due date",
  search: "A search by a variable",
  suspended: "A search for suspended instances",
  stretch: "A search for a word, through 2,000 tasks",
  correlate: "A message's correlation",
};

/** These grow with what they count. */
const COUNTS = { total: "Counting all instances", workload: "Counting the work at each activity" };

/** @param {string} workload */
async function loadRows(workload) {
  const rows = [];
  let peer;
  for (const [system, name, count] of SETUPS) {
    if (!CHOSEN.test(`${workload} ${system} ${name}`) || (workload.endsWith("-inline") && count === 0)) continue;
    const it = await withStore(name, async (store) => {
      const servers = await Promise.all(Array.from({ length: count }, () => startTabane(store)));
      if (system === "DBOS") return measure(store, [], [process.execPath, DBOS, workload, SECONDS, store.url, String(store.schema)]);
      return measure(store, servers, count > 0 ? [BENCH, "rest", workload, SECONDS] : [BENCH, "embedded", workload, SECONDS, store.url]);
    });
    if (peer && system === "Rust API" && name === "Postgres") noteRate(`server: ${workload}, per second, to DBOS`, it.rate, peer.rate, 5);
    rows.push([workload, system, name, ...cells(it), peer ? `${(it.rate / peer.rate).toFixed(1)}x` : ""]);
    if (system === "DBOS") peer = it;
  }
  return rows;
}

/** @param {string} name */
async function scaleRows(name) {
  const time = (/** @type {number} */ count) => withStore(name, async (store) => JSON.parse(execute(BENCH, "scale", String(count), store.url)));
  const [few, many] = [await time(FEW), await time(MANY)];
  for (const [key, label] of Object.entries(OPERATIONS)) noteCost(`server: ${label}, ${name}, in µs, to ${whole(FEW)} stored`, many[key], few[key], 0.5);
  return Object.entries({ ...OPERATIONS, ...COUNTS }).map(([key, label]) => [name, label, whole(few[key]), whole(many[key]), (many[key] / few[key]).toFixed(1)]);
}

/** @returns {Promise<import("../run.js").Table[]>} */
export default async function server() {
  build();
  const [load, scale] = [/** @type {string[][]} */ ([]), /** @type {string[][]} */ ([])];
  for (const workload of ["straight", "approval", "approval-inline"]) load.push(...(await loadRows(workload)));
  for (const store of Object.keys(STORES).filter((name) => CHOSEN.test(`scale ${name}`))) scale.push(...(await scaleRows(store)));
  return [
    {
      title: "Server: CPU time and bytes on disk are for one instance",
      columns: ["Workload", "System", "Store", ...COLUMNS, "To DBOS"],
      rows: load,
    },
    {
      title: "Server: median microseconds, by the number of stored instances (target: a ratio under 2, but for counting)",
      columns: ["Store", "Operation", whole(FEW), whole(MANY), "Ratio"],
      rows: scale,
    },
  ];
}
