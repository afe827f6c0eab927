// Drives Run mode through its own controls, by role and name.
import * as ui from "./designer.js";

const exactly = (name) => ({ name, exact: true });

export const panel = ui.inspector;
export const list = (page) => page.getByRole("region", exactly("Instances"));
export const timeline = (page) => page.getByRole("region", exactly("Timeline"));
export const inbox = (page) => page.getByRole("list", exactly("Inbox"));
export const replay = (page) => page.getByRole("region", exactly("Replay"));
export const paused = (page) => page.getByRole("region", exactly("Paused"));
/** The card of a task, a service call, a message or an incident. */
export const card = (page, name) => panel(page).getByRole("group", exactly(name));
/** A line in one of the panel's lists, such as a variable or a timer. */
export const fact = (page, title, name) => panel(page).getByRole("region", exactly(title)).getByRole("listitem", exactly(name));
export const clock = (page) => page.getByRole("status", exactly("Virtual time"));
export const press = (page, name) => ui.button(page, name).click();

const text = async (locator) => (await locator.allTextContents()).join("\n");

export const expectText = (locator, pattern) => ui.eventually(async () => (await text(locator)).match(pattern) ? pattern : text(locator), pattern);
export const expectInstance = (page, state) => ui.eventually(() => text(page.getByRole("status", exactly("Instance state"))), state);
export const expectVariable = (page, name, value, title = "Variables") => ui.eventually(() => text(fact(page, title, name).locator(".value")), value);

/** Expects the description of each named shape, which leads with its state, to start as given. */
export async function expectStates(page, states) {
  for (const [name, start] of Object.entries(states)) {
    const read = async () => `${name}: ${(await ui.shape(page, name).getAttribute("aria-description")).slice(0, start.length)}`;
    await ui.eventually(read, `${name}: ${start}`);
  }
}

/** Fills in a card's inputs, unfolding them if need be, and presses one of its buttons. */
export async function submit(page, name, buttonName, values = {}) {
  const scope = typeof name === "string" ? card(page, name) : name;
  for (const [label, value] of Object.entries(values)) {
    const input = scope.getByLabel(label, { exact: true }).and(page.locator("input, select, textarea"));
    await input.waitFor({ state: "attached" });
    if (!(await input.isVisible())) await scope.locator("details", { has: page.getByLabel(label, { exact: true }) }).last().locator("summary").first().click();
    if (typeof value === "boolean") await input.setChecked(value);
    else if (value.option) await input.selectOption(value.option);
    else await input.fill(String(value));
  }
  await ui.button(scope, buttonName).click();
}

/** Like `submit`, for a step that is accepted and takes its card away. */
async function finish(page, name, buttonName, values) {
  const element = await card(page, name).elementHandle();
  await submit(page, name, buttonName, values);
  await element.waitForElementState("hidden");
}

export const complete = (page, name, values) => finish(page, name, "Complete", values);
export const answer = (page, name, values) => finish(page, name, "Answer", values);
export const send = (page, name, values) => finish(page, name, "Send", values);

export async function start(page, process, values) {
  await press(page, "New instance");
  await finish(page, `Start ${process}`, "Start", values);
}

export async function select(page, name) {
  await list(page).getByRole("button", { name: new RegExp(`^${name} `) }).click();
  await panel(page).getByRole("heading", exactly(name)).waitFor();
}

/** Opens a definition, and presses Run. */
export async function run(page, definition) {
  await ui.openFile(page, `${definition.id}.tabane.json`, definition);
  await press(page, "Run");
}

/** Runs the example as far as its review. */
export async function submitClaim(page) {
  await press(page, "Run");
  await press(page, "Start");
  await complete(page, "Submit claim", { Purpose: "Conference" });
}

/** Chooses how a service answers, and waits until the list says so. */
export async function mock(page, topic, way, values, summary) {
  const row = fact(page, "Service mocks", `Mock ${topic}`);
  if (!(await ui.button(row, way).isVisible())) await row.getByText(topic, { exact: true }).click();
  await ui.button(row, way).click();
  if (values) await submit(page, row, "Apply", values);
  await expectText(row.locator(".value"), summary);
}

export async function openScenario(page, scenario) {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), press(page, "Open a scenario")]);
  await chooser.setFiles({ name: "saved.scenario.json", mimeType: "application/json", buffer: Buffer.from(scenario) });
}

export const sequence = (...steps) => ({ id: "main", kind: "sequence", steps });
export const task = (id, more) => ({ id, kind: "task", candidateGroups: ["staff"], ...more });
