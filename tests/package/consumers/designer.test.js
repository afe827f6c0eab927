import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import { withChromium, withServer } from "../../browser/chromium.js";
import * as ui from "../../browser/designer.js";
import * as running from "../../browser/run.js";
import { ROOT } from "../harness.js";
import { consumer, printed, run, startVite, tool } from "./consumer.js";

const project = consumer("designer");
const ORDERS = readFileSync(join(ROOT, "engine/bpmn/tests/bpmn/orders.bpmn"), "utf8");

const inside = (page, id) => page.frameLocator(`#${id} iframe`);
const read = (page, id, name) => page.locator(`#${id}`).evaluate((element, name) => element[name], name);
const write = (page, id, properties) => page.locator(`#${id}`).evaluate((element, properties) => void Object.assign(element, properties), properties);
const style = (locator, name) => locator.evaluate((element, name) => getComputedStyle(element)[name], name);
const takeEvents = (page) => page.evaluate(() => [...new Set(window.events.splice(0))]);

/** Uses the first module, each kind of part and the worker. */
async function editRunAndSimulate(page) {
  const first = inside(page, "first");
  await ui.rename(first, "Task: Request", "Ask");
  await ui.eventually(() => page.evaluate(() => window.events.includes("first change")), true);
  assert.equal(JSON.parse(await read(page, "first", "value")).body.steps[0].name, "Ask");
  await ui.button(first, "Run").click();
  await running.expectStates(first, { "Task: Ask": "Waiting" });
  await ui.button(first, "Capacity").click();
  await ui.eventually(async () => /of all waiting/.test(await ui.shape(first, "Task: Ask").getAttribute("aria-description")), true);
  await write(page, "second", { value: ORDERS });
  await ui.shape(inside(page, "second"), "User task: Check order").waitFor();
}

test("in Chromium", (t) =>
  withChromium(async ({ open }) => {
    const visit = (use) => async (address) => {
      const page = await open(address);
      await use(page);
      await page.close();
    };
    const plainly = (name, use) => t.test(name, () => withServer(project, visit(use)));

    await plainly("a plain page edits, runs and simulates, and its storage and address are left alone", async (page) => {
      await editRunAndSimulate(page);
      const traces = await page.evaluate(async () => [await indexedDB.databases(), localStorage.length, sessionStorage.length, location.hash]);
      assert.deepEqual(traces, [[], 0, 0, ""]);
      assert.equal(await read(page, "second", "value"), ORDERS);
    });

    await plainly("each designer has its own value, selection, events and undo", async (page) => {
      const [first, second] = [inside(page, "first"), inside(page, "second")];
      await ui.shape(second, "Task: Sign").waitFor();
      assert.deepEqual((await read(page, "second", "problems")).map(({ severity, activity }) => [severity, activity]), [["warning", "sign"]]);
      await ui.shape(first, "Task: Approve").waitFor();
      await write(page, "first", { selected: "approve" });
      await first.getByRole("treeitem", { name: "Task: Approve", selected: true }).waitFor();
      assert.deepEqual(await takeEvents(page), []);

      const given = await read(page, "first", "value");
      await ui.shape(first, "Task: Request").click();
      assert.equal(await read(page, "first", "selected"), "request");
      await page.keyboard.press("Delete");
      await ui.eventually(() => page.evaluate(() => window.events.at(-1)), "first change");
      assert.deepEqual(await takeEvents(page), ["first select", "first change"]);
      await page.waitForTimeout(100);
      await page.keyboard.press("Control+z");
      await ui.shape(first, "Task: Request").waitFor();
      assert.deepEqual(JSON.parse(await read(page, "first", "value")), JSON.parse(given));

      await ui.rename(second, "Task: Sign", "Countersign");
      await page.evaluate(() => document.body.prepend(document.querySelector("#second")));
      await ui.shape(second, "Task: Countersign").waitFor();
      await takeEvents(page);
      await write(page, "second", { value: "{ nonsense" });
      await ui.notices(second).getByText("Line 1").waitFor();
      assert.deepEqual(await takeEvents(page), ["second error"]);
      assert.match(await read(page, "second", "value"), /Countersign/);

      await ui.shape(first, "Task: Request").click();
      await page.locator("#first").evaluate((element) => element.addEventListener("change", () => (document.title = element.value)));
      await ui.field(first, "Name").evaluate((input) => {
        const element = window.parent.document.querySelector("#first");
        input.value = "Typed last";
        input.dispatchEvent(new Event("input", { bubbles: true }));
        window.parent.setTimeout(element.remove.bind(element));
      });
      await ui.eventually(async () => /Typed last/.test(await page.title()), true);
    });

    await plainly("only the theme crosses over", async (page) => {
      const [first, second] = [inside(page, "first"), inside(page, "second")];
      const backgrounds = () => Promise.all([first, second].map((frame) => style(ui.canvas(frame), "backgroundColor")));
      await ui.eventually(backgrounds, ["rgb(248, 250, 252)", "rgb(11, 17, 32)"]);
      assert.equal(await style(ui.shape(first, "Task: Request"), "color"), "rgb(15, 23, 42)");
      assert.equal(await style(page.locator("#start"), "borderRadius"), "0px");
      await page.addStyleTag({ content: ":root { color-scheme: dark } #second { --tabane-canvas: light-dark(white, black) }" });
      await ui.eventually(backgrounds, ["rgb(11, 17, 32)", "rgb(0, 0, 0)"]);
    });

    await plainly("the viewer follows an instance to its end, and offers no edits", async (page) => {
      const viewer = inside(page, "viewer");
      const completeTask = () => page.evaluate(async () => window.engine.completeTask((await window.engine.tasks()).items[0].id));
      await ui.button(page, "Start").click();
      await running.expectStates(viewer, { "Task: Request": "Waiting" });
      await completeTask();
      await running.expectStates(viewer, { "Task: Request": "Completed", "Task: Approve": "Waiting" });
      await completeTask();
      await running.expectStates(viewer, { "Task: Approve": "Completed" });
      await ui.shape(viewer, "Task: Approve").click();
      await page.keyboard.press("Delete");
      assert.deepEqual([await takeEvents(page), await ui.shape(viewer, "Task: Approve").count()], [["viewer select"], 1]);

      await write(page, "viewer", { value: ORDERS, marks: { activities: { check: { state: "Awaiting" } }, connections: { toCheck: true } } });
      await running.expectStates(viewer, { "User task: Check order": "Waiting", "Sequence flow: Order placed → Check order": "taken" });
      await write(page, "viewer", { marks: { activities: { check: { state: "Asleep" } } } });
      assert.deepEqual(await takeEvents(page), ["viewer error"]);
    });

    await t.test("a build by Vite", async () => {
      await run(project, [tool("vite"), "build", "--base", "./"]);
      await withServer(join(project, "dist"), visit(editRunAndSimulate));
    });

    await t.test("Vite's development server", async (t) => visit(editRunAndSimulate)(await startVite(t, project)));
  }));

test("a server that renders pages can import it", async () => {
  const script = 'console.log(Object.keys(await import("tabane/designer")).join())';
  assert.equal(await printed(project, "--input-type=module", "--eval", script), "DesignerElement,ViewerElement");
});
