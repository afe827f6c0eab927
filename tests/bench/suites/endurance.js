// Approvals over HTTP on Postgres for BENCH_MINUTES, to show that the rate and the memory stay level.

import { BENCH, build, startTabane, whole, withStore } from "../server/measure.js";
import { cpuSeconds, launch, megabytes } from "../server/processes.js";

const MINUTES = Number(process.env.BENCH_MINUTES ?? 3);
const PERIODS = 6;

/** @returns {Promise<import("../run.js").Table[]>} */
export default async function endurance() {
  build();
  const rows = await withStore("Postgres", async (store) => {
    const [server, length] = [await startTabane(store), MINUTES / PERIODS];
    const spent = () => [server.pid, Number(store.pid)].map((pid) => cpuSeconds([pid]));
    const rows = [];
    try {
      const client = launch("env", `PERIODS=${PERIODS}`, BENCH, "rest", "approval-inline", String(length * 60), server.url);
      await client.line();
      for (let period = 1; period <= PERIODS; period++) {
        const before = spent();
        const { instances, seconds, p99, stored } = JSON.parse(await client.line());
        const cpu = spent().map((after, index) => ((after - before[index]) * 1e6) / instances);
        rows.push([String(period * length), ...[stored, instances / seconds, p99, ...cpu, megabytes(server.pid, "VmRSS")].map(whole)]);
      }
      await client.end();
    } finally {
      await server.end("SIGTERM");
    }
    return rows;
  });
  const columns = ["Up to minute", "Stored", "Per second", "p99, ms", "Server CPU, µs", "Postgres CPU, µs", "Server MB"];
  return [{ title: "Endurance: CPU time is for one instance", columns, rows }];
}
