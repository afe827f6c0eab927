// The fragments of the package's README, each inside a script that gives it what it takes for granted.
// tests/package/api/readme.test.js runs its first example.

import assert from "node:assert/strict";
import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import { ROOT, install, runScript } from "../package/harness.js";
import { PACKAGE_README, example } from "./manual.js";
import { openServer } from "./server.js";

const project = install();
const fragment = (text) => example(PACKAGE_README, text).code;

/** What a script prints as JSON. It must not warn of anything. */
async function printed(source) {
  const { stdout, stderr } = await runScript(project, "example.mjs", source);
  assert.equal(stderr, "");
  return JSON.parse(stdout);
}

const IMPORTS = 'import { BusinessFault, Engine, VirtualClock, defineProcess, eachMember, step } from "tabane";';

test("completing a task from before a restart", async () => {
  symlinkSync(join(ROOT, "node_modules/classic-level"), join(project, "node_modules/classic-level"));
  const onStore = (body) => printed(`
    import { ClassicLevel } from "classic-level";
    import { Engine, levelStore } from "tabane";
    const engine = await Engine.open({ store: levelStore(new ClassicLevel("./workflows")) });
    ${body}
    await engine.close();`);
  const task = await onStore(`
    await engine.deploy({ id: "leave", open: true, body: { id: "review", kind: "task", assignee: "kim" } });
    await engine.start("leave");
    console.log(JSON.stringify((await engine.tasks()).items[0]));`);
  await runScript(project, "restart.mjs", `const services = {}, taskId = "${task.id}";\n${fragment("levelStore(database)")}`);
  const instance = await onStore("console.log(JSON.stringify((await engine.instances()).items[0]));");
  assert.deepEqual([instance.state, instance.variables], ["Completed", { approved: true }]);
});

test("services that answer, throw a fault and serve a batch", async () => {
  const outcomes = await printed(`${IMPORTS}
    const bank = { charge: async (sum) => ({ declined: sum > 100, reason: "over the limit" }) };
    ${fragment("bank.charge")}
    const engine = await Engine.open({ services });
    const batch = { key: "'all'", max: 2, min: 2, maxWait: "PT1H" };
    await engine.deploy(defineProcess("pay", { open: true, body: step.invoke("charge", { topic: "charge" }) }));
    await engine.deploy(defineProcess("letter", { open: true, body: step.invoke("print", { topic: "print", batch }) }));
    const runs = [["pay", { sum: 50 }], ["pay", { sum: 500 }], ["letter"], ["letter"]];
    const ended = await Promise.all(runs.map(([process, variables]) => engine.run(process, variables)));
    console.log(JSON.stringify(ended.map(({ fault, variables }) => fault?.name ?? variables)));
    await engine.close();`);
  assert.deepEqual(outcomes, [{ sum: 50, paid: true }, "declined", { page: 1 }, { page: 2 }]);
});

test("finding instances by a variable", async () => {
  const amounts = await printed(`${IMPORTS}
    const engine = await Engine.open();
    await engine.deploy(${readFileSync(join(ROOT, "examples/expense.tabane.json"), "utf8")});
    for (const amount of [900, 1000, 1250]) await engine.start("expense", { amount });
    ${fragment("engine.instances(")}
    console.log(JSON.stringify(page.items.map(({ variables }) => variables.amount)));
    await engine.close();`);
  assert.deepEqual(amounts, [1250]);
});

test("letting a month pass", async () => {
  const instance = await printed(`${IMPORTS}
    const services = {}, reminder = defineProcess("reminder", { body: step.wait("later", { timer: { after: "P14D" } }) });
    ${fragment("new VirtualClock")}
    console.log(JSON.stringify(await engine.getInstance(instance.id)));
    await engine.close();`);
  assert.deepEqual([instance.state, instance.endedAt], ["Completed", "2030-01-15T00:00:00Z"]);
});

test("deploying BPMN", async () => {
  writeFileSync(join(project, "order.bpmn"), readFileSync(join(ROOT, "tests/bench/workloads/approval.bpmn")));
  const { items } = await printed(`
    const services = {};
    ${fragment('"tabane/full"')}
    console.log(JSON.stringify(await engine.definitions()));
    await engine.close();`);
  assert.deepEqual(items.map(({ process }) => process), ["approval"]);
});

test("a client that works, and closes on SIGTERM", async (t) => {
  const { server, api, deploy } = await openServer(t);
  await deploy({ id: "expense", open: true, body: { id: "pay", kind: "invoke", topic: "charge", input: { sum: "amount" } } });
  const { token } = await api("/identity/users/admin/tokens", { name: "worker" });
  const variables = await printed(`
    process.env.TABANE_TOKEN = "${token}";
    ${fragment('"tabane/client"').replace(/http:[^"]+/, server.url)}
    console.log(JSON.stringify((await client.ended(instance)).variables));
    process.kill(process.pid, "SIGTERM");`);
  assert.deepEqual(variables, { amount: 1250, paid: true });
});
