import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import test from "node:test";
import typescript from "typescript";
import { ROOT } from "../harness.js";
import { project, tabane } from "./package.js";

const require = createRequire(join(project, "index.js"));

test("the types take correct programs, and refuse mistakes", () => {
  const [, example] = readFileSync(join(project, "node_modules/tabane/README.md"), "utf8").match(/```js\n(.*?)```/s);
  const file = join(project, "typed.mts");
  writeFileSync(file, `${example}
    import { type Instance, type ProcessDefinition, TabaneError, levelStore } from "tabane";
    import { ClassicLevel } from ${JSON.stringify(join(ROOT, "node_modules/classic-level/index.js"))};
    levelStore(new ClassicLevel("data").sublevel("workflows"));
    const file: ProcessDefinition = ${readFileSync(join(ROOT, "examples/expense.tabane.json"), "utf8")};
    const found: Instance[] = (await engine.instances({ startedFrom: new Date(), limit: 5 })).items;
    step.sequence("main", [step.wait("pause", { timer: { after: "P1D" } }), step.empty("done")], { name: "Main" });
    engine.on("task", (task, action) => action === "created" && task.candidateGroups.length);
    await engine.start("a").catch((error: unknown) => error instanceof TabaneError && error.code === "closed");
    import { Client } from "tabane/client";
    await using client = new Client({ url: "http://127.0.0.1:8080", token: async () => "token" });
    await using worker = client.work({ services: { charge: async (input: { sum: number }, { signal }) => signal.aborted } });
    const served: Instance = await client.run("expense");
    await using other = await Engine.open();
    // @ts-expect-error
    client.work({ service: {} });
    // @ts-expect-error
    step.invoke("pay", { topik: "charge" });
    // @ts-expect-error
    step.wait("pause", {});
    // @ts-expect-error
    engine.start("expense", {}, { buisnessKey: "a" });
    // @ts-expect-error
    engine.tasks({ state: "done" });
    // @ts-expect-error
    engine.acquireJobs("charge", {});`);
  const { options } = typescript.convertCompilerOptionsFromJson({ strict: true, module: "nodenext", target: "es2022", typeRoots: [join(ROOT, "node_modules/@types")] }, project);
  const problems = typescript.getPreEmitDiagnostics(typescript.createProgram([file], options));
  assert.deepEqual(problems.map((problem) => `${problem.file?.fileName}: ${typescript.flattenDiagnosticMessageText(problem.messageText, "\n")}`), []);
});

test("the builder has every kind of the shipped schema", () => {
  const kinds = require("tabane/schema.json").$defs.Activity.properties.kind.oneOf.map((kind) => kind.const);
  assert.deepEqual(Object.keys(tabane.step), kinds);
});

test("errors are recognised across the imported and the required copy", () => {
  const required = require("tabane");
  class Declined extends required.BusinessFault {}
  assert.ok(new Declined("declined") instanceof tabane.BusinessFault);
  assert.ok(new Declined("declined") instanceof Declined);
  assert.ok(!(new required.BusinessFault("other") instanceof Declined));
  assert.ok(!(new required.PermanentFailure("no") instanceof tabane.BusinessFault));
});
