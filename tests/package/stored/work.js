// What one version leaves in a store, and how every later one must finish it.

import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { AGES, BPEL, BPMN, DEFINITIONS } from "./processes.js";

const VALUES = { text: "束ね", large: "x".repeat(5_000), whole: 2 ** 53 - 1, part: 0.1, nested: [{ is: null }, true] };
const ORDER = '<order xmlns="urn:example:orders"><id>9</id><line><item>tea</item><count>1</count></line></order>';
const PAYMENT = '<payment xmlns="urn:example:orders"><order>9</order><amount>4.5</amount></payment>';

const all = async (page) => (await page).items;

async function only(page) {
  const items = await all(page);
  assert.equal(items.length, 1, JSON.stringify(items));
  return items[0];
}

async function completeAll(api, activity) {
  const tasks = await all(api.tasks({ activity }));
  for (const task of tasks) await api.completeTask(task.id, {}, { revision: task.batch?.revision ?? null });
  return tasks.length;
}

export async function leave(api) {
  for (const files of [DEFINITIONS, BPMN, BPEL]) await api.deploy(files);
  await api.saveGroup("staff");
  await api.saveUser("kim", { roles: ["user"] });
  await api.addMember("staff", "kim");
  await api.saveDraft({ name: "unfinished", content: "{" });
  await api.createTask("By itself", { assignee: "kim" });

  const { id } = await api.start("everything", { ...VALUES, isOpen: false }, { businessKey: "first", idempotencyKey: "once" });
  const [claimed, delegated] = await Promise.all(["claimed", "delegated"].map((activity) => only(api.tasks({ activity }))));
  await api.claimTask(claimed.id, { user: "kim" });
  await api.addComment(claimed.id, "Looks right");
  await api.delegateTask(delegated.id, "lee");
  const lease = async (topic) => (await api.acquireJobs(topic, { worker: "w", lease: AGES }))[0].job.id;
  await lease("leased");
  await api.failJob(await lease("pausing"), "busy", { worker: "w" });
  await api.failJob(await lease("broken"), "down", { worker: "w", permanent: true });
  for (const name of ["early", "ask"]) await api.send(name, {}, { instance: id, timeToLive: AGES });
  for (const member of (await all(api.tasks({ activity: "member" }))).slice(0, 2)) await api.completeTask(member.id);

  for (const process of ["held", "held", "merged", "merged", "merged", "paused"]) await api.start(process);
  await api.suspend((await api.start("paused")).id);
  await api.completeJob(await lease("paused"), {}, { worker: "w" });

  await api.start("review");
  await completeAll(api, "read");
  await api.send("customer.place", { body: ORDER }, { timeToLive: AGES });
}

export async function finish(api) {
  assert.deepEqual((await api.getUser("kim")).groups, ["staff"]);
  assert.equal((await api.getDraft((await only(api.drafts())).id)).content, "{");
  await api.completeTask((await only(api.tasks({ text: "itself" }))).id);
  await finishEverything(api);
  await finishBatches(api);

  const done = [];
  for (const activity of ["read", "read", "read", "sign"]) done.push(await completeAll(api, activity));
  assert.deepEqual(done, [1, 1, 0, 1]);
  await api.send("customer.pay", { body: PAYMENT });
  assert.match((await only(api.instances({ process: "sale" }))).variables.status.status, />tea for 4.5</);

  assert.equal((await api.getDefinition("timed")).version, 1);
  const instances = await all(api.instances());
  assert.deepEqual(instances.map(({ state }) => state), Array(13).fill("Completed"));
}

async function finishEverything(api) {
  const { id } = await only(api.instances({ process: "everything", businessKey: "first" }));
  const claimed = await api.getTask((await only(api.tasks({ activity: "claimed", assignee: "kim" }))).id);
  assert.equal(claimed.comments[0].text, "Looks right");
  await api.resolveTask((await only(api.tasks({ activity: "delegated", assignee: "lee" }))).id);

  for (const topic of ["leased", "pausing", "broken"]) assert.deepEqual(await api.acquireJobs(topic, { worker: "other" }), []);
  await api.retryIncident((await only(api.incidents())).id);
  for (const job of await all(api.jobs({ instance: id }))) await api.completeJob(job.id);
  for (const activity of ["timer", "yearly"]) await api.fireTimer((await only(api.waits({ activity }))).id);
  await api.signal("bell");
  while ((await all(api.waits({ activity: "listening" }))).length > 0) await setTimeout(10);
  await api.setVariables(id, { isOpen: true });
  await api.send("paid", { id: 7 });

  assert.equal(await completeAll(api, "member"), 18);
  const tasks = ["claimed", "delegated", "beforeMessage", "thinking", "called", "source", "hotelUndone", "escalating"];
  for (const activity of tasks) await completeAll(api, activity);

  const { variables: { log, numbers, ...values } } = await api.ended(id);
  const others = ["ready", "leased", "pausing", "broken", "woken", "listening", "opened", "correlated", "kept", "target", "flightUndone", "reminded"];
  assert.deepEqual(log.trim().split(" ").sort(), [...tasks, ...others].sort());
  assert.deepEqual(numbers, Array.from({ length: 20 }, (_, index) => index + 1));
  assert.deepEqual(values, { ...VALUES, isOpen: true });
  const { entries } = await api.getHistory(id, { limit: 1_000 });
  assert.equal(entries.filter((it) => it.type === "activity" && it.activity === "member" && it.state === "Completed").length, 20);
}

async function finishBatches(api) {
  const logs = async (process) => (await all(api.instances({ process }))).map(({ variables }) => variables.log);
  assert.equal(await completeAll(api, "held"), 0);
  await api.start("held");
  await completeAll(api, "held");
  assert.deepEqual(await logs("held"), Array(3).fill("held "));

  const batch = await api.getTask((await only(api.tasks({ activity: "merged" }))).id);
  await api.takeOut(batch.id, batch.members[2].id);
  assert.deepEqual([await completeAll(api, "merged"), await completeAll(api, "carried")], [2, 2]);

  await api.resume((await only(api.instances({ suspended: true }))).id);
  assert.deepEqual(await logs("paused"), Array(2).fill("paused "));
}
