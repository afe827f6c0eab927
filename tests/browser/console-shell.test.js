// Signing in, addresses, lists, languages and a lost connection.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import test from "node:test";
import { audit } from "./audit.js";
import * as ui from "./console.js";
import { PASSWORD, withConsole } from "./console.js";
import * as designer from "./designer.js";
import { button, eventually } from "./designer.js";
import { withBrowser } from "./harness.js";

const ORDERS = await readFile(new URL("../../engine/bpmn/tests/bpmn/orders.bpmn", import.meta.url), "utf8");

const sections = (page) => page.getByRole("navigation", { name: "Sections" }).getByRole("link").allInnerTexts();
const fragment = (page) => new URL(page.url()).hash;

test("a user signs in, sees what their roles allow, changes their password and signs out", () =>
  withConsole(async ({ server, visit, context }) => {
    await server.addUser("ann", ["sales"]);
    const page = await visit("ann", "console");
    await ui.signIn(page, "ann", "not this one");
    await page.getByRole("alert").getByText("The user name or the password is wrong.").waitFor();
    await audit(page, "sign in");
    await ui.signIn(page, "ann");
    await ui.title(page, "Tasks").waitFor();
    assert.deepEqual(await sections(page), ["Tasks", "New request", "Submitted"]);
    const [cookie] = await context.cookies();
    assert.deepEqual([cookie.httpOnly, cookie.sameSite, await page.evaluate(() => document.cookie)], [true, "Strict", ""]);
    await page.goto(page.url().replace("tasks", "deploy"));
    await page.getByText("There is nothing here").waitFor();
    await server.call("saveUser", { id: "ann", roles: ["user", "deployer"] });
    await ui.title(page, "Deploy Expense approval").waitFor();

    const phone = await visit("phone");
    await ui.signIn(phone, "ann");
    await ui.link(page, "ann").click();
    await audit(page, "account");
    await button(page, "Change password").click();
    const change = async (current, again) => {
      await ui.field(page, "Current password").fill(current);
      await ui.field(page, "New password").fill("新しいパスワードです");
      await ui.field(page, "New password again").fill(again);
      await page.keyboard.press("Enter");
    };
    await change(PASSWORD, "another");
    await page.getByText("The new passwords differ.").waitFor();
    await change("not this one", "新しいパスワードです");
    await page.getByText("The current password is wrong.").waitFor();
    await audit(page, "password");
    await change(PASSWORD, "新しいパスワードです");
    await ui.notice(page, "Your password is changed");
    await phone.getByText("Your session has ended.").waitFor();

    await button(page, "Sign out").click();
    await ui.title(page, "Sign in").waitFor();
    await ui.signIn(page, "ann", "新しいパスワードです");
    await ui.title(page, "Tasks").waitFor();
  }));

test("what was typed outlives a lost connection and an ended session, and a repeated command counts once", () =>
  withConsole(async ({ server, enter, context }) => {
    await server.deploy("expense");
    const page = await enter("admin", "#/start/expense");
    await ui.field(page, "Amount (€)").fill("80");
    await server.stop();
    await page.getByRole("alert").getByText("what you see may be out of date").waitFor();
    await audit(page, "disconnected");
    await server.start();
    await page.getByText("what you see may be out of date").waitFor({ state: "hidden" });
    await context.clearCookies();
    await page.getByText("Your session has ended.").first().waitFor();
    await ui.signIn(page, "admin");

    // The server carries the command out, and its answer is lost.
    const lose = async (route) => {
      const headers = { ...(await route.request().allHeaders()), origin: server.url };
      await fetch(`${server.url}/process-api/engine/start`, { method: "POST", headers, body: route.request().postData() });
      await route.abort("connectionreset");
    };
    await page.route("**/engine/start", lose, { times: 1 });
    await button(page, "Submit").click();
    await page.getByText("The server cannot be reached.").waitFor();
    assert.equal((await server.call("instances")).items.length, 1);
    await button(page, "Submit").click();
    await ui.block(page, "Progress").waitFor();
    assert.deepEqual((await server.call("instances")).items.map((instance) => instance.variables.amount), [80]);
  }));

test("pages, filters and the open task are in the address, and the back button retraces them", () =>
  withConsole(async ({ server, enter }) => {
    for (let number = 1; number <= 55; number++) await server.call("createTask", { name: `Chore ${number}`, assignee: "admin" });
    const page = await enter("admin", "#/tasks?sort=oldest");
    const first = async () => (await ui.tasks(page).first().innerText()).split("\n")[0];
    for (const [step, expected] of [["Next", "Chore 26"], ["Next", "Chore 51"], ["Previous", "Chore 26"]]) {
      await ui.link(page, step).click();
      await eventually(first, expected);
    }
    await ui.openTask(page, "Chore 30");
    await page.reload();
    await ui.title(page, "Chore 30").waitFor();
    assert.deepEqual([await first(), await page.title()], ["Chore 26", "Chore 30 · Tabane"]);
    await page.getByRole("searchbox").fill("CHORE　47");
    await eventually(() => ui.tasks(page).count(), 1);
    await page.goBack();
    await ui.title(page, "Tasks").waitFor();
    await eventually(async () => [await first(), await page.getByRole("searchbox").inputValue()], ["Chore 26", ""]);
    await page.goBack();
    await eventually(first, "Chore 51");
  }));

test("a long search shows what it has found so far, and goes on to the end", () =>
  withConsole(async ({ server, enter }) => {
    for (const name of ["Needle 1", "Hay", "Hay", "Hay", "Hay", "Needle 2", "Hay"]) await server.call("createTask", { name, assignee: "admin" });
    const page = await enter("admin", "#/tasks?sort=oldest");
    await eventually(() => ui.tasks(page).count(), 7);
    let goOn;
    const held = new Promise((resolve) => (goOn = resolve));
    // Stretches of two stand for those of thousands.
    await page.route(/examine=/, async (route) => {
      const url = route.request().url();
      if (url.includes("after=")) await held;
      await route.continue({ url: url.replace(/examine=\d+/, "examine=2") });
    });
    const state = async () => [await ui.tasks(page).count(), await page.getByText("Still searching…").isVisible()];
    await page.getByRole("searchbox").fill("needle");
    await eventually(state, [1, true]);
    goOn();
    await eventually(state, [2, false]);
  }));

test("all of the page works under the server's content security policy, and injected markup does not", () =>
  withConsole(
    async ({ visit, errors }) => {
      const page = await visit("guest", "");
      await button(page, "Run a €1,250 claim").click();
      await page.getByRole("group", { name: "Manager approval" }).waitFor();
      await button(page, "Capacity").click();
      await page.getByText(/Managers are overloaded/).waitFor();
      await designer.openFile(page, "orders.bpmn", ORDERS);
      await designer.shape(page, "User task: Check order").waitFor();
      await eventually(() => page.evaluate(() => Boolean(navigator.serviceWorker.controller)), true);
      await button(page, "Deploy").click();
      await ui.signIn(page, "admin");
      await button(page, "Deploy version 1").click();
      await page.getByText("No differences").waitFor();
      assert.deepEqual(errors.splice(0).filter((error) => !error.includes("status of 40")), []);

      await page.evaluate(() => document.body.append(Object.assign(document.createElement("script"), { text: "window.ran = true" })));
      await eventually(() => errors.some((error) => error.includes("Content Security Policy")), true);
      assert.equal(await page.evaluate(() => window.ran), undefined);
      errors.length = 0;
    },
    { serviceWorkers: "allow" },
  ));

test("without a server, the console works on the page's own engine and leaves the designer alone", () =>
  withBrowser(async ({ open }) => {
    const page = await open();
    await designer.rename(page, "Task: Submit claim", "Hand in claim");
    await button(page, "Deploy").click();
    await button(page, "Deploy version 1").click();
    await ui.notice(page, "Deployed: Expense approval, version 1");
    await page.keyboard.press("Control+z");
    await ui.submit(page, "Expense approval", { "Amount (€)": "90" });
    await page.reload();
    await ui.go(page, "Tasks");
    await ui.openTask(page, "Hand in claim");
    await audit(page, "task without a server");
    await button(page, "Complete").click();
    await ui.tasks(page).filter({ hasText: "Manager approval" }).waitFor();
    await ui.go(page, "Operate");
    await ui.link(page, /^#\d+$/).click();
    await button(page, /Hand in claim completed/).waitFor();
    assert.equal(await ui.link(page, "Admin").count(), 0);
    await ui.go(page, "Tasks");

    await ui.link(page, "Designer").click();
    await designer.shape(page, "Task: Hand in claim").click();
    assert.deepEqual([fragment(page), await page.title()], ["", "Expense approval · Tabane"]);
    await page.goBack();
    await ui.title(page, "Tasks").waitFor();
    assert.equal(await designer.canvas(page).isVisible(), false);
  }));

test("the language follows the browser or the user's choice, and numbers the locale", async () => {
  await withConsole(
    async ({ server, enter }) => {
      await server.deploy("expense");
      const page = await enter("admin", "#/start/expense");
      await button(page, "申請する").click();
      await page.getByText("必須項目です").waitFor();
      await ui.field(page, "Amount (€)").fill("１２，５００．５");
      await button(page, "申請する").click();
      await ui.block(page, "詳細").getByText("12,500.5").waitFor();
      await audit(page, "Japanese");
      await ui.link(page, "admin").click();
      await ui.field(page, "言語").selectOption("English");
      await ui.title(page, "Account").waitFor();
    },
    { locale: "ja-JP" },
  );
  await withConsole(
    async ({ server, enter }) => {
      await server.deploy("expense");
      const page = await enter("admin", "#/start/expense");
      await ui.field(page, "Amount (€)").fill("12.5");
      await button(page, "Submit").click();
      await page.getByText("Must be a number, such as 1.250,5").waitFor();
      await ui.field(page, "Amount (€)").fill("1.012,5");
      await button(page, "Submit").click();
      await ui.block(page, "Details").getByText("1.012,5").waitFor();
      assert.equal((await server.call("instances")).items[0].variables.amount, 1012.5);
    },
    { locale: "de-DE" },
  );
});
