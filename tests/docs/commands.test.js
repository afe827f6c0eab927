// The references' examples of the `tabane` command that need no server.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import { ROOT } from "../package/harness.js";
import { example } from "./manual.js";
import { openShell } from "./shell.js";

const COMMAND_LINE = "docs/command-line.md";
const read = (...path) => readFileSync(join(...path), "utf8");
const APPROVAL = read(ROOT, "tests/bench/workloads/approval.bpmn");

test("converting", async (t) => {
  const { run, save, folder } = await openShell(t);
  const refund = '<process id="refund"><startEvent id="asked"/></process>';
  await save("orders.bpmn", APPROVAL.replace("</process>", `</process>${refund}`));
  await run(example(COMMAND_LINE, "tabane convert").code);
  assert.equal(JSON.parse(read(folder, "refund.tabane.json")).id, "refund");

  await save("expense.tabane.json", read(folder, "examples/expense.tabane.json"));
  await save("order.bpmn", APPROVAL);
  await run(example("docs/converting.md", "tabane convert").code);
  assert.match(await run("tabane check expense.bpmn order.tabane.json"), /files: 2, errors: 0/);
  assert.match(read(folder, "expense.bpmn"), /BPMNDiagram/);
});

test("running with variables", async (t) => {
  const { run, save } = await openShell(t, { standIns: { "api.example.com": "127.0.0.1" } });
  const body = { id: "label", kind: "assign", set: [{ to: "label", value: "customer += ' owes ' += amount * 2" }] };
  await save("order.tabane.json", JSON.stringify({ id: "order", open: true, body }));
  assert.match(await run(example(COMMAND_LINE, "tabane run").code), /^Completed$.*^label = "Ann owes 500"$/ms);
});

test("testing the examples, and the report of a run that diverges", async (t) => {
  const { attempt, run, save, folder } = await openShell(t);
  await run(example(COMMAND_LINE, "tabane test").code);
  assert.match(read(folder, "results.xml"), /<testcase [^>]*A large claim needs finance/);

  const expense = "examples/expense.tabane.json";
  await save(expense, read(folder, expense).replace("amount > 1000", "amount > 2000"));
  const { printed, failed } = await attempt("cd examples/scenarios && tabane test large-claim.scenario.json");
  assert.ok(failed && printed.includes(example(COMMAND_LINE, "FAIL").code), printed);
});

test("the diagnostic of an unknown variable", async (t) => {
  const { attempt, save, folder } = await openShell(t);
  await save("typo.tabane.json", read(folder, "examples/expense.tabane.json").replace("amount > 1000", "amont > 1000"));
  const { printed } = await attempt("tabane check typo.tabane.json");
  assert.ok(printed.includes(example("docs/definitions.md", "error[").code.replace(/^\d+:\d+/, "")), printed);
});

test("simulating", async (t) => {
  const { run, save } = await openShell(t);
  const { code } = example("docs/capacity.md", "tabane simulate");
  assert.ok(code.includes(example(COMMAND_LINE, "tabane simulate").code));
  const printed = await run(code);
  assert.match(printed, /managerApproval|Manager approval/);
  const { cases, variant } = JSON.parse(printed.trim().split("\n").at(-1));
  assert.ok(variant.cases.duration.mean < cases.duration.mean, "batching shortens the cases");

  await save("whole.load.json", JSON.stringify({ ...JSON.parse(example("docs/capacity.md", '"clerks"').code), cases: 5000 }));
  await save("desk.tabane.json", JSON.stringify({ id: "desk", body: { id: "review", kind: "task", candidateGroups: ["clerks"] } }));
  const { pools } = JSON.parse(await run("tabane simulate desk.tabane.json --load whole.load.json --json 2> /dev/null"));
  assert.ok(Math.abs(pools.clerks.utilisation - 5 / (2 * 3)) < 0.05, `${pools.clerks.utilisation}`);
});
