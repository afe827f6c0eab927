// DBOS in this process, under the load that src/main.rs makes: node dbos.js WORKLOAD SECONDS URL SCHEMA

import assert from "node:assert/strict";
import { once } from "node:events";
import { DBOS } from "@dbos-inc/dbos-sdk";

const CLIENTS = 32;
const WARM_UP_SECONDS = 5;
const [workload, seconds, systemDatabaseUrl, systemDatabaseSchemaName] = process.argv.slice(2);

const noop = DBOS.registerStep(async () => null, { name: "noop" });

const straight = DBOS.registerWorkflow(
  async () => {
    for (let step = 0; step < 10; step++) await noop();
    return "completed";
  },
  { name: "straight" },
);

const approval = DBOS.registerWorkflow(
  async (/** @type {{ amount: number }} */ claim) => {
    await noop();
    const [manager, finance] = [await DBOS.recv("manager"), await DBOS.recv("finance")];
    if (!(manager && finance && claim.amount > 0)) return "refused";
    await noop();
    return "completed";
  },
  { name: "approval" },
);

/** @type {Record<string, (number: number) => Promise<string>>} */
const RUNS = {
  straight: () => straight(),
  // The answers are sent at once, so that the workflow seldom has to wait for a notification.
  async approval(number) {
    const claim = { amount: 120, requester: `r${number}`, department: "sales", purpose: "travel", urgent: false };
    const handle = await DBOS.startWorkflow(approval)(claim);
    await Promise.all(["manager", "finance"].map((topic) => DBOS.send(handle.workflowID, true, topic)));
    return handle.getResult();
  },
};

DBOS.setConfig({ name: "bench", systemDatabaseUrl, systemDatabaseSchemaName, systemDatabasePoolSize: CLIENTS + 2, logLevel: "error" });
await DBOS.launch();
let stored = 0;
for (const length of [WARM_UP_SECONDS, Number(seconds)]) {
  /** @type {number[]} */
  const times = [];
  const begin = performance.now();
  const client = async () => {
    while (performance.now() - begin < length * 1000) {
      const start = performance.now();
      assert.equal(await RUNS[workload](stored++), "completed");
      times.push(performance.now() - start);
    }
  };
  await Promise.all(Array.from({ length: CLIENTS }, client));
  const p99 = times.sort((a, b) => a - b)[Math.floor(times.length * 0.99)];
  console.log(JSON.stringify({ instances: times.length, seconds: (performance.now() - begin) / 1000, p99, stored }));
}
await once(process.stdin.resume(), "end");
await DBOS.shutdown();
