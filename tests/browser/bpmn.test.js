import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { readFile, readdir } from "node:fs/promises";
import path from "node:path";
import test from "node:test";
import { fileURLToPath } from "node:url";
import { audit } from "./audit.js";
import * as ui from "./designer.js";
import { withPage } from "./harness.js";
import * as run from "./run.js";

const ORDERS = await readFile(new URL("../../engine/bpmn/tests/bpmn/orders.bpmn", import.meta.url), "utf8");
/** The reference models of the BPMN Model Interchange Working Group, where they lie beside the project. */
const MIWG = process.env.MIWG ?? fileURLToPath(new URL("../../../shared/corpora/miwg", import.meta.url));

const CHECK = "User task: Check order";
const SHIP = "User task: Ship goods";

async function downloaded(page, act) {
  const [file] = await Promise.all([page.waitForEvent("download"), act()]);
  return readFile(await file.path());
}

const savedBytes = (page) => downloaded(page, () => ui.button(page, "Save file").click());
const saved = async (page) => (await savedBytes(page)).toString();

/** The lines of the saved file that the original lacks. */
async function newLines(page) {
  const old = new Set(ORDERS.split("\n"));
  return (await saved(page)).split("\n").filter((line) => !old.has(line)).map((line) => line.trim());
}

async function centre(locator) {
  const { x, y, width, height } = await locator.boundingBox();
  return [x + width / 2, y + height / 2];
}

async function drag(page, from, to) {
  await page.mouse.move(...from);
  await page.mouse.down();
  await page.mouse.move(...to, { steps: 2 });
  await page.mouse.up();
}

test("a file keeps its bytes through opening, editing, undoing and reloading", () =>
  withPage(async (page) => {
    const latin = (text) => Buffer.from(text.replace("UTF-8", "ISO-8859-1").replace("Shipped", "Expédié").replaceAll("\n", "\r\n"), "latin1");
    await ui.openFile(page, "orders.bpmn", latin(ORDERS));
    await ui.shape(page, "End event: Expédié").waitFor();
    assert.deepEqual(await savedBytes(page), latin(ORDERS));

    await ui.rename(page, SHIP, "<b>Läden</b>");
    assert.equal(await ui.shape(page, "User task: <b>Läden</b>").textContent(), "<b>Läden</b>");
    const renamed = ORDERS.replace("Ship goods", "&lt;b&gt;Läden&lt;/b&gt;");
    await ui.button(page, "Delete").click();
    await ui.button(page, "Undo").click();
    await ui.expectSaveStatus(page, "Saved");
    await page.reload();
    assert.deepEqual(await savedBytes(page), latin(renamed));

    await ui.button(page, "Source").click();
    const source = page.getByRole("textbox", { name: "Source" });
    await source.fill((await source.inputValue()).replace("Two days", "Late"));
    await ui.button(page, "Canvas").click();
    await ui.shape(page, "Timer boundary event: Late").waitFor();
    assert.deepEqual(await savedBytes(page), latin(renamed.replace("Two days", "Late")));
    assert.match((await ui.download(page, "Export SVG")).text, /^<svg[^]*data-element="late"[^]*>Late</);

    await ui.openFile(page, "broken.bpmn", ORDERS.slice(0, 900));
    await ui.notices(page).getByText(/Line \d+, column \d+/).waitFor();
    await ui.startBlank(page, "Other");
    await ui.button(page, "Library").click();
    await ui.button(page.getByRole("dialog").getByRole("listitem"), "Open").first().click();
    await ui.shape(page, "Timer boundary event: Late").waitFor();
  }));

test("elements are set, moved, added and connected with the pointer", () =>
  withPage(async (page) => {
    await ui.openFile(page, "orders.bpmn", ORDERS);
    await ui.shape(page, SHIP).click();
    await ui.field(page, "Candidate groups").fill("packers");
    await ui.inspector(page).getByText("Batch", { exact: true }).click();
    await ui.field(page, "Batch key").fill("${region}");
    await ui.eventually(() => ui.shape(page, SHIP).getAttribute("aria-description"), "has errors");
    await audit(page, "a BPMN file with a problem");
    await ui.field(page, "Most in a batch").fill("5");
    await ui.eventually(() => ui.shape(page, SHIP).getAttribute("aria-description"), "");
    const [root, ...others] = await newLines(page);
    assert.match(root, /targetNamespace="urn:shop" xmlns:tabane="urn:tabane:bpmn">$/);
    assert.deepEqual(others, [
      '<b:userTask id="ship" name="Ship goods" xmlns:flowable="http://flowable.org/bpmn" flowable:candidateGroups="packers" tabane:batchKey="${region}" tabane:batchMax="5"/>',
    ]);

    const [x, y] = await centre(ui.shape(page, "End event: Shipped").locator("circle"));
    const [, top] = await centre(ui.shape(page, "End event: Refused").locator("circle"));
    await drag(page, [x, y], [x, top]);
    await drag(page, await centre(ui.button(page, "End event")), [x, y]);
    await page.keyboard.type("Lost");
    await ui.shape(page, SHIP).click();
    await drag(page, await centre(page.getByTitle("Drag to connect")), [x, y]);
    const text = await saved(page);
    assert.match(text, /id="sales"(?:(?!<\/b:lane>)[^])*>done<[^]*id="store"(?:(?!>done<)[^])*>endEvent1</);
    assert.match(text, /<b:endEvent id="endEvent1" name="Lost"\/>\n\t\t<b:sequenceFlow id="flow1" sourceRef="ship" targetRef="endEvent1"\/>/);

    await drag(page, await centre(ui.shape(page, CHECK)), await centre(ui.shape(page, "Pool: Customer")));
    await ui.notices(page).getByText("Steps belong in a pool").waitFor();
    assert.equal(await saved(page), text);

    await ui.shape(page, CHECK).click();
    await ui.inspector(page).getByText("Form", { exact: true }).click();
    await ui.button(page, "Add form field").click();
    await page.keyboard.type("approved");
    await page.getByRole("group", { name: "Form field 1" }).getByRole("combobox").selectOption("Yes or no");
    await audit(page, "a form field of a BPMN task");
    assert.match(await saved(page), /<\/acme:audit>\n\t+<flowable:formProperty id=.approved. type=.boolean.\/>/);
    await ui.button(page, "Remove form field 1").click();
    assert.doesNotMatch(await saved(page), /formProperty/);
  }));

test("a process is drawn with the keyboard alone, converted to blocks and exported", () =>
  withPage(async (page) => {
    const add = async (key, type, name) => {
      await page.keyboard.press(key);
      await ui.pick(page, type);
      await page.keyboard.type(name);
      await page.keyboard.press("Enter");
    };
    await ui.command(page, "New BPMN diagram");
    await ui.shape(page, "Start event: Start").waitFor();
    await page.keyboard.type("Leave");
    await page.keyboard.press("Enter");
    await page.keyboard.press("ArrowDown");
    await add("a", "User task", "Ask");
    await add("a", "Task", "Book");
    await page.keyboard.press("t");
    await ui.pick(page, "Service task");
    const before = await ui.shape(page, "Service task: Book").boundingBox();
    await page.keyboard.press("Alt+ArrowDown");
    await page.keyboard.press("Alt+Shift+ArrowRight");
    const after = await ui.shape(page, "Service task: Book").boundingBox();
    assert.deepEqual([after.x - before.x, after.y - before.y, after.width - before.width], [0, 10, 10]);
    await add("b", "Timer", "Slow");
    await page.keyboard.press("l");
    await ui.pick(page, "Ask");
    await ui.shape(page, "Sequence flow: Slow → Ask").waitFor({ state: "attached" });
    await page.keyboard.press("ArrowLeft");
    await page.keyboard.press("Delete");
    assert.doesNotMatch(await saved(page), /boundaryEvent/);

    await ui.row(page, "Process: Leave").click();
    await ui.button(page, "Convert to blocks").click();
    await ui.shape(page, "Service call: Book").waitFor();
    const exported = await downloaded(page, () => ui.command(page, "Export as BPMN"));
    await ui.openFile(page, "again.bpmn", exported);
    await ui.shape(page, "Sequence flow: Ask → Book").waitFor({ state: "attached" });
  }));

test("elements are copied, cut, pasted into another file and duplicated, and versions are compared", () =>
  withPage(async (page) => {
    await ui.openFile(page, "orders.bpmn", ORDERS);
    await ui.shape(page, CHECK).click();
    await ui.shape(page, "Exclusive gateway: Large?").click({ modifiers: ["Shift"] });
    await page.keyboard.press("Control+c");
    await ui.notices(page).getByText("Copied 2 elements.").waitFor();
    await page.keyboard.press("Control+v");
    await ui.inspector(page).getByText("3 elements selected").waitFor();
    assert.ok((await newLines(page)).includes('<b:sequenceFlow id="toDecide2" sourceRef="check2" targetRef="decide2"/>'));
    await ui.rename(page, SHIP, "Send goods");
    await ui.shape(page, "End event: Dropped").click();
    await page.keyboard.press("Control+x");

    await ui.command(page, "Compare with");
    await ui.pick(page, "as it was opened");
    const comparison = page.getByRole("dialog", { name: "Comparison" });
    const told = async () => (await comparison.locator(".differences > div").allInnerTexts()).map((text) => text.replace(/\s+/g, " ")).sort();
    await ui.eventually(async () => (await told()).filter((text) => !text.endsWith("in the drawing only")), [
      "Added Check order",
      "Added Check order → Large?",
      "Added Large?",
      "Added Two days",
      "Changed Send goods Name Ship goods Send goods",
      "Removed Dropped",
      "Removed Two days → Dropped",
    ]);
    assert.deepEqual(await Promise.all([".added", ".removed", ".changed"].map((mark) => comparison.locator(`svg ${mark}`).count())), [4, 2, 2]);
    await audit(page, "a comparison of BPMN files");
    await page.keyboard.press("Escape");

    await ui.command(page, "New BPMN diagram");
    await ui.shape(page, "Start event: Start").click();
    for (const keys of ["Control+v", "Control+d"]) await page.keyboard.press(keys);
    await ui.eventually(() => ui.shape(page, "End event: Dropped").count(), 2);
  }));

test("a file that is not marked executable runs and is simulated, with marks on its diagram", () =>
  withPage(async (page) => {
    const file = ORDERS.replace('isExecutable="true"', 'isExecutable="false"')
      .replaceAll("<b:userTask ", '<b:userTask xmlns:f="http://flowable.org/bpmn" f:candidateGroups="clerks" ');
    await ui.openFile(page, "orders.bpmn", file);
    await ui.button(page, "Run").click();
    // The file reads `amount` without declaring it, so the start and the task both offer it.
    await run.submit(page, "Start Orders", "Start", { amount: 5000, "As JSON": '{"region": "north"}' });
    await run.expectStates(page, { "Start event: Order placed": "Completed", [CHECK]: "Waiting" });
    await run.expectVariable(page, "amount", "5000");
    await run.expectVariable(page, "region", '"north"');
    await run.complete(page, "Check order", { amount: 20 });
    await run.expectStates(page, { [CHECK]: "Completed", [SHIP]: "Waiting", "Sequence flow: Large? → Ship goods": "taken" });
    await audit(page, "a run of a BPMN file");
    await ui.button(page, "Capacity").click();
    await ui.eventually(async () => /of all waiting/.test(await ui.shape(page, CHECK).getAttribute("aria-description")), true);
    await ui.button(page, "Design").click();
    await ui.button(page, "Add element").waitFor();
    assert.equal(await ui.row(page, CHECK).count(), 1);
  }));

test("the reference models of other tools open, and are saved as they were", { skip: !existsSync(MIWG) }, () =>
  withPage(async (page) => {
    for (const name of (await readdir(MIWG)).filter((name) => name.endsWith(".bpmn"))) {
      const bytes = await readFile(path.join(MIWG, name));
      await ui.openFile(page, name, bytes);
      assert.ok((await page.locator(".figure").count()) > 5, name);
      assert.ok(bytes.equals(await savedBytes(page)), name);
    }
  }));
