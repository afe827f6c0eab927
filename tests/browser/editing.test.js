import assert from "node:assert/strict";
import test from "node:test";
import * as ui from "./designer.js";
import { withPage } from "./harness.js";

const ids = (activities) => activities.map((activity) => activity.id);
const round = (expense) => expense.body.steps[0].body.steps;

test("a process is built through the page's controls, and is there after a reload", () =>
  withPage(async (page) => {
    await ui.buildOrderProcess(page);
    await page.reload();
    const { id, variables, body } = await ui.savedDefinition(page);
    const [prepare, fulfil, large, remind, payment] = body.steps;
    assert.equal(id, "orderHandling");
    assert.deepEqual(variables, [
      { name: "total", type: "number", input: "required" },
      { name: "reminders", initial: "0" },
    ]);
    assert.deepEqual(body.steps.map((step) => step.kind), ["sequence", "flow", "switch", "while", "scope"]);
    assert.deepEqual(prepare.steps, [{ id: "takeOrder", name: "Take order", kind: "task", candidateGroups: ["sales"] }]);
    assert.deepEqual(fulfil.links, [{ id: "link", from: "reserveStock", to: "pack" }]);
    assert.equal(large.cases[0].when, "total > 1000");
    assert.equal(large.otherwise, undefined);
    assert.deepEqual(remind.body.steps[0].set, [{ to: "reminders", value: "reminders + 1" }]);
    assert.equal(payment.body.steps[0].topic, "chargeCard");
    assert.deepEqual(ids(payment.onFault[0].body.steps), ["invoiceByHand"]);
  }));

test("every kind in the palette can be added, saved and opened again", () =>
  withPage(async (page) => {
    await ui.startBlank(page, "All");
    await ui.shape(page, "Add step to All").click();
    const labels = await page.getByRole("dialog").getByRole("option").locator(".label").allInnerTexts();
    await page.keyboard.press("Escape");
    for (const label of labels.filter((label) => label !== "Approval")) {
      await ui.canvas(page).press("a");
      await ui.pick(page, label);
      await ui.inspector(page).getByRole("heading", { name: label }).waitFor();
    }
    await page.keyboard.press("Escape");
    await ui.row(page, "Graph: Graph").click();
    await ui.add(page, "to Graph", "gateway", "Split");
    const { text } = await ui.download(page);
    assert.equal(new Set(JSON.parse(text).body.steps.map((step) => step.kind)).size, 25);
    await ui.openFile(page, "all.tabane.json", text);
    await ui.shape(page, "Gateway: Split").waitFor({ state: "attached" });
    assert.equal((await ui.download(page)).text, text);
  }));

test("batching, retries, input and deadlines are settings of an activity", () =>
  withPage(async (page) => {
    await ui.shape(page, "Service call: Check budget").click();
    await ui.field(page, "Batch like work together").check();
    await ui.field(page, "Batch key").fill("purpose");
    await ui.field(page, "Most members").fill("five");
    await ui.inspector(page).getByText("Enter a whole number").waitFor();
    await ui.field(page, "Most members").fill("5");
    await ui.inspector(page).getByText("More settings").click();
    await ui.field(page, "Growth of the pause").pressSequentially("1.5");
    await ui.field(page, "First pause").pressSequentially("1 hour 30 minutes");
    await ui.field(page, "Input").selectOption("Named fields");
    await ui.button(page, "Add input field").click();
    await ui.field(page, "Input field 1 name").fill("sum");
    await ui.field(page, "Input field 1 value").fill("amount");
    await ui.button(page, "Add deadline").click();
    await page.keyboard.type("3 days");
    await ui.shape(page, "Event handler: After 3 days").waitFor();
    const service = round(await ui.savedDefinition(page))[1].branches[0];
    assert.deepEqual(service.batch, { key: "purpose", max: 5 });
    assert.deepEqual(service.retry, { delay: "PT1H30M", factor: 1.5 });
    assert.deepEqual(service.input, { sum: "amount" });
    assert.deepEqual(service.onEvent[0].timer, { after: "P3D" });
  }));

test("the edges of a graph are edited in the inspector", () =>
  withPage(async (page) => {
    const nodes = [{ id: "one", kind: "empty" }, { id: "two", kind: "empty" }];
    await ui.openFile(page, "graph.json", { id: "tokens", body: { id: "net", kind: "graph", nodes, edges: [] } });
    await ui.shape(page, "Graph: Net").click();
    await ui.button(page, "Add edge").click();
    await ui.field(page, "From").selectOption("One");
    await ui.field(page, "To").selectOption("Two");
    assert.deepEqual((await ui.savedDefinition(page)).body.edges, [{ id: "edge", from: "one", to: "two" }]);
  }));

test("undo and redo cover typing, adding and deleting", () =>
  withPage(async (page) => {
    const original = await ui.savedDefinition(page);
    await ui.add(page, "before Submit claim", "wait", "Cool off");
    await ui.shape(page, "Parallel flow: Review").click();
    await page.keyboard.press("Delete");
    const edited = await ui.savedDefinition(page);
    assert.deepEqual(ids(round(edited)), ["coolOff", "submit", "largeClaim"]);
    for (let step = 0; step < 3; step++) await page.keyboard.press("Control+z");
    assert.deepEqual(await ui.savedDefinition(page), original);
    assert.ok(await ui.button(page, "Undo").isDisabled());
    for (let step = 0; step < 3; step++) await ui.button(page, "Redo").click();
    assert.deepEqual(await ui.savedDefinition(page), edited);
  }));

test("activities move by keyboard, by menu and by dragging", () =>
  withPage(async (page) => {
    await ui.row(page, "Task: Submit claim").click();
    await page.keyboard.press("Alt+ArrowDown");
    assert.deepEqual(ids(round(await ui.savedDefinition(page))), ["review", "submit", "largeClaim"]);
    await ui.runAction(page, "Move to…");
    await ui.pick(page, "before Payment");
    assert.deepEqual(ids((await ui.savedDefinition(page)).body.steps), ["untilApproved", "submit", "payment"]);
    await ui.button(page, "Fit to window").click();
    await ui.drag(page, ui.shape(page, "Task: Submit claim"), ui.shape(page, "Add step after Check budget"));
    assert.deepEqual(ids(round(await ui.savedDefinition(page))[0].branches[0].steps), ["checkBudget", "submit"]);
  }));

test("deleting an end of a link removes the link, and says so", () =>
  withPage(async (page) => {
    await ui.shape(page, "Service call: Check budget").click();
    await ui.button(page, "Link to…").click();
    await ui.pick(page, "Manager approval");
    await ui.shape(page, "Link: Check budget → Manager approval").waitFor();
    await ui.shape(page, "Service call: Check budget").click();
    await ui.button(page, "Delete").click();
    await ui.notices(page).getByText("Removed the link from Check budget to Manager approval.").waitFor();
    assert.equal(round(await ui.savedDefinition(page))[1].links, undefined);
  }));

test("the outline is operated by keyboard", () =>
  withPage(async (page) => {
    const tree = page.getByRole("tree", { name: "Outline" });
    await tree.press("ArrowDown");
    await tree.press("ArrowLeft");
    await ui.row(page, "Task: Submit claim").waitFor({ state: "detached" });
    for (const key of ["ArrowRight", "ArrowRight", "F2"]) await page.keyboard.press(key);
    await page.keyboard.type("File claim");
    await tree.getByRole("treeitem", { selected: true, level: 3, name: "Task: File claim" }).waitFor();
  }));

test("a problem marks the field, the card and the outline, and one click repairs it", () =>
  withPage(async (page) => {
    await ui.shape(page, "While loop: Until approved").click();
    await ui.field(page, "Condition").fill("!aproved");
    await ui.expectProblems(page, "1 error");
    assert.equal(await ui.field(page, "Condition").getAttribute("aria-invalid"), "true");
    for (const marked of [ui.shape, ui.row]) {
      assert.match(await marked(page, "While loop: Until approved").getAttribute("aria-description"), /has errors/);
    }
    await ui.expectSaveStatus(page, "Saved");
    await page.reload();
    await ui.problems(page).getByRole("button", { name: /Until approved/ }).click();
    await ui.button(ui.problems(page), "Repair").click();
    await ui.expectProblems(page, "No problems");
    assert.equal(await ui.field(page, "Condition").inputValue(), "!approved");
  }));

test("markup in a name stays text", () =>
  withPage(async (page) => {
    await ui.rename(page, "Task: Submit claim", "<b>bold</b> & <i>co");
    assert.match(await ui.shape(page, "Task: <b>bold</b> & <i>co").innerText(), /<b>bold<\/b> & <i>co/);
    assert.equal(await page.locator("main b, main i").count(), 0);
  }));

test("the far end of a large process can be reached and edited", () =>
  withPage(async (page) => {
    const steps = Array.from({ length: 1000 }, (_, index) => ({ id: `step${index}`, kind: "empty" }));
    await ui.openFile(page, "large.json", { id: "large", body: { id: "all", kind: "sequence", steps } });
    await ui.canvas(page).press("End");
    await ui.add(page, "after Step 999", "exit", "Last");
    await ui.row(page, "Exit: Last").waitFor();
    assert.ok((await ui.canvas(page).getByRole("button").count()) < 100, "only what is in view is drawn");
    assert.equal((await ui.savedDefinition(page)).body.steps[1000].id, "last");
  }));

test("a process nested as deep as the engine allows opens, and refuses to grow deeper", () =>
  withPage(async (page) => {
    let body = { id: "core", kind: "empty" };
    for (let depth = 1; depth < 128; depth++) body = { id: `level${depth}`, kind: "scope", body };
    await ui.openFile(page, "deep.json", { id: "deep", body });
    await ui.canvas(page).press("End");
    await ui.add(page, "after Core", "exit", "");
    await ui.notices(page).getByText("Activities nest at most 128 deep.").waitFor();
    await ui.expectSaveStatus(page, "Saved");
    await page.reload();
    assert.deepEqual((await ui.savedDefinition(page)).body, body);
  }));
