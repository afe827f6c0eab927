import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import test from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { importFrom, runScript } from "../harness.js";
import { gate, open, processOf, project, refused, tabane } from "./package.js";
import { ADMIN, serve } from "./server.js";

const remote = await importFrom(project, "tabane/client");
const { BusinessFault, Client, PermanentFailure, eachMember, step } = remote;
const server = await serve();
test.after(() => server.kill());

function connect(test, options = ADMIN) {
  const client = new Client({ url: server.url, ...options });
  test.after(() => client.close({ graceSeconds: 0 }));
  return client;
}

/** A worker, with what would otherwise go to the console. */
function work(client, options) {
  const worker = client.work(options);
  const heard = { error: [], serviceFailed: [] };
  for (const [name, list] of Object.entries(heard)) worker.on(name, (error) => list.push(error));
  return { worker, heard };
}

async function eventually(look) {
  for (;;) {
    const found = await look();
    if (found) return found;
    await sleep(20);
  }
}

const oneJob = (id, more) => processOf(id, step.invoke("work", { topic: id, ...more }));
const aborted = (signal) => new Promise((resolve) => signal.addEventListener("abort", resolve));

const SERVICES = {
  charge({ sum }, { job, members }) {
    if (sum > 5000) throw new BusinessFault("declined", { message: "too much", data: { sum } });
    if (sum < 0) throw new PermanentFailure("a negative sum");
    return { paid: true, served: { ...job, members } };
  },
};

/** All that a caller sees of one story, outputs and refusals alike. */
async function story(api) {
  const seen = [];
  const note = (promise) =>
    promise.then(
      (output) => (seen.push(output), output),
      ({ name, code, message, diagnostics, fields }) => void seen.push({ name, code, diagnostics, fields, message: code === "invalid-input" || message }),
    );
  const expense = processOf("expense", step.sequence("main", [
    step.task("review", { candidateGroups: ["managers"], form: [{ name: "approved", type: "boolean", required: true }] }),
    step.invoke("pay", { topic: "charge", input: { sum: "amount" } }),
  ]));
  const echo = processOf("echo", step.sequence("main", [
    step.receive("ask", { message: "ping", start: true }),
    step.reply("answer", { message: "ping", data: "n + 1" }),
  ]));
  const picture = { name: 'a "picture".bin', content: new Uint8Array([0, 200, 255]) };
  const deployment = await note(api.deploy([expense, echo, picture], { name: "Büro" }));
  await note(api.getResource(deployment.id, picture.name));
  await note(api.deploy(JSON.stringify(oneJob("outside"))));
  await note(api.deploy({ id: "broken", body: step.assign("a", { set: [{ to: "x", value: "1 +" }] }) }));

  const values = { big: 2n ** 62n, float: 2 ** 60, half: -0.5, text: '\ufeff"12345678901234567890\\ 😀', date: new Date(0), gone: undefined, ["__proto__"]: [undefined] };
  for (const amount of [1250, 9000, -1]) {
    const instance = await note(api.start("expense", { amount, values }, { businessKey: `case ${amount}`, idempotencyKey: `鍵 ${amount}` }));
    assert.equal((await api.start("expense", { amount }, { idempotencyKey: `鍵 ${amount}` })).id, instance.id);
    const { items: [task] } = await note(api.tasks({ instance: instance.id }));
    await note(api.getTask(task.id));
    await note(api.getActivities(instance.id));
    await note(api.completeTask(task.id, { approved: "maybe" }));
    await note(api.completeTask(task.id, { approved: true }));
    await note(amount < 0 ? eventually(async () => (await api.incidents()).items[0]?.message) : api.ended(instance));
  }
  const first = await api.instances({ process: "expense", limit: 2, descending: true });
  await note(api.instances({ process: "expense", limit: 2, descending: true, after: first.next }));
  await note(api.request("ping", { n: 1 }));
  await note(api.run("outside", {}, { signal: AbortSignal.abort(new RangeError("enough")) }));
  await note(api.start("outside"));
  const [{ job }] = await note(api.acquireJobs("outside", { worker: "mine" }));
  await note(api.completeJob(job.id, {}, { worker: "theirs" }));
  await note(api.workInProgress("outside"));
  await note(api.countWork("outside"));
  await note(api.saveGroup("managers", { name: "Managers" }));
  await note(api.start("missing"));
  await note(api.start("expense", {}, { buisnessKey: "a" }));
  await note(api.start("expense", { amount: NaN }));
  await note(api.start("expense", { amount: new Uint8Array(1) }));
  await note(api.deleteDeployment(deployment.id, { cascade: true }));
  return seen;
}

/** Without what must differ between two engines: ids, times, and who the caller is. */
function comparable(value, key = "") {
  if (/^(id|instance|definition|deployment|idempotencyKey|until|next|.*At)$/.test(key)) return value === null ? null : typeof value;
  if (/^(startedBy|deployedBy|by|assignee)$/.test(key)) return "caller";
  if (typeof value === "string") return value.replace(/\b\d+-\d+\b/g, "ID");
  if (typeof value !== "object" || value === null || value instanceof Uint8Array) return value;
  return Array.isArray(value) ? value.map((item) => comparable(item)) : Object.fromEntries(Object.entries(value).map(([name, item]) => [name, comparable(item, name)]));
}

test("a client sees what an embedded engine shows", async (t) => {
  const { engine } = await open(t, [], { services: SERVICES, clock: undefined });
  const client = connect(t);
  const { heard } = work(client, { services: SERVICES });
  const [embedded, served] = [await story(engine), await story(client)];
  assert.deepEqual(comparable(served), comparable(embedded));
  const ends = served.filter((output) => output?.endedAt);
  assert.deepEqual(ends.map(({ state, variables }) => [state, variables.values.big]), [["Completed", 2n ** 62n], ["Faulted", 2n ** 62n]]);
  const codes = new Set(served.map((output) => output?.code).filter(Boolean));
  assert.deepEqual([...codes], ["invalid-definition", "invalid-form", "already-claimed", "not-found", "invalid-input"]);
  assert.deepEqual([heard.error, heard.serviceFailed.length], [[], 1]);
});

test("every command and query has a route", async (t) => {
  const asked = new Set();
  const client = connect(t, { token: "t", fetch: async (url) => (asked.add(new URL(url).pathname), Response.json({ exception: "no" }, { status: 401 })) });
  const methods = Object.getOwnPropertyNames(Object.getPrototypeOf(Client.prototype)).filter((name) => !["constructor", "as", "asUser", "ended"].includes(name));
  for (const name of methods) await refused(client[name](...(name === "deploy" ? ["{}"] : [{}, {}, {}])), "unauthorized");
  const headers = { authorization: `Basic ${Buffer.from(`${ADMIN.user}:${ADMIN.password}`).toString("base64")}` };
  const { paths } = await (await fetch(`${server.url}/process-api/openapi.json`, { headers })).json();
  assert.deepEqual([...asked].sort(), Object.keys(paths).filter((path) => path.startsWith("/process-api/engine/")).sort());
});

test("credentials decide what a client may do, from the next request on", async (t) => {
  const admin = connect(t);
  const headers = { authorization: `Basic ${Buffer.from(`${ADMIN.user}:${ADMIN.password}`).toString("base64")}`, "content-type": "application/json" };
  const kim = { user: "kim", password: "a password that is long enough" };
  const body = JSON.stringify({ id: kim.user, password: kim.password, roles: ["operator"] });
  assert.equal((await fetch(`${server.url}/process-api/identity/users`, { method: "POST", headers, body })).status, 201);
  const client = connect(t, kim);
  await client.incidents();
  await admin.saveUser("kim", { roles: ["user"] });
  await refused(client.incidents(), "forbidden");
  await refused(admin.saveUser("acme/kim"), "invalid-input");
  await refused(admin.asUser("kim"), "forbidden");
  await refused(connect(t, { token: async () => "made up" }).tasks(), "unauthorized");
  assert.throws(() => new Client({ url: server.url }), /either a token/);
  assert.throws(() => new Client({ url: "localhost:8080", token: "t" }), /url must be/);
});

test("a worker keeps to its concurrency, and keeps its leases", async (t) => {
  const client = connect(t);
  await client.deploy(oneJob("slow"));
  const instances = await Promise.all([1, 2, 3].map(() => client.start("slow")));
  const [calls, go] = [[], gate()];
  const { heard } = work(client, { concurrency: 2, leaseSeconds: 3, services: { slow: (_, { job }) => (calls.push(job.id), go) } });
  await eventually(() => calls.length === 2);
  const { job: { until } } = await client.getJob(calls[0]);
  await sleep(Date.parse(until) - Date.now() + 100);
  assert.deepEqual([calls.length, (await client.jobs({ topic: "slow", state: "leased" })).items.length], [2, 2]);
  go.open();
  for (const instance of instances) assert.equal((await client.ended(instance)).state, "Completed");
  assert.deepEqual([calls.length, heard.error], [3, []]);
});

test("a worker serves batches, and aborts a service whose activity is canceled", async (t) => {
  const client = connect(t);
  await client.deploy([oneJob("print", { batch: { key: "'all'", max: 3 } }), oneJob("doomed")]);
  const letters = [];
  for (const n of [1, 2, 3]) letters.push(await client.start("print", { n }));
  const [started, stopped] = [gate(), gate()];
  const services = {
    print: (inputs) => eachMember(inputs.map(({ n }) => ({ page: `${n} of ${inputs.length}` }))),
    doomed: (_, { signal }) => (started.open(), aborted(signal).then(stopped.open)),
  };
  work(client, { services, leaseSeconds: 3 });
  const ends = await Promise.all(letters.map((letter) => client.ended(letter)));
  assert.deepEqual(ends.map(({ variables }) => variables.page), ["1 of 3", "2 of 3", "3 of 3"]);
  const { id } = await client.start("doomed");
  await started;
  await client.terminate(id);
  await stopped;
});

test("stopping lets services finish, and hands back the jobs of those that do not", async (t) => {
  const client = connect(t);
  await client.deploy([oneJob("brief"), oneJob("endless")]);
  const [brief, endless] = [await client.start("brief"), await client.start("endless")];
  const [signals, go] = [{}, gate()];
  const serving = (wait) => (_, { job, signal }) => ((signals[job.topic] = signal), wait);
  const { worker } = work(client, { services: { brief: serving(go), endless: serving(gate()) } });
  await eventually(() => signals.brief && signals.endless);
  const stopping = worker.stop({ graceSeconds: 1 });
  go.open();
  await stopping;
  assert.deepEqual([signals.brief.aborted, signals.endless.aborted], [false, true]);
  assert.equal((await client.ended(brief)).state, "Completed");
  const { items: [job] } = await client.jobs({ instance: endless.id });
  assert.deepEqual([job.state, job.attempt], ["ready", 1]);

  const waiting = refused(client.ended(endless), "closed");
  await client[Symbol.asyncDispose]();
  await waiting;
  await refused(client.tasks(), "closed");
});

test("a worker and a wait go on after the server is killed, with a result from while it was away", async (t) => {
  const client = connect(t);
  await client.deploy(oneJob("lasting"));
  const [started, go] = [gate(), gate()];
  let calls = 0;
  const { heard } = work(client, { services: { lasting: () => (calls++, started.open(), go) } });
  const running = client.ended(await client.start("lasting"));
  await started;
  await server.kill();
  go.open({ kept: true });
  await refused(client.tasks(), "unavailable");
  await eventually(() => heard.error.length >= 2);
  await server.start();
  assert.deepEqual([(await running).variables, calls], [{ kept: true }, 1]);
  assert.equal((await client.run("lasting")).state, "Completed");
  assert.deepEqual([...new Set(heard.error.map(({ code }) => code))], ["unavailable"]);
});

test("Node exits once a client is closed", async () => {
  const { stdout, stderr } = await runScript(project, "worker.cjs", `
    const { Client, step } = require("tabane/client");
    const client = new Client(${JSON.stringify({ url: server.url, ...ADMIN })});
    client.work({ services: { greet: () => ({ said: "hello" }) } });
    client.deploy({ id: "greeting", open: true, body: step.invoke("greet", { topic: "greet" }) })
      .then(() => client.run("greeting"))
      .then(({ variables }) => (console.log(variables.said), client.close()));`);
  assert.deepEqual([stdout, stderr], ["hello\n", ""]);
});

test("the client has nothing of the wasm module, and is documented", () => {
  assert.doesNotMatch(readFileSync(createRequire(join(project, "index.js")).resolve("tabane/client"), "utf8"), /WebAssembly|\brequire\(/);
  assert.ok(new remote.TabaneError("closed", "") instanceof tabane.TabaneError);
  const readme = readFileSync(join(project, "node_modules/tabane/README.md"), "utf8");
  assert.deepEqual(Object.keys(remote).filter((name) => !readme.includes(name)), []);
});
