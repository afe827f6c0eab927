import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import { ROOT, runScript } from "../harness.js";
import { project, tabane } from "./package.js";

const readme = readFileSync(join(project, "node_modules/tabane/README.md"), "utf8");

test("the first example prints what it says, and exits", async () => {
  const [, example] = readme.match(/```js\n(.*?)```/s);
  const { stdout, stderr } = await runScript(project, "expense.mjs", example);
  assert.deepEqual([stdout, stderr], [`${example.match(/console\.log.*\/\/ (.*)/)[1]}\n`, ""]);
});

test("an engine that is left open with nothing due lets Node exit", async () => {
  const { stdout } = await runScript(project, "open.mjs", `
    import { Engine } from "tabane";
    const definition = ${readFileSync(join(ROOT, "examples/expense.tabane.json"), "utf8")};
    const engine = await Engine.open({ services: { charge: async (input) => ({ paid: true }) } });
    await engine.deploy(definition);
    const instance = await engine.start("expense", { amount: 1250 });
    console.log(instance.state, instance.variables.amount);`);
  assert.equal(stdout, "Executing 1250\n");
});

test("disposing of an engine closes it", async () => {
  const engine = await tabane.Engine.open();
  await engine[Symbol.asyncDispose]();
  await assert.rejects(engine.tasks(), { code: "closed" });
});

test("every export and method is documented", () => {
  const { prototype } = tabane.Engine;
  const methods = [prototype, Object.getPrototypeOf(prototype), tabane.VirtualClock.prototype].flatMap(Object.getOwnPropertyNames);
  const names = [...Object.keys(tabane), ...methods].filter((name) => name !== "constructor");
  assert.deepEqual(names.filter((name) => !new RegExp(`[\`. ]${name}[\`(.]`).test(readme)), []);
});
