// The server beside Flowable, with the same BPMN files and REST calls, each on a new Postgres. It needs Linux, Java and
// Maven. BENCH_TIMERS is the number of timers, and BENCH_WARM_UP the seconds of load before Flowable is measured.

import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { noteCost, noteRate } from "../results.js";
import { BENCH, CHOSEN, COLUMNS, SECONDS, build, cells, measure, startTabane, withStore } from "../server/measure.js";
import { freePort, launch } from "../server/processes.js";

const TIMERS = process.env.BENCH_TIMERS ?? "100000";
const WARM_UP = process.env.BENCH_WARM_UP ?? "60";
const RUN = fileURLToPath(new URL("../../flowable/server/run.sh", import.meta.url));

/** By default the JVM would take a quarter of the machine's memory, and Flowable would look for work every ten seconds. */
const JAVA_OPTIONS = "-Xmx512m -XX:+UseParallelGC";
const SETTINGS = {
  "flowable.history-level": "activity",
  "spring.datasource.hikari.maximum-pool-size": 40,
  "flowable.process.async.executor.default-timer-job-acquire-wait-time": "PT0.2S",
  "flowable.process.async.executor.default-async-job-acquire-wait-time": "PT0.2S",
  "flowable.process.async.executor.default-queue-size-full-wait-time": "PT0.2S",
};

/** @type {typeof startTabane} */
async function startFlowable(store) {
  const [database, port] = [new URL(store.url), await freePort()];
  const settings = {
    ...SETTINGS,
    "server.port": port,
    "spring.datasource.url": `jdbc:postgresql://${database.host}${database.pathname}?currentSchema=${store.schema}`,
    "spring.datasource.username": database.username,
    "spring.datasource.password": database.password,
  };
  const flags = Object.entries(settings).map(([name, value]) => `--${name}=${value}`);
  const server = { ...launch("env", `JAVA_OPTIONS=${JAVA_OPTIONS}`, RUN, ...flags), url: `http://127.0.0.1:${port}` };
  while (!(await fetch(`${server.url}/process-api/management/engine`).catch(() => {}))?.ok) {
    // This throws if it has ended.
    process.kill(server.pid, 0);
    await setTimeout(500);
  }
  return server;
}

/** @param {string} workload */
async function compare(workload) {
  const command = workload === "timers" ? [BENCH, "timers", TIMERS] : [BENCH, "rest", workload, SECONDS];
  /** @type {(start: typeof startTabane, client: string[]) => ReturnType<typeof measure>} */
  const run = (start, client) => withStore("Postgres", async (store) => measure(store, [await start(store)], client));
  const [ours, peer] = [await run(startTabane, command), await run(startFlowable, ["env", `WARM_UP_SECONDS=${WARM_UP}`, ...command])];

  const name = (/** @type {string} */ figure) => `server: ${workload}, ${figure}, to Flowable`;
  noteRate(name("per second"), ours.rate, peer.rate, 10);
  if (workload !== "timers") {
    noteCost(name("p99 in ms"), ours.p99, peer.p99, 1);
    noteCost(name("bytes on disk"), ours.bytes, peer.bytes, 5);
    noteCost(name("memory in MB"), ours.memory, peer.memory, 10);
  }
  return [[workload, "Tabane", ...cells(ours)], [workload, "Flowable", ...cells(peer)]];
}

/** @returns {Promise<import("../run.js").Table[]>} */
export default async function flowable() {
  build();
  const rows = [];
  for (const workload of ["straight-inline", "approval-inline", "straight", "approval", "timers"]) {
    if (CHOSEN.test(`${workload} Flowable`)) rows.push(...(await compare(workload)));
  }
  return [{ title: "Beside Flowable: CPU time and bytes on disk are for one instance", columns: ["Workload", "System", ...COLUMNS], rows }];
}
