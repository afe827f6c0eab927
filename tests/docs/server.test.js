// The references' examples that need a server: commands, requests and SQL.

import assert from "node:assert/strict";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import test from "node:test";
import { startPostgres } from "../browser/postgres.js";
import { ADMIN } from "../package/api/server.js";
import { scratchFolder } from "../package/harness.js";
import { example } from "./manual.js";
import { openServer } from "./server.js";
import { openShell } from "./shell.js";

const COMMAND_LINE = "docs/command-line.md";
const parsed = (page, text) => JSON.parse(example(page, text).code);

test("the API's first requests", async (t) => {
  const { shell } = await openServer(t);
  const printed = await shell.run(`curl() { command curl -sS --fail-with-body "$@" && echo; }\n${example("docs/api.md", "api()").code}`);
  const [, instance, tasks] = printed.trim().split("\n").map((line) => JSON.parse(line));
  assert.deepEqual(tasks.data.map((task) => [task.name, task.processInstanceId]), [["Submit claim", instance.id]]);
});

test("deploying with a token", async (t) => {
  const { server, api } = await openServer(t);
  const { token } = await api("/identity/users/admin/tokens", { name: "pipeline" });
  const shell = await openShell(t, { standIns: { "...": token, "https://tabane.example.com": server.url } });
  await shell.run(`cd examples\n${example(COMMAND_LINE, "tabane deploy").code}`);
  assert.equal((await api("/repository/process-definitions?key=order")).total, 1);
});

test("the commands for BPEL", async (t) => {
  const { shell } = await openServer(t, undefined, { standIns: { "-u admin": `-u 'admin:${ADMIN.password}'` } });
  assert.match(await shell.run(example("docs/bpel.md", "tabane check").code), /errors: 0.*^reply: .*definitions .*\/soap\/quote/ms);
  assert.match(await shell.run("tabane check quote.tabane.json"), /errors: 0/);
});

test("the commands for BPMN, and its attributes for batches", async (t) => {
  const { shell, api, start } = await openServer(t);
  const order = (element) => `
    <definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:tabane="urn:tabane:bpmn" targetNamespace="urn:manual">
      <process id="order"><startEvent id="start"/><sequenceFlow id="flow" sourceRef="start" targetRef="inspect"/>${element}</process>
    </definitions>`;
  await shell.save("order.bpmn", order('<endEvent id="inspect"/>'));
  assert.match(await shell.run(example("docs/bpmn.md", "tabane check").code), /errors: 0.*^Completed$/ms);

  await shell.save("order.bpmn", order(example("docs/bpmn.md", "tabane:batchKey").code));
  await shell.run("tabane deploy order.bpmn");
  for (const product of ["tea", "rice", "tea"]) await start("order", { product });
  assert.deepEqual((await api("/runtime/tasks")).data.map(({ batch, size }) => [batch.key, size]), [["tea", 2], ["rice", 1]]);
});

test("completing a batch, with a result of its own for one member", async (t) => {
  const { api, deploy, start } = await openServer(t);
  await deploy({ id: "application", open: true, body: parsed("docs/batches.md", '"batch"') });

  /** Gives the variables of two members. The ids and the revision in the request are replaced by real ones. */
  async function complete({ results, ...request }, send) {
    const members = [await start("application", { item: "tea" }), await start("application", { item: "tea" })];
    const [task] = (await api("/runtime/tasks")).data;
    await send(task.id, { ...request, revision: task.batch.revision, results: { [members[1].id]: Object.values(results)[0] } });
    return Promise.all(members.map(async ({ id }) => (await api(`/runtime/instances/${id}`)).variables));
  }

  const examined = await complete(parsed("docs/batches.md", '"results"'), (task, body) => api("/engine/completeTask", { ...body, task }));
  assert.deepEqual(examined.map(({ finding }) => finding), ["sound", "doubtful"]);
  const decided = await complete(parsed("docs/api.md", '"results"'), (task, body) => api(`/runtime/tasks/${task}`, body));
  assert.deepEqual(decided.map(({ approved }) => approved), [true, false]);
});

test("calling an HTTP service, with credentials from a file", async (t) => {
  const calls = [];
  const service = createServer(async (request, answer) => {
    calls.push([request.url, request.headers.authorization, await json(request)]);
    answer.setHeader("content-type", "application/json").end('{"id": "C-1"}');
  });
  await once(service.listen(0, "127.0.0.1"), "listening");
  t.after(() => service.close());
  const host = `127.0.0.1:${service.address().port}`;
  const local = (text) => JSON.parse(example("docs/server.md", text).code.replace("https://pay.example.com", `http://${host}`));

  const [credentials] = local('"origin"');
  const file = join(scratchFolder(), "credentials.json");
  writeFileSync(file, JSON.stringify([credentials, { ...credentials, tenant: undefined }]));
  const { api, deploy, start } = await openServer(t, ["--data", scratchFolder(), "--allow-host", host, "--service-credentials", file]);
  await deploy({ id: "payment", open: true, body: local('"invoke"') });
  const { id } = await start("payment", { amount: 80 });
  assert.equal((await api(`/runtime/instances/${id}?wait=PT30S`)).variables.receipt, "C-1");
  assert.deepEqual(calls, [["/charges", credentials.headers.Authorization, { sum: 80 }]]);
});

test("moving a store to Postgres, querying its views, and purging", async (t) => {
  const postgres = startPostgres();
  t.after(postgres.stop);
  const [data, database] = [scratchFolder(), await postgres.ask("url")];
  const { server, api, deploy, start } = await openServer(t, ["--data", data]);
  await deploy({ id: "order", body: { id: "pack", kind: "task", assignee: "admin" } });
  const instance = await start("order");
  await api("/engine/completeTask", { task: (await api("/runtime/tasks")).data[0].id });
  await server.kill("SIGTERM");

  const { run, save } = await openShell(t, {
    path: [await postgres.ask("bin")],
    standIns: { "tabane-data": data, "postgres://tabane@db.example.com/tabane": database },
  });
  assert.match(await run(example(COMMAND_LINE, "tabane export").code), /^Exported (\d+) records\nImported \1 records$/m);

  await save("report.sql", example("docs/sql.md", "SELECT").code.replace("'42'", `'${instance.id}'`));
  const report = await run(`psql --no-align --tuples-only --set ON_ERROR_STOP=1 --file report.sql '${database}'`);
  assert.match(report, /^pack\|Completed\|\d{4}-.*\nadmin\|[\d.]+\n$/m);

  const purge = `TABANE_DATA='${data}' ${example(COMMAND_LINE, "tabane purge").code}`;
  assert.match(await run(purge.replace(" --tenant acme", "")), /Deleted instances: 0,/, "it is too young");
  assert.match(await run(purge.replace("P90D", "PT0S")), /Deleted instances: 0,/, "it is another tenant's");
  assert.match(await run(purge.replace(" --tenant acme", "").replace("P90D", "PT0S")), /Deleted instances: 1,/);
});
