import assert from "node:assert/strict";
import test from "node:test";
import * as ui from "./designer.js";
import { withBrowser, withPage } from "./harness.js";

const ids = (activities) => activities.map((activity) => activity.id);
const round = async (page) => (await ui.savedDefinition(page)).body.steps[0].body.steps;

test("the expense approval is built with the keyboard alone, in at most 35 gestures", (context) =>
  withPage(async (page) => {
    const gestures = await ui.modelExpenseApproval(page);
    context.diagnostic(`${gestures} gestures`);
    assert.ok(gestures <= 35);

    await ui.shape(page, "Task: Pay by hand").waitFor();
    await ui.expectProblems(page, "No problems");
    const { variables, body } = await ui.savedDefinition(page);
    const [rework, pay] = body.steps;
    const [submit, review, large] = rework.body.steps;
    const [budget, manager] = review.branches;
    assert.deepEqual(variables, [
      { name: "approved", type: "boolean", initial: "false" },
      { name: "amount", type: "number", input: "required" },
    ]);
    assert.deepEqual([rework.kind, rework.condition, rework.test], ["while", "!approved", "after"]);
    assert.deepEqual([submit.candidateGroups, budget.topic, manager.form[0].name], [["employees"], "checkBudget", "approved"]);
    assert.deepEqual([manager.onEvent[0].timer, ids(manager.onEvent[0].body.steps)], [{ after: "P2D" }, ["chaseTheApproval"]]);
    assert.deepEqual([large.cases[0].when, ids(large.cases[0].body.steps)], ["approved && amount > 1000", ["financeApproval"]]);
    assert.deepEqual([pay.topic, ids(pay.onFault[0].body.steps)], ["payClaim", ["payByHand"]]);
  }));

test("several steps are selected, wrapped, unwrapped, moved and deleted", () =>
  withPage(async (page) => {
    const original = await ui.savedDefinition(page);
    await ui.shape(page, "Task: Submit claim").click();
    await ui.shape(page, "Parallel flow: Review").click({ modifiers: ["Shift"] });
    await ui.inspector(page).getByRole("heading", { name: "2 steps selected" }).waitFor();
    await ui.button(page, "Wrap in…").click();
    await ui.pick(page, "scope");
    await page.keyboard.type("Intake");
    assert.deepEqual(ids((await round(page))[0].body.steps), ["submit", "review"]);
    await ui.button(page, "Unwrap").click();
    assert.deepEqual(await ui.savedDefinition(page), original);

    for (const key of ["Shift+ArrowDown", "Alt+ArrowDown"]) await ui.canvas(page).press(key);
    assert.deepEqual(ids(await round(page)), ["largeClaim", "submit", "review"]);
    await ui.canvas(page).press("Delete");
    assert.deepEqual(ids(await round(page)), ["largeClaim"]);
    for (let step = 0; step < 2; step++) await page.keyboard.press("Control+z");

    await ui.button(page, "Fit to window").click();
    const [first, second] = [await ui.shape(page, "Service call: Check budget").boundingBox(), await ui.shape(page, "Task: Manager approval").boundingBox()];
    await page.keyboard.down("Shift");
    await page.mouse.move(first.x + 8, first.y + first.height + 24);
    await page.mouse.down();
    await page.mouse.move(second.x + 20, second.y + 8);
    await page.mouse.up();
    await page.keyboard.up("Shift");
    assert.deepEqual(await page.getByRole("treeitem", { selected: true }).locator(".title").allInnerTexts(), ["Check budget", "Manager approval"]);
  }));

test("steps are copied to another tab with their variables, and cut and pasted in one", () =>
  withBrowser(async ({ open }) => {
    const [first, second] = [await open(), await open()];
    await first.bringToFront();
    await ui.shape(first, "Parallel flow: Review").click();
    await first.keyboard.press("Control+x");
    await ui.notices(first).getByText("Cut Review.").waitFor();
    await first.keyboard.press("Control+v");
    await first.keyboard.press("Control+d");
    assert.deepEqual(ids(await round(first)), ["submit", "largeClaim", "review", "review2"]);

    await second.bringToFront();
    await ui.startBlank(second, "Other");
    await ui.canvas(second).press("Control+v");
    await ui.notices(second).getByText("Declared approved.").waitFor();
    assert.deepEqual(ids((await ui.savedDefinition(second)).body.steps[0].branches), ["checkBudget", "managerApproval"]);
    await ui.expectProblems(second, "No problems");
  }));

test("a collapsed block shows the problems inside it, and search opens it", () =>
  withPage(async (page) => {
    await ui.shape(page, "Task: Manager approval").click();
    await ui.field(page, "Due").fill("soon");
    await ui.expectProblems(page, "1 error");
    const review = ui.shape(page, "Parallel flow: Review");
    await review.hover();
    await review.getByTitle("Collapse").click();
    await ui.shape(page, "Task: Manager approval").waitFor({ state: "detached" });
    assert.match(await review.getAttribute("aria-description"), /has errors/);
    assert.match(await review.innerText(), /3 steps/);

    await page.keyboard.press("Control+f");
    await page.keyboard.type("directors");
    await page.getByText("1 found").waitFor();
    await page.keyboard.press("Enter");
    await ui.shape(page, "Task: Chase the approval").waitFor();
    assert.equal(await ui.field(page, "Name").inputValue(), "Chase the approval");
  }));

test("a drag shows where it would land, or why it cannot", () =>
  withPage(async (page) => {
    await ui.carry(page, ui.shape(page, "Parallel flow: Review"), ui.shape(page, "Add step after Check budget"));
    await page.getByText("Review cannot move into itself.").waitFor();
    await page.keyboard.press("Escape");
    await page.mouse.up();

    await ui.carry(page, ui.shape(page, "Task: Submit claim"), ui.shape(page, "Add step after Check budget"));
    await page.getByText("Move after Check budget.").waitFor();
    const promised = await page.locator(".preview").boundingBox();
    await page.mouse.up();
    await assertStaysAt(ui.shape(page, "Task: Submit claim"), promised);
    assert.deepEqual(ids((await round(page))[0].branches[0].steps), ["checkBudget", "submit"]);
  }));

function assertStaysAt(shape, { x, y }) {
  return ui.eventually(async () => {
    const now = await shape.boundingBox();
    return Math.hypot(now.x - x, now.y - y) < 2;
  }, true);
}

test("the edited card stays still while its neighbours move", () =>
  withPage(async (page) => {
    const card = ui.shape(page, "Service call: Check budget");
    await card.click();
    const [box, neighbour] = [await card.boundingBox(), await ui.shape(page, "Task: Submit claim").boundingBox()];
    await page.keyboard.press("f");
    await ui.shape(page, "Fault handler: On any fault").waitFor();
    await assertStaysAt(card, box);
    assert.ok((await ui.shape(page, "Task: Submit claim").boundingBox()).x > neighbour.x + 20);
    await card.click();
    await page.keyboard.press("w");
    await ui.pick(page, "while tries < 3");
    await assertStaysAt(card, box);
  }));
