import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import test from "node:test";
import { fileURLToPath } from "node:url";
import { audit } from "./audit.js";
import * as ui from "./designer.js";
import { withBrowser, withPage } from "./harness.js";
import * as run from "./run.js";

const [QUOTING, ORDERS] = ["../../examples/bpel", "./orders"].map((folder) => fileURLToPath(new URL(folder, import.meta.url)));
const [QUOTE, QUOTE_WSDL] = await Promise.all(["quote.bpel", "quote.wsdl"].map((name) => readFile(path.join(QUOTING, name), "utf8")));

const opened = (page, name) => ui.notices(page).getByText(`Opened ${name}.`).waitFor();
const reply = (page, name) => run.fact(page, "Replies", name);

/** `files` is a path, or the content of each file by its name. */
async function choose(page, click, files) {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), click()]);
  const given = ([name, content]) => ({ name, mimeType: "application/xml", buffer: Buffer.from(content) });
  await chooser.setFiles(typeof files === "string" ? files : Object.entries(files).map(given));
}

const open = (page, files, button = "Open") => choose(page, () => run.press(page, button), files);

async function openOrders(page) {
  await choose(page, () => ui.command(page, "Open a folder"), ORDERS);
  await opened(page, "orders.bpel");
}

async function savedQuote(page) {
  await open(page, { "quote.bpel": QUOTE, "quote.wsdl": QUOTE_WSDL });
  await opened(page, "quote.bpel");
  return ui.download(page);
}

async function askForQuotes(page) {
  await run.press(page, "Run");
  for (const [values, answer] of [
    [{}, /{price: 9}/],
    [{ item: "tea", count: 3 }, /{price: 12}/],
    [{ count: 101 }, /Fault tooMany{largest: 100}/],
  ]) {
    await run.send(page, "Message buyer.quote", values);
    await run.expectText(reply(page, "buyer.quote"), answer);
    await run.press(page, "New instance");
  }
}

test("a process opens as blocks and runs, and so does the file that it is saved as", () =>
  withBrowser(async ({ open: openTab }) => {
    const page = await openTab();
    const saved = await savedQuote(page);
    assert.equal(saved.name, "quote.tabane.json");
    assert.equal(JSON.parse(saved.text).xml.files["quote.wsdl"], QUOTE_WSDL);
    await ui.expectProblems(page, "No problems");
    await run.expectStates(page, { "Receive: Asked": "quote · from buyer", "Reply: Refuse": "Fault tooMany", "Set variables: Explain": "$refusal.largest = 100" });
    await askForQuotes(page);

    // A page that has no XPath yet must still read the runs, whatever its draft is.
    await run.press(page, "Design");
    await ui.startBlank(page, "Other");
    await ui.expectSaveStatus(page, "Saved");
    await page.reload();
    await run.press(page, "Run");
    await run.select(page, "Instance 2");
    await run.expectVariable(page, "request", "{item: tea, count: 3}");

    await page.reload();
    await ui.openFile(page, saved.name, saved.text);
    await askForQuotes(page);
    assert.equal((await ui.download(page)).text, saved.text);
  }));

test("a saved definition waits for XPath without false errors, in the source view, after a reload and in a simulation", () =>
  withPage(
    async (page, { context, errors }) => {
      const saved = await savedQuote(page);
      await ui.startBlank(page, "Other");
      await ui.expectSaveStatus(page, "Saved");
      await page.reload();
      await context.route("**/split_bpel.wasm", (route) => route.fulfill({ status: 503 }));
      await run.press(page, "Source");
      const source = page.getByRole("textbox", { name: "Source" });
      await source.fill(saved.text);
      await ui.expectProblems(page, "Not checked");
      assert.deepEqual(errors.splice(0).filter((error) => !error.includes("503")), []);
      await context.unrouteAll();
      await source.fill(saved.text.replace("$request.count > 100", "$request.cont > 100"));
      await ui.problems(page).getByText(/has no part cont/).waitFor();
      await source.fill(saved.text);
      await ui.expectProblems(page, "No problems");

      await ui.expectSaveStatus(page, "Saved");
      await page.reload();
      await run.expectStates(page, { "Reply: Answer": "quote · to buyer" });
      await run.press(page, "Capacity");
      await page.getByRole("region", { name: "Results" }).getByText(/median/i).first().waitFor();
    },
    { serviceWorkers: "block" },
  ));

test("a refused process shows each rule with its file and line, and opens once it has what it lacks", () =>
  withPage(async (page) => {
    const broken = QUOTE.replace('variable="quote"/>', 'variable="refusal"/>');
    await open(page, { "quote.bpel": broken });
    const dialog = page.getByRole("dialog", { name: "quote.bpel cannot be opened" });
    await run.expectText(dialog, /It needs quote\.wsdl\..*missing-file quote\.bpel, line 5 /);
    await open(page, { "quote.wsdl": QUOTE_WSDL }, "Add files…");
    await run.expectText(dialog.getByRole("listitem"), /^error SA00058 quote\.bpel, line 34 .*<reply name="answer"/);
    await audit(page, "diagnostics");
    await ui.shape(page, "Task: Submit claim").waitFor({ state: "attached" });

    const tea = Buffer.from([0x82, 0xa8, 0x92, 0x83]);
    const [before, after] = QUOTE.replace("UTF-8", "Shift_JIS").split("'tea'");
    const process = Buffer.concat([Buffer.from(`${before}'`), tea, Buffer.from(`'${after}`)]);
    const wsdl = Buffer.from(`\ufeff${QUOTE_WSDL.replace("UTF-8", "UTF-16")}`, "utf16le");
    await open(page, { "quote.bpel": process, "quote.wsdl": wsdl }, "Choose corrected files…");
    await opened(page, "quote.bpel");
    await run.press(page, "Run");
    await run.send(page, "Message buyer.quote", { item: "お茶" });
    await run.expectText(reply(page, "buyer.quote"), /{price: 4}/);
  }));

test("an archive offers its processes, and a folder can be dropped", (t) =>
  withPage(async (page, { context }) => {
    const folder = await mkdtemp(path.join(tmpdir(), "tabane-archive-"));
    t.after(() => rm(folder, { recursive: true }));
    const archive = path.join(folder, "both.zip");
    execFileSync("python3", ["-m", "zipfile", "--create", archive, QUOTING, ORDERS]);
    await open(page, archive);
    await run.expectText(page.getByRole("dialog", { name: "Which of 2 processes?" }).getByRole("option"), /^quote\.bpel.*\norders\.bpel/);
    await ui.pick(page, "quote");
    await ui.shape(page, "Receive: Asked").waitFor();

    const browser = await context.newCDPSession(page);
    for (const type of ["dragEnter", "dragOver", "drop"]) {
      await browser.send("Input.dispatchDragEvent", { type, x: 600, y: 400, data: { items: [], files: [ORDERS], dragOperationsMask: 1 } });
    }
    await opened(page, "orders.bpel");
    await ui.expectProblems(page, "No problems");
  }));

test("operations, copies and names are edited in the inspector, which has XML's fields only for XML", () =>
  withPage(async (page) => {
    await ui.field(page, "Variable 1 name").waitFor();
    assert.equal(await ui.field(page, "Variable 1 xml type").count(), 0);
    await openOrders(page);
    await ui.field(page, "Variable 2 name").fill("purchase");
    await ui.field(page, "Variable 4 xml type").selectOption("element o:status");
    await ui.problems(page).getByText(/is not a message/).first().waitFor();
    await audit(page, "process");
    await run.press(page, "Undo");
    await ui.field(page, "Role 1 name").fill("client");

    await ui.shape(page, "Set variables: Confirm").click();
    assert.match(await ui.field(page, "Copy 1 from").inputValue(), /getVariableProperty\('purchase'/);
    await ui.field(page, "Copy 1 from").fill("");
    for (const keys of ["$purchase.\n", "/l\n", "/i\n"]) await page.keyboard.type(keys);
    assert.equal(await ui.field(page, "Copy 1 from").inputValue(), "$purchase.body/o:line/o:item");

    await ui.add(page, "before Accept", "service", "Reserve more");
    await ui.field(page, "Operation").selectOption("warehouse · reserve");
    await ui.eventually(() => ui.field(page, "Part body").inputValue(), "$purchase.body");
    await ui.expectProblems(page, "No problems");
    await audit(page, "call");

    await run.press(page, "Run");
    await run.send(page, "Message client.place");
    await run.answer(page, "Reserve stock");
    await run.answer(page, "Reserve more");
    await run.expectText(reply(page, "client.place"), /{status: text}/);
  }));

test("samples have the instance's keys, each call has its own mock and faults, and a scenario replays", () =>
  withPage(async (page) => {
    await openOrders(page);
    await run.press(page, "Run");
    const sample = await run.card(page, "Message customer.place").getByLabel("body").inputValue();
    await run.submit(page, "Message customer.place", "Send", { body: sample.slice(0, -1) });
    await run.card(page, "Message customer.place").getByText(/This is not XML/).waitFor();
    await run.send(page, "Message customer.place", { body: sample.replace("id>1<", "id>42<") });
    await run.expectText(run.fact(page, "Variables", "order"), /body:\n {2}<(\w+:)?order region="text">\n {4}<(\w+:)?id>42</);
    await run.mock(page, "Ship order", "Return", { status: "On its way" }, /Returns/);
    await audit(page, "run");
    await run.answer(page, "Reserve stock");
    await run.expectText(reply(page, "customer.place"), /Order 42 costs 1/);
    await run.send(page, "Message customer.pay");
    await run.expectInstance(page, "Completed");
    await run.expectVariable(page, "status", "{status: On its way}");
    await run.expectText(run.timeline(page), /Paid in full: .*is true, so Ship order/);
    const scenario = await ui.download(page, "Save scenario");
    await run.timeline(page).getByRole("button", { name: /Confirm.*status = / }).click();
    await run.expectVariable(page, "status", "{status: Order 42 costs 1}");

    await run.press(page, "New instance");
    await run.mock(page, "Reserve stock", "Fault", { until: "2031-05-05" }, /Raises soldOut/);
    await run.send(page, "Message customer.place");
    await run.expectText(reply(page, "customer.place"), /Sold out until 2031-05-05/);

    await run.openScenario(page, scenario.text);
    await run.expectText(run.replay(page), /It reached/);
    await run.expectVariable(page, "status", "{status: On its way}");
    assert.doesNotMatch(await run.replay(page).innerText(), /diverge/i);
  }));
