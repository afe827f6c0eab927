// Large jobs through the client, SQL and the command line, on one server with a new Postgres.

import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Client } from "../../../lib/client.js";
import { execute } from "../commands.js";
import { TABANE, startTabane, withStore } from "../server/measure.js";
import { FORMATS, WSDL, bpel, order } from "./files.js";

/** @typedef {import("../suites/growth.js").Time} Time */
/** @typedef {{ client: Client, url: string, store: import("../server/measure.js").Store, folder: string, scale: number, time: Time }} Rig */

/** @type {(count: number, run: (number: number) => Promise<unknown>) => Promise<void>} */
async function together(count, run) {
  let next = 0;
  const client = async () => {
    while (next < count) await run(next++);
  };
  await Promise.all(Array.from({ length: 32 }, client));
}

/** @param {Rig} rig */
async function definitions({ client, folder, scale, time }) {
  for (const [format, make] of Object.entries(FORMATS)) {
    const files = make(`long${format}`, 5000 * scale);
    files.forEach(({ name, content }) => writeFileSync(join(folder, name), content));
    await time(`Check 5,000 activities, ${format}`, () => execute(TABANE, "check", join(folder, files[0].name)));
    await time(`Deploy 5,000 activities, ${format}`, () => client.deploy(files));
  }
}

/** @param {Rig} rig */
async function values({ client, url, scale, time }) {
  await client.deploy({ id: "heavy", open: true, body: { id: "read", kind: "task" } });
  const lines = Array.from({ length: 20_000 * scale }, (_, number) => ({ number, item: `item ${number}`, price: 12.5 }));
  const { id } = await time("Start with a variable of 1 MB", () => client.start("heavy", { lines }));
  assert.deepEqual((await time("Read it", () => client.getInstance(id))).variables.lines, lines);
  const [task] = (await client.tasks({ instance: id })).items;
  await time("Complete its task", () => client.completeTask(task.id));

  await client.deploy([bpel("sum", 1), WSDL]);
  const headers = { authorization: `Basic ${btoa(`admin:${process.env.TABANE_ADMIN_PASSWORD}`)}`, "content-type": "text/xml" };
  const add = async (/** @type {number} */ count) =>
    assert.match(await (await fetch(`${url}/process-api/soap/sum`, { method: "POST", headers, body: order(count) })).text(), new RegExp(`>${count}<`));
  await add(1);
  await time("A SOAP call that adds up 10,000 elements with XPath", () => add(10_000 * scale));
}

/** @param {Rig} rig */
async function batches({ client, scale, time }) {
  const size = 1000 * scale;
  await client.deploy({ id: "bulk", open: true, body: { id: "sign", kind: "task", batch: { key: "1", max: size } } });
  await time("Fill a batch of 1,000", () => together(size, (number) => client.start("bulk", { number })));
  const [task] = (await client.tasks({ process: "bulk" })).items;
  assert.equal((await time("Open it", () => client.getTask(task.id))).members.length, size);
  await time("Complete it", () => client.completeTask(task.id, {}, { revision: task.batch.revision }));
}

/** @param {Rig} rig */
async function history({ client, store, folder, scale, time }) {
  const count = 10_000 * scale;
  const steps = Array.from({ length: 10 }, (_, number) => ({ id: `step${number}`, kind: "empty" }));
  await client.deploy({ id: "past", open: true, body: { id: "all", kind: "sequence", steps } });
  await together(count, (number) => client.start("past", { number }));
  const latest = () => client.instances({ process: "past", sort: "ended", descending: true });
  await latest();
  const [{ id }] = (await time("List the last 100 of 10,000 ended instances", latest)).items;
  assert.ok((await time("Read the history of one", () => client.getHistory(id))).entries.length > steps.length);
  // Autovacuum would gather the statistics within a minute.
  await store.ask?.("ANALYZE");
  const rows = async (/** @type {string} */ where) => Number((await store.ask?.(`SELECT count(*) FROM ACT_HI_ACTINST WHERE ${where}`))?.[0]);
  assert.ok((await time("SQL: the activities of one", () => rows(`PROC_INST_ID_ = '${id}'`))) >= steps.length);
  assert.equal(await time("SQL: one activity of all", () => rows("ACT_ID_ = 'step9'")), count);

  const archive = join(folder, "all.tabane");
  await time("Export all of this", () => execute(TABANE, "export", archive, "--database-url", store.url));
  await time("Import it into the embedded store", () => execute(TABANE, "import", archive, "--data", join(folder, "data")));
  assert.equal((await time("Purge the 10,000", () => client.purge({ endedBefore: new Date(), process: "past" }))).instances, count);
}

/** @type {(scale: number, time: Time) => Promise<void>} */
export const timeServer = (scale, time) =>
  withStore("Postgres", async (store) => {
    const [{ url, end }, folder] = [await startTabane(store), mkdtempSync(join(tmpdir(), "tabane-bench-"))];
    const client = new Client({ url, user: "admin", password: process.env.TABANE_ADMIN_PASSWORD });
    try {
      await client.definitions();
      for (const jobs of [definitions, values, batches, history]) await jobs({ client, url, store, folder, scale, time });
    } finally {
      await end("SIGTERM");
      rmSync(folder, { recursive: true });
    }
  });
