// Drives the designer through its own controls, by role and name.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { setTimeout } from "node:timers/promises";

const exactly = (name) => ({ name, exact: true });

export const canvas = (page) => page.getByRole("application", { name: "Canvas" });
export const inspector = (page) => page.getByRole("region", { name: "Inspector" });
export const problems = (page) => page.getByRole("region", { name: "Problems" });
export const notices = (page) => page.getByRole("status", { name: "Notices" });
export const button = (scope, name) => scope.getByRole("button", exactly(name));
/** A shape on the canvas, such as "Task: Submit claim". */
export const shape = (page, name) => button(canvas(page), name);
export const row = (page, name) => page.getByRole("treeitem", exactly(name));
export const field = (page, name) => inspector(page).getByLabel(name, { exact: true }).and(page.locator("input, textarea, select"));

/** Retries until `read` gives what is expected. */
export async function eventually(read, expected) {
  for (const deadline = Date.now() + 30_000; ; ) {
    try {
      return assert.deepEqual(await read(), expected);
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await setTimeout(25);
    }
  }
}

export const expectSaveStatus = (page, text) => eventually(() => page.getByRole("status", { name: "Save status" }).innerText(), text);
export const expectProblems = (page, text) => eventually(() => problems(page).getByRole("status").innerText(), text);

/** Searches the open picker and takes the best match. */
export async function pick(page, text) {
  await page.getByRole("combobox", exactly("Search")).fill(text);
  await page.keyboard.press("Enter");
}

/** Adds a step at a gap, such as "after Submit claim": click, search, Enter, type the name. */
export async function add(page, gap, kind, name) {
  await shape(page, `Add step ${gap}`).click();
  await pick(page, kind);
  await page.keyboard.type(name);
}

export async function runAction(page, label) {
  await button(inspector(page), "Actions").click();
  await pick(page, label);
}

export async function rename(page, shapeName, name) {
  await shape(page, shapeName).click();
  await field(page, "Name").fill(name);
}

/** Presses on `source` and moves to `target`, which may give way to a preview on the way there. */
export async function carry(page, source, target) {
  await source.hover();
  await page.mouse.down();
  for (let last, box; ; last = box) {
    box = await target.boundingBox();
    if (box.x === last?.x && box.y === last.y) return;
    await page.mouse.move(box.x + box.width / 2, box.y + box.height / 2);
  }
}

export async function drag(page, source, target) {
  await carry(page, source, target);
  await page.mouse.up();
}

/** Runs a command by its name. */
export async function command(page, label) {
  await page.keyboard.press("Control+k");
  await pick(page, label);
}

export async function startBlank(page, name) {
  await button(page, "New").click();
  await pick(page, "Blank process");
  await page.keyboard.type(name);
}

export async function download(page, buttonName = "Save file") {
  const [file] = await Promise.all([page.waitForEvent("download"), button(page, buttonName).click()]);
  return { name: file.suggestedFilename(), text: await readFile(await file.path(), "utf8") };
}

export const savedDefinition = async (page) => JSON.parse((await download(page)).text);

export async function openFile(page, name, content) {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), button(page, "Open").click()]);
  const buffer = Buffer.from(content.id ? JSON.stringify(content) : content);
  await chooser.setFiles({ name, mimeType: "application/json", buffer });
  await notices(page).getByText(name).waitFor();
}

async function addTask(page, gap, name, group) {
  await add(page, gap, "task", name);
  await field(page, "Groups").fill(group);
}

/**
 * Builds "Order handling" from a blank process. It starts with a number, `total`.
 *
 *     Prepare (sequence)     Take order (task, sales)
 *     Fulfil (flow)          Reserve stock (service) -link-> Pack (task, warehouse)
 *     Large order? (switch)  total > 1000: Approve (task, managers)
 *     Remind twice (while)   reminders < 2: Count reminder (assign)
 *     Payment (scope)        Charge card (service); on any fault, Invoice by hand (task, finance)
 */
export async function buildOrderProcess(page) {
  await startBlank(page, "Order handling");
  await button(inspector(page), "Add variable").click();
  await page.keyboard.type("total");
  await field(page, "Variable 1 type").selectOption("Number");
  await field(page, "Variable 1 start form").selectOption("Required");
  await button(inspector(page), "Add variable").click();
  await page.keyboard.type("reminders");
  await field(page, "Variable 2 initial value").fill("0");

  await add(page, "to Order handling", "sequence", "Prepare");
  await addTask(page, "to Prepare", "Take order", "sales");

  await add(page, "after Prepare", "flow", "Fulfil");
  await add(page, "to Branch 1 of Fulfil", "service", "Reserve stock");
  await addTask(page, "to Branch 2 of Fulfil", "Pack", "warehouse");
  await drag(page, shape(page, "Service call: Reserve stock").getByTitle("Drag to link"), shape(page, "Task: Pack"));

  await add(page, "after Fulfil", "switch", "Large order?");
  await field(page, "Case 1 condition").fill("total > 1000");
  await addTask(page, "to total > 1000 of Large order?", "Approve", "managers");

  await add(page, "after Large order?", "while", "Remind twice");
  await field(page, "Condition").fill("reminders < 2");
  await add(page, "to Remind twice", "assign", "Count reminder");
  await field(page, "Write 1 variable").fill("reminders");
  await field(page, "Write 1 value").fill("reminders + 1");

  await add(page, "after Remind twice", "scope", "Payment");
  await button(inspector(page), "Handle failure").click();
  await page.keyboard.type("Card refused");
  await addTask(page, "to Card refused", "Invoice by hand", "finance");
  await add(page, "to Payment", "service", "Charge card");
  await expectProblems(page, "No problems");
}

/** Builds the expense approval with the keyboard. Gives the number of gestures. */
export async function modelExpenseApproval(page) {
  // A gesture is one key with its modifiers, or one run of typed text.
  const gestures = [
    ["Control+k"], "blank", ["Enter"], "Expense approval", ["Shift+Enter"],
    "task Submit claim @employees", ["Shift+Enter"], "service Check budget", ["Enter"],
    ["p"], "approval Manager approval @managers", ["Enter"],
    ["d"], ["Shift+Enter"], "task Chase the approval @directors", ["Enter"],
    ["ArrowLeft"], ["ArrowLeft"], ["ArrowLeft"], ["a"], "if approved && amount > 1000", ["Shift+Enter"],
    "approval Finance approval @finance", ["Enter"],
    ["Control+a"], ["w"], "until approved", ["Shift+Enter"], "service Pay claim", ["Enter"],
    ["f"], ["Shift+Enter"], "task Pay by hand @finance", ["Enter"],
  ];
  for (const gesture of gestures) await (Array.isArray(gesture) ? page.keyboard.press(gesture[0]) : page.keyboard.insertText(gesture));
  return gestures.length;
}
