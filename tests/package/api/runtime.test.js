// Each method reaches its operation, on both kinds of store. The engine's own tests cover what the operations do.

import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { MemoryLevel } from "memory-level";
import { open, processOf, refused, tabane } from "./package.js";

const { levelStore, memoryStore, step } = tabane;

const review = (more, id = "review") => step.task(id, { candidateGroups: ["managers"], ...more });
const approve = processOf("approve", review({ form: [{ name: "approved", type: "boolean", required: true }] }));
const only = async (page) => {
  const { items } = await page;
  assert.equal(items.length, 1);
  return items[0];
};
const text = (bytes) => new TextDecoder().decode(bytes);

for (const [name, store] of [["memory", memoryStore], ["level", () => levelStore(new MemoryLevel())]]) {
  const start = (t, definitions) => open(t, definitions, { store: store() });

  describe(name, () => {
    it("deploys objects, text, bytes and sets of files", async (t) => {
      const { engine } = await start(t, []);
      const source = JSON.stringify(approve);
      const first = await engine.deploy(approve);
      for (const same of [source, Buffer.from(source)]) assert.equal((await engine.deploy(same)).id, first.id);
      const second = await engine.deploy([{ ...approve, name: "Two" }, { name: "logo.png", content: Uint8Array.of(0, 255) }], { name: "set" });
      assert.deepEqual(await engine.getResource(second.id, "logo.png"), Uint8Array.of(0, 255));
      assert.equal(text(await engine.getSource(first.definitions[0].id)), source);
      assert.equal((await engine.getLabels(second.definitions[0].id)).name, "Two");
      assert.equal((await only(engine.deployments({ name: "set" }))).id, (await engine.getDeployment(second.id)).id);
      await engine.suspendDefinition("approve");
      await refused(engine.start("approve"), "suspended");
      await engine.resumeDefinition("approve");
      await engine.deleteDeployment(second.id);
      assert.equal((await engine.getDefinition("approve")).id, (await only(engine.definitions({ suspended: false }))).id);

      const { diagnostics } = await refused(engine.deploy('{ "id": "a",\n "body": { "id": "b", "kind": "tsak" } }'), "invalid-definition", /tsak/);
      assert.equal(diagnostics[0].position.line, 2);
      await refused(engine.deploy({ ...approve, note: NaN }), "invalid-input", /^definition\.note: NaN/);
      await refused(engine.deploy(), "invalid-input", /takes a definition/);
    });

    it("runs the deepest definition that there can be", async (t) => {
      const nest = (depth) => Array.from({ length: depth }).reduce((body, _, level) => step.scope(`level${level}`, { body }), step.empty("core"));
      const { engine } = await start(t, processOf("deep", nest(127)));
      assert.equal((await engine.run("deep")).state, "Completed");
      await refused(engine.deploy(processOf("deep", nest(400))), "invalid-definition", /nested/);
    });

    it("keeps drafts", async (t) => {
      const { engine } = await start(t, []);
      const { id } = await engine.saveDraft({ name: "idea", content: "{" });
      assert.deepEqual([(await only(engine.drafts())).id, (await engine.getDraft(id)).content], [id, "{"]);
      await engine.deleteDraft(id);
      await refused(engine.getDraft(id), "not-found");
    });

    it("operates, migrates and pages instances", async (t) => {
      const { engine } = await start(t, approve);
      const ids = [];
      for (const amount of [1, 2, 3]) ids.push((await engine.start("approve", { amount })).id);
      const page = await engine.instances({ limit: 2, descending: true });
      const rest = await engine.instances({ descending: true, after: page.next });
      assert.deepEqual([...page.items, ...rest.items].map(({ id }) => id), ids.toReversed());
      await engine.setVariables(ids[0], { amount: 9 });
      assert.equal((await only(engine.instances({ variables: [{ name: "amount", is: "greater", value: 3 }] }))).id, ids[0]);
      assert.deepEqual([(await engine.suspend(ids[0])).suspended, (await engine.resume(ids[0])).suspended], [true, false]);

      await engine.deploy(processOf("approve", review({}, "check")));
      assert.notEqual((await engine.checkMigration(ids)).problems.length, 0);
      await engine.migrate(ids, { renames: { review: "check" } });
      assert.equal((await engine.getActivities(ids[0])).activities.at(-1).activity, "check");
      assert.equal((await engine.terminate(ids[0], { reason: "withdrawn" })).reason, "withdrawn");
      assert.ok((await engine.getHistory(ids[0])).entries.some(({ type, action }) => type === "instance" && action === "migrated"));
      assert.equal((await engine.purge({ endedBefore: new Date("2031-01-01") })).instances, 1);
    });

    it("repeats nothing under one idempotency key", async (t) => {
      const { engine } = await start(t, approve);
      const [first, again] = await Promise.all([1, 2].map(() => engine.start("approve", {}, { idempotencyKey: "a" })));
      assert.deepEqual(again, first);
      const task = await only(engine.tasks());
      for (let time = 0; time < 2; time++) await engine.completeTask(task.id, { approved: true }, { idempotencyKey: "b" });
      await assert.rejects(engine.completeTask(task.id, { approved: true }));
    });

    it("acts for users and tenants", async (t) => {
      const { engine } = await start(t, approve);
      await engine.start("approve");
      await engine.saveUser("kim", { email: "kim@example.com" });
      await engine.saveGroup("managers");
      await engine.addMember("managers", "kim");
      const [kim, lee, acme] = [await engine.asUser("kim"), engine.as({ user: "lee" }), engine.as({ tenant: "acme" })];
      const { id } = await only(kim.tasks());
      for (const outsider of [lee, acme]) assert.deepEqual((await outsider.tasks()).items, []);
      await refused(lee.deploy(approve), "forbidden");
      await refused(engine.as({ usr: "lee" }).tasks(), "invalid-input", /usr/);
      assert.throws(() => engine.as({ tenant: "acme", user: undefined }), { code: "invalid-input" });
      assert.throws(() => lee.as({ tenant: "" }), { code: "forbidden" });
      await refused(lee.asUser("kim"), "forbidden");

      await kim.claimTask(id);
      await kim.delegateTask(id, "lee");
      await lee.addComment(id, "Looks fine");
      assert.equal((await lee.resolveTask(id, { checked: true })).assignee, "kim");
      assert.equal((await kim.releaseTask(id)).state, "open");
      assert.deepEqual((await refused(kim.completeTask(id, {}), "invalid-form")).fields.map(({ field }) => field), ["approved"]);
      assert.equal((await kim.getTask(id)).comments[0].by, "lee");

      assert.equal((await only(engine.users({ group: "managers" }))).email, "kim@example.com");
      await engine.removeMember((await only(engine.groups())).id, "kim");
      assert.deepEqual((await engine.getUser("kim")).groups, []);
      await Promise.all([engine.deleteUser("kim"), engine.deleteGroup("managers")]);
      await Promise.all([refused(engine.asUser("kim"), "not-found"), refused(engine.getGroup("managers"), "not-found")]);
    });

    it("serves the jobs of every tenant", async (t) => {
      const { engine } = await open(t, [], { store: store(), services: { pay: (_, { job }) => ({ tenant: job.tenant }) } });
      const acme = engine.as({ tenant: "acme" });
      await acme.deploy(processOf("pay", step.invoke("pay", { topic: "pay" })));
      assert.equal((await acme.run("pay")).variables.tenant, "acme");
    });

    it("keeps tasks of no process", async (t) => {
      const { engine } = await start(t, []);
      const { id } = await engine.createTask("Call back", { description: "Soon", due: new Date("2030-02-01") });
      const { description, due } = await engine.updateTask(id, { description: null, due: undefined });
      assert.deepEqual([description, due], [null, "2030-02-01T00:00:00Z"]);
      await engine.cancelTask(id);
      assert.equal((await engine.getTask(id)).state, "canceled");
    });

    it("batches tasks", async (t) => {
      const { engine } = await start(t, processOf("sign", review({ batch: { key: "'all'", max: 5 } })));
      const instances = await Promise.all([1, 2, 3].map(() => engine.start("sign")));
      const [{ pieces, members }] = await engine.workInProgress("sign");
      assert.deepEqual([pieces, members], [1, 3]);
      assert.deepEqual(await engine.countWork("sign"), [{ activity: "review", waiting: 3, incidents: 0 }]);
      const stretch = await engine.instances({ examine: 2 });
      assert.deepEqual([stretch.items.length, typeof stretch.next], [2, "string"]);
      const batch = await engine.getTask((await only(engine.tasks())).id);
      const alone = await engine.takeOut(batch.id, batch.members[2].id);
      const { id } = await engine.claimTask(batch.id, { user: "kim" });
      await engine.completeTasks([
        { task: id, result: { n: 0 }, results: { [batch.members[1].id]: { n: 1 } } },
        { task: (await only(engine.tasks({ instance: alone }))).id, result: { n: 2 } },
      ]);
      assert.deepEqual(await Promise.all(instances.map(async (instance) => (await engine.ended(instance)).variables.n)), [0, 1, 2]);
    });

    it("hands out jobs, waits for events, and is repaired", async (t) => {
      const { engine } = await start(t, processOf("all", step.sequence("main", [
        step.invoke("pay", { topic: "pay" }),
        step.wait("pause", { timer: { after: "P1D" } }),
        step.wait("opened", { signal: "open" }),
        step.receive("told", { message: "news" }),
        review(),
        step.empty("last"),
      ])));
      const { id } = await engine.start("all", { sum: 1 });
      const message = await engine.send("news", { told: true }, { instance: id });
      assert.equal((await only(engine.messages())).id, message.id);
      const worker = { worker: "me" };
      const [{ job }] = await engine.acquireJobs("pay", { ...worker, lease: "PT1S" });
      assert.equal((await engine.extendLease(job.id, { ...worker, lease: "PT9S" })).until, "2030-01-01T00:00:09Z");
      await engine.releaseJob(job.id, worker);
      assert.deepEqual((await engine.getJob((await only(engine.jobs({ state: "ready" }))).id)).input, { sum: 1 });
      await engine.failJob(job.id, "broken", { permanent: true });
      await engine.skipActivity((await only(engine.incidents())).id);
      await engine.fireTimer((await only(engine.waits({ kind: "timer" }))).id);
      await engine.signal("open");
      await engine.idle();
      assert.equal((await engine.getMessage(message.id)).state, "delivered");
      const { state, variables } = await engine.moveInstance(id, "last");
      assert.deepEqual([state, variables], ["Completed", { sum: 1, told: true }]);
    });
  });
}

it("work that has waited long in a large memory store is found and finished like any other", async (t) => {
  const { engine } = await open(t, processOf("queue", step.task("review", { candidateGroups: ["staff"] })));
  const started = [];
  for (let n = 0; n < 12_000; n++) started.push(await engine.start("queue", { n, big: 2n ** 60n }, { businessKey: `case ${n}` }));
  for (const n of [0, 5000, 6000, 11_999]) {
    assert.deepEqual((await engine.instances({ variables: [{ name: "n", value: n }] })).items, [started[n]]);
    await engine.setVariables(started[n].id, { seen: true });
    const { items: [task] } = await engine.tasks({ businessKey: `case ${n}` });
    await engine.completeTask(task.id);
    assert.deepEqual((await engine.ended(started[n].id)).variables, { n, big: 2n ** 60n, seen: true });
  }
  await engine.terminate(started[7000].id);
  await engine.purge({ endedBefore: "2100-01-01T00:00:00Z" });
  await refused(engine.getInstance(started[7000].id), "not-found");
  const tasks = [];
  for (let page; page?.next !== null; tasks.push(...page.items)) page = await engine.tasks({ candidateGroup: "staff", limit: 1000, after: page?.next });
  assert.equal(new Set(tasks.map(({ instance }) => instance)).size, started.length - 5);
});
