import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import { MemoryLevel } from "memory-level";
import { ROOT, importFrom, runScript } from "../harness.js";
import { open, processOf, project, refused, tabane } from "./package.js";

const full = await importFrom(project, "tabane/full");

const order = {
  name: "Order.BPMN",
  content: `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:flowable="http://flowable.org/bpmn" targetNamespace="urn:shop">
  <process id="order" isExecutable="true">
    <startEvent id="start"/><sequenceFlow id="a" sourceRef="start" targetRef="charge"/>
    <serviceTask id="charge" flowable:type="external-worker" flowable:topic="charge"/><sequenceFlow id="b" sourceRef="charge" targetRef="ship"/>
    <userTask id="ship" name="Ship \${receipt}"/><sequenceFlow id="c" sourceRef="ship" targetRef="end"/>
    <endEvent id="end"/>
  </process>
</definitions>`,
};
const quote = ["quote.bpel", "quote.wsdl"].map((name) => ({ name, content: readFileSync(join(ROOT, "examples/bpel", name)) }));

async function openFull(t, options) {
  const engine = await full.Engine.open(options);
  t.after(() => engine.close());
  return engine;
}

test("a BPMN file runs, and the small engine goes on with its instances", async (t) => {
  const database = new MemoryLevel();
  const engine = await openFull(t, { store: full.levelStore(database), services: { charge: async ({ sum }) => ({ receipt: `R-${sum}` }) } });
  await engine.deploy(order);
  const { id } = await engine.start("order", { sum: 5 });
  await engine.idle();
  await engine.close();

  const { engine: small } = await open(t, [], { store: tabane.levelStore(database) });
  const [task] = (await small.tasks()).items;
  assert.equal(task.name, "Ship R-5");
  await small.completeTask(task.id);
  assert.equal((await small.ended(id)).state, "Completed");
});

test("a BPEL process answers requests, with its faults", async (t) => {
  const engine = await openFull(t);
  await engine.deploy(quote);
  assert.match((await engine.request("buyer.quote", { item: "tea", count: 3 })).price, />12</);
  assert.match((await engine.request("buyer.quote", { item: "<3", count: 1 })).price, />9</);
  await assert.rejects(engine.request("buyer.quote", { item: "tea", count: 101 }), (fault) => fault instanceof full.BusinessFault && fault.message.includes("tooMany"));
});

test("a wrong file is refused with its line", async (t) => {
  const engine = await openFull(t);
  const error = await engine.deploy({ ...order, content: order.content.replace('targetRef="end"', 'targetRef="lost"') }).catch((error) => error);
  assert.equal(error.code, "invalid-definition");
  assert.equal(error.diagnostics.find(({ severity }) => severity === "error").position.line, 5);
});

test("the small engine names the entry that reads such files", async (t) => {
  const { engine } = await open(t, []);
  await refused(engine.deploy(order), "invalid-definition", /Order.BPMN.*tabane\/full/);
  await refused(engine.deploy([processOf("own", tabane.step.empty("only")), ...quote]), "invalid-definition", /quote.bpel.*tabane\/full/);
});

test("it loads from CommonJS", async () => {
  const script = `require("tabane/full").Engine.open().then(async (engine) => {
    console.log((await engine.deploy(${JSON.stringify(order)})).definitions[0].process);
    await engine.close();
  });`;
  assert.equal((await runScript(project, "full.cjs", script)).stdout, "order\n");
});
