// Submitting, doing tasks and batches, deploying and sharing drafts, as several people on one server.
import assert from "node:assert/strict";
import test from "node:test";
import { audit } from "./audit.js";
import * as ui from "./console.js";
import { PHONE, withConsole } from "./console.js";
import * as designer from "./designer.js";
import { button, eventually } from "./designer.js";

const choose = (scope, question, answer) => scope.getByRole("radiogroup", { name: question }).getByLabel(answer).check();
const row = (page, name) => page.getByRole("row", { name, exact: true });
const outcomes = async (server, read) => Object.fromEntries((await server.call("instances")).items.map((it) => [it.businessKey, read(it)]));

const PURCHASE = {
  id: "purchase",
  name: "Purchase",
  starterGroups: ["staff"],
  variables: [
    { name: "item", type: "string", label: "Item", input: "required" },
    { name: "price", type: "number", label: "Price", input: "optional" },
    { name: "approved", type: "boolean" },
  ],
  body: {
    id: "approve",
    name: "Approve purchase",
    kind: "task",
    candidateGroups: ["managers"],
    form: [{ name: "approved", type: "boolean", label: "Approve", required: true }],
    batch: { key: "item", max: 9 },
  },
};

test("a claim is submitted on a phone, claimed, discussed, delegated and approved", () =>
  withConsole(async ({ server, enter }) => {
    await server.deploy("expense");
    for (const [user, group] of [["ann", "employees"], ["bob", "managers"], ["cat", "managers"], ["dan"]]) await server.addUser(user, group && [group]);
    const [ann, bob, cat, dan] = [await enter("ann"), await enter("bob"), await enter("cat"), await enter("dan")];
    await ann.setViewportSize(PHONE);
    await bob.getByText("Nothing to do").waitFor();
    await audit(bob, "empty inbox");

    await ui.submit(ann, "Expense approval", { "Amount (€)": "1,250", Purpose: "<b>Taxi</b>", "Reference, if you have one": "EX-1" });
    await ui.go(ann, "Tasks");
    await ui.openTask(ann, "Submit claim");
    assert.equal(await ui.tasks(ann).count(), 0);
    await ui.field(ann, "Amount (€)").fill("-5");
    await button(ann, "Complete").click();
    await ann.getByText("Must be at least 0").waitFor();
    await audit(ann, "task on a phone");
    await ui.field(ann, "Amount (€)").fill("950");
    await button(ann, "Complete").click();
    await ann.getByText("Nothing to do").waitFor();

    await ui.openTask(bob, "EX-1 · Amount (€) 950 · <b>Taxi</b>");
    await ui.openTask(cat, "Due in 2 days");
    await choose(bob, "Approve", "Yes");
    await button(bob, "Claim").click();
    await cat.getByText(/Someone else has taken this.*bob/).waitFor();
    await ui.field(bob, "Add a comment").fill("Is there a receipt?");
    await button(bob, "Comment").click();
    await eventually(() => ui.field(bob, "Add a comment").inputValue(), "");
    assert.ok(await bob.getByLabel("Yes").isChecked());
    await audit(bob, "task");
    const delegate = async (to) => {
      await button(bob, "Delegate").click();
      await ui.field(bob, "User name").fill(to);
      await bob.keyboard.press("Enter");
      await button(bob, "Take back").waitFor();
    };
    await delegate("nobody");
    await button(bob, "Take back").click();
    await button(bob, "Release").waitFor();
    await delegate("dan");

    await ui.openTask(dan, "Manager approval");
    await dan.getByText("Is there a receipt?").waitFor();
    await choose(dan, "Approve", "Yes");
    await button(dan, "Hand back").click();
    await dan.getByText("Nothing to do").waitFor();
    await button(bob, "Complete").click();
    await bob.getByText("This is required").waitFor();
    await choose(bob, "Approve", "Yes");
    await button(bob, "Complete").click();
    await ui.notice(bob, "Completed: Manager approval");
    await ui.link(bob, "Done").click();
    await ui.tasks(bob).filter({ hasText: "Completed by you" }).waitFor();

    await ui.go(ann, "Submitted");
    await ann.getByText("EX-1").waitFor();
    await audit(ann, "submitted");
    await ui.link(ann, "Expense approval").click();
    const steps = () => ui.block(ann, "Progress").getByRole("listitem").allInnerTexts();
    await eventually(
      async () => (await steps()).map((step) => step.split("\n").slice(0, -1).join(": ")),
      ["Submitted", "Submit claim: Completed by ann", "Manager approval: Completed by bob", "Check budget: Waiting for a service"],
    );
    await audit(ann, "progress");
  }));

test("a batch is one row, whose cases are decided together, one by one, or taken out", () =>
  withConsole(async ({ server, enter }) => {
    await server.deploy(PURCHASE);
    await server.addUser("ann", ["staff"]);
    await server.addUser("bob", ["managers"]);
    const start = (businessKey, price) => server.call("start", { process: "purchase", businessKey, variables: { item: "Chair", price } });
    for (const [key, price] of [["A", 100], ["B", 2000], ["C", 300]]) await start(key, price);
    const [ann, bob] = [await enter("ann", "#/start/purchase"), await enter("bob")];
    await ui.field(ann, "Item").fill("Desk");
    await ann.getByText("No batch is in progress for “Desk”.").waitFor();
    await ui.field(ann, "Item").fill("Chair");
    await ann.getByText("Open to join: 3 of 9").waitFor();
    await audit(ann, "start");

    await ui.openTask(bob, /Batch of 3.*Chair.*Purchase/s);
    await button(row(bob, "C"), "Take out").click();
    await eventually(() => ui.tasks(bob).count(), 2);
    await bob.getByLabel("Decide row by row").check();
    await choose(row(bob, "B"), "Approve", "No");
    await button(bob, "Complete").click();
    await row(bob, "A").getByText("This is required").waitFor();
    await choose(ui.block(bob, "Your decision"), "Approve", "Yes");
    await audit(bob, "batch");

    await start("D", 400);
    await row(bob, "D").getByText("New").waitFor();
    await button(bob, "Complete").click();
    await bob.getByText("The batch's members have just changed.").waitFor();
    await button(bob, "Complete").click();
    await ui.notice(bob, "Completed: Approve purchase");
    assert.deepEqual(await outcomes(server, (it) => it.variables.approved), { A: true, B: false, C: null, D: true });
  }));

test("each kind of field has a control of its own, and what is not touched keeps its value", () =>
  withConsole(
    async ({ server, enter }) => {
      const form = [
        { name: "from", type: "date" },
        { name: "until", type: "date" },
        { name: "extras", type: "list", options: ["Desk", "Screen", "Phone"] },
        { name: "site", type: "string", options: ["Osaka", "Kobe"] },
        { name: "serial", type: "integer" },
      ];
      const variables = form.map(({ name, type }) => ({ name, type }));
      await server.deploy({ id: "kit", variables, body: { id: "equip", kind: "task", assignee: "admin", priority: "80", due: "PT1S", form } });
      await server.call("start", { process: "kit", businessKey: "K", variables: { from: "2030-01-31T00:00:30Z", extras: ["Desk"] } });
      const page = await enter("admin");
      await ui.openTask(page, "Priority 80");
      assert.equal(await ui.field(page, "From").inputValue(), "2030-01-31T09:00");
      await ui.field(page, "Until").pressSequentially("02");
      await button(page, "Complete").click();
      await page.getByText("Must be a complete date and time").waitFor();
      await ui.field(page, "Until").fill("2030-02-01T18:00");
      await page.getByLabel("Phone").check();
      await ui.field(page, "Site").selectOption("Kobe");
      await ui.field(page, "Serial").fill("9007199254740993");
      await audit(page, "fields");
      await button(page, "Complete").click();
      await ui.notice(page, "Completed");
      const { K } = await outcomes(server, (it) => it.variables);
      assert.deepEqual([K.from, K.until].map(Date.parse), ["2030-01-31T00:00:30Z", "2030-02-01T09:00:00Z"].map(Date.parse));
      assert.deepEqual([K.extras, K.site], [["Desk", "Phone"], "Kobe"]);
      await ui.go(page, "Submitted");
      await ui.link(page, "Kit").click();
      await page.getByText("9,007,199,254,740,993").waitFor();
    },
    { timezoneId: "Asia/Tokyo" },
  ));

test("deploying shows the changes, and two people cannot overwrite a shared draft unnoticed", () =>
  withConsole(async ({ server, enter }) => {
    await server.deploy("expense");
    await server.addUser("eve", [], ["deployer"]);
    const [admin, eve] = [await enter("admin", "#/deploy/drafts"), await enter("eve", "#/deploy/drafts")];
    const edit = async (page, name) => {
      await designer.rename(page, "Task: Submit claim", name);
      await button(page, "Deploy").click();
      await ui.link(page, "Shared drafts").click();
    };
    await button(admin, "Save on the server").click();
    await button(eve, "Open").click();
    await edit(eve, "By Eve");
    await ui.link(admin, "Designer").click();
    await edit(admin, "By Admin");

    // Eve's page has not heard of the other save when she presses the button.
    await button(eve, "Save on the server").waitFor();
    const held = [];
    await eve.route("**/engine/drafts*", (route) => held.push(route));
    await button(admin, "Save on the server").click();
    await admin.getByText("the same as revision 2").waitFor();
    await button(eve, "Save on the server").click();
    await ui.notice(eve, "This has changed since you saw it.");
    await eve.unrouteAll({ behavior: "ignoreErrors" });
    await Promise.allSettled(held.map((route) => route.continue()));
    await eve.getByText("admin has saved revision 2, and your draft does not build on it.").waitFor();
    await eve.getByText("1 difference").waitFor();
    await audit(eve, "conflict");
    await button(eve, "Replace with mine").click();
    await button(eve, "Replace").click();
    await button(admin, "Open theirs").click();
    await designer.shape(admin, "Task: By Eve").waitFor();

    await button(admin, "Deploy").click();
    await admin.getByText("1 difference").waitFor();
    assert.deepEqual(await admin.locator(".differences :is(del, ins)").allInnerTexts(), ["Submit claim", "By Eve"]);
    await audit(admin, "deploy");
    await button(admin, "Deploy version 2").click();
    await admin.getByText("The draft is deployed.").waitFor();
    assert.equal((await server.call("getDefinition", { process: "expense" })).version, 2);
  }));
