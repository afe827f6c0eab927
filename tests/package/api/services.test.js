import assert from "node:assert/strict";
import test from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { MemoryLevel } from "memory-level";
import { START, gate, open, processOf, refused, tabane } from "./package.js";

const { BusinessFault, PermanentFailure, TemporaryFailure, VirtualClock, eachMember, step } = tabane;

const onFault = [{ id: "declined", fault: "declined", variable: "fault", body: step.assign("note", { set: [{ to: "caught", value: "fault" }] }) }];
const paying = (more) => processOf("pay", step.invoke("charge", { topic: "charge", ...more }));
const computing = (more) => processOf("compute", step.function("rate", { function: "rate", ...more }));

test("a service gets its input and job, and may call the engine", async (t) => {
  let seen;
  const charge = async (input, { job, members, signal }) => {
    seen = [input, job.attempt, job.businessKey, job.activity, members, signal.aborted];
    return { state: (await engine.getInstance(job.instance)).state };
  };
  const { engine } = await open(t, paying({ input: { sum: "amount" } }), { services: { charge } });
  const { variables } = await engine.run("pay", { amount: 5 }, { businessKey: "order-1" });
  assert.deepEqual([seen, variables], [[{ sum: 5 }, 1, "order-1", "charge", [], false], { amount: 5, state: "Executing" }]);
});

test("failures are retried with one idempotency key, and then become an incident", async (t) => {
  const calls = [];
  const errors = [new TemporaryFailure("busy", { retryAfter: "PT1M" }), "\uD800", Object.create(null)];
  const charge = (_, { idempotencyKey }) => {
    calls.push([idempotencyKey, (clock.now() - new Date(START)) / 1000]);
    if (errors.length > 0) throw errors.shift();
  };
  const { engine, clock, heard } = await open(t, paying(), { services: { charge } });
  const instance = await engine.start("pay");
  await clock.advance("PT1H");
  assert.deepEqual(calls, [0, 60, 80].map((second) => [calls[0][0], second]));
  assert.deepEqual([heard.serviceFailed.length, heard.incident.length], [3, 1]);
  await engine.retryIncident((await engine.incidents()).items[0].id);
  assert.equal((await engine.ended(instance)).state, "Completed");
});

test("a permanent failure or an unusable answer is an incident at once", async (t) => {
  const cases = [
    [() => Promise.reject(new PermanentFailure("no such account")), /no such account/],
    [() => ({ total: NaN }), /answer was refused: result\.total: NaN/],
    [() => Promise.reject(new BusinessFault("declined", { data: new Map() })), /fault\.data: .*Map/],
    [() => Promise.reject(new TemporaryFailure("busy", { retryAfter: "soon" })), /retryAfter/],
    [() => eachMember([1, 2]), /one result for each/],
    [() => new Proxy({}, { ownKeys: () => assert.fail("hidden") }), /hidden/],
  ];
  for (const [charge, message] of cases) {
    const { engine, heard } = await open(t, paying(), { services: { charge } });
    await engine.start("pay");
    await engine.idle();
    assert.match(heard.incident[0].message, message);
  }
});

test("services and functions raise business faults", async (t) => {
  const decline = () => {
    throw new BusinessFault("declined", { message: "no funds", data: { missing: 3 } });
  };
  const { engine } = await open(t, [paying({ onFault }), computing({ onFault })], { services: { charge: decline }, functions: { rate: decline } });
  for (const process of ["pay", "compute"]) {
    assert.deepEqual((await engine.run(process)).variables.caught, { name: "declined", message: "no funds", data: { missing: 3 } });
  }
});

test("a service that never returns times out, and its late answer is dropped", async (t) => {
  const [late, signals] = [gate(), []];
  const charge = (_, { signal, job }) => (signals.push(signal), job.attempt === 1 ? late : second);
  const second = gate();
  const clock = new VirtualClock(START, { patience: 10 });
  const { engine } = await open(t, paying({ timeout: "PT1M" }), { services: { charge }, clock });
  const instance = await engine.start("pay");
  await clock.advance("PT80S");
  assert.deepEqual(signals.map((signal) => signal.aborted), [true, false]);
  late.open({ by: "first" });
  await sleep(5);
  second.open({ by: "second" });
  assert.equal((await engine.ended(instance)).variables.by, "second");
});

test("terminating an instance aborts its service", async (t) => {
  const called = gate();
  const { engine } = await open(t, paying(), { services: { charge: (_, context) => (called.open(context), gate()) } });
  const { id } = await engine.start("pay");
  const context = await called;
  await engine.terminate(id);
  await engine.idle();
  assert.equal(context.signal.reason.name, "AbortError");
});

test("a batch is one call, with a result for each member", async (t) => {
  const calls = [];
  const charge = (inputs, { members, job }) => {
    calls.push([job.batchKey, inputs, members.map((member) => member.businessKey)]);
    return eachMember(inputs.map((amount) => ({ doubled: 2 * amount })));
  };
  const { engine } = await open(t, paying({ input: "amount", batch: { key: "'bank'", max: 5 } }), { services: { charge } });
  const ends = await Promise.all([1, 2, 3].map((amount) => engine.run("pay", { amount }, { businessKey: `k${amount}` })));
  assert.deepEqual(calls, [["bank", [1, 2, 3], ["k1", "k2", "k3"]]]);
  assert.deepEqual(ends.map(({ variables }) => variables.doubled), [2, 4, 6]);
});

test("no more services run at a time than `concurrency`", async (t) => {
  let [running, most] = [0, 0];
  const charge = async () => {
    most = Math.max(most, ++running);
    await sleep(1);
    running--;
  };
  const { engine } = await open(t, paying(), { services: { charge }, concurrency: 3 });
  await Promise.all(Array.from({ length: 20 }, () => engine.run("pay")));
  assert.equal(most, 3);
});

test("services that never wait leave room for timers", async (t) => {
  const forever = processOf("forever", step.while("again", { condition: "true", body: step.invoke("charge", { topic: "charge" }) }));
  const { engine } = await open(t, forever, { services: { charge: async () => {} } });
  const { id } = await engine.start("forever");
  await sleep(5);
  assert.equal((await engine.terminate(id)).state, "Terminated");
});

test("a function that misbehaves fails its step, and the engine goes on", async (t) => {
  let behaviour;
  const { engine } = await open(t, computing(), { functions: { rate: (input) => behaviour(input) } });
  const other = (await open(t, [])).engine;
  const overflow = () => overflow() + 1;
  const cases = [
    [() => assert.fail("no rate today"), /no rate today/],
    [async () => assert.fail("later"), /returned a promise/],
    [() => void engine.start("compute"), /cannot call the engine/],
    [() => void other.tasks(), /cannot call the engine/],
    [() => void engine.close(), /cannot call the engine/],
    [() => ({ rate: [NaN] }), /result\.rate\[0\]: NaN/],
    [overflow, /call stack/],
  ];
  for (const [misbehave, message] of cases) {
    behaviour = misbehave;
    await refused(engine.start("compute"), "step-failed", message);
    behaviour = ({ amount }) => ({ rate: amount + 1n });
    assert.equal((await engine.start("compute", { amount: 2n ** 60n })).variables.rate, 2n ** 60n + 1n);
  }
  assert.equal((await engine.instances()).items.length, cases.length);
});

const branches = (to) =>
  processOf("wide", step.forEach("all", { from: "1", to, parallel: true, item: "n", body: step.invoke("one", { topic: "one", input: "n" }) }));

async function expectSharedCommits(t, store) {
  let bad;
  const { engine, heard } = await open(t, branches("300"), { store, services: { one: async (n) => (n === bad ? { n: NaN } : undefined) } });
  const { id, state } = await engine.run("wide");
  const commits = new Set();
  for (let page; page?.hasMore !== false; page.entries.forEach(({ commit }) => commits.add(commit))) {
    page = await engine.getHistory(id, { after: page?.end, limit: 1000 });
  }
  assert.ok(state === "Completed" && commits.size < 10, `${state} in ${commits.size} commits`);

  bad = 200;
  await engine.start("wide");
  await engine.idle();
  const { items } = await engine.jobs();
  assert.deepEqual([items.length, heard.incident.length, (await engine.getJob(items[0].id)).input], [1, 1, bad]);
}

test("results that are ready together share commits, and a bad one stops only its own job", async (t) => {
  await t.test("in memory", (t) => expectSharedCommits(t, tabane.memoryStore()));
  await t.test("as bytes", (t) => expectSharedCommits(t, tabane.levelStore(new MemoryLevel())));
});

test("a result that is ready together with the one that cancels its job is dropped", async (t) => {
  const racing = processOf("race", step.flow("both", [
    step.sequence("first", [step.invoke("quick", { topic: "one" }), step.exit("leave")]),
    step.invoke("slow", { topic: "one" }),
  ]));
  const { engine, heard } = await open(t, racing, { services: { one: async (_, { job }) => ({ [job.activity]: true }) } });
  const { state, variables } = await engine.run("race");
  await engine.idle();
  assert.deepEqual([state, variables, heard.serviceFailed], ["Terminated", { quick: true }, []]);
});
