import assert from "node:assert/strict";
import test from "node:test";
import { startPostgres } from "../browser/postgres.js";
import { examples } from "./manual.js";
import { openServer } from "./server.js";
import { assertShown } from "./shell.js";

test("the operator's commands do what the page says", { timeout: 120_000 }, async (t) => {
  const postgres = startPostgres();
  t.after(postgres.stop);
  const [live, restored] = [await postgres.ask("url"), await postgres.ask("url")];
  const { shell, api, start } = await openServer(t, ["--database-url", live], {
    env: { TABANE_DATABASE_URL: live },
    standIns: { "postgres://tabane@db.example.com/restored": restored, "2025-01-01": "2999-01-01" },
  });

  await shell.run("tabane deploy examples/expense.tabane.json; tabane deploy examples/order.tabane.json");
  await start("expense", { amount: 250 });
  const ended = await start("expense", { amount: 90 });
  await api("/engine/terminate", { instance: ended.id });
  await start("order", { orderId: "A-1", total: 80 });
  const [{ job }] = await api("/engine/acquireJobs", { topic: "reserve", worker: "warehouse" });
  await api("/engine/failJob", { job: job.id, worker: "warehouse", message: "the warehouse does not answer", permanent: true });

  for (const step of examples("docs/operations.md").filter(({ language }) => language === "sh")) {
    const printed = await shell.run(step.code);
    if (step.output) assertShown(printed, step);
  }

  const counts = async (api) => ({
    instances: (await api("/engine/instances", {})).items.length,
    incidents: (await api("/engine/incidents", {})).items.length,
  });
  assert.deepEqual(await counts(api), { instances: 2, incidents: 0 }, "after the retry and the purge");
  const copy = await openServer(t, ["--database-url", restored]);
  assert.deepEqual(await counts(copy.api), { instances: 3, incidents: 1 }, "as the backup has them");
});
