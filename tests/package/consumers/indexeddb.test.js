import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { dirname } from "node:path";
import test from "node:test";
import { withChromium, withServer } from "../../browser/chromium.js";
import { consumer } from "./consumer.js";
import { DONE_ONCE, tally } from "./projects/common/order.js";

const ORDERS_EACH = 10;
const KILLS = Number(process.env.FAULTS ?? 2);

const project = consumer("indexeddb");

/** Opens an engine in a page or a worker. `call` reaches the functions of peer.js, and `engine` the engine's methods. */
async function peerIn(scope, script, service) {
  const module = await scope.evaluateHandle((script) => import(script), script);
  const call = (name, ...args) => module.evaluate((peer, [name, args]) => peer[name](...args), [name, args]);
  await call("open", service);
  return {
    scope,
    call,
    engine: (name, ...args) => module.evaluate(({ engine }, [name, args]) => engine[name](...args), [name, args]),
    read: (name) => module.evaluate((peer, name) => peer[name], name),
  };
}

function scenario(name, use) {
  test(name, { timeout: 120_000 + KILLS * 20_000 }, ({ signal }) =>
    withServer(dirname(project), (url) =>
      withChromium(({ open, restart }) => {
        const [home, script] = [`${url}indexeddb/`, `${url}indexeddb/peer.js`];
        const tab = async (service) => peerIn(await open(home), script, service);
        const worker = async (service) => {
          const page = await open(home);
          const start = () => void (globalThis.worker = new Worker("peer.js", { type: "module" }));
          const [started] = await Promise.all([page.waitForEvent("worker"), page.evaluate(start)]);
          return peerIn(started, script, service);
        };
        // The browser has to close when the test runs out of time, too.
        const timedOut = new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
        return Promise.race([use({ tab, worker, restart }), timedOut]);
      }),
    ),
  );
}

async function expectDoneOnce(peer, id) {
  assert.equal(await peer.call("review", await peer.call("taskOf", id), "test"), "done");
  assert.deepEqual(tally(await peer.engine("ended", id)), DONE_ONCE);
}

scenario("a task, a timer and a job go on after the browser restarts", async ({ tab, restart }) => {
  const before = await tab("none");
  const charged = async (pause) => {
    const { id } = await before.engine("start", "order", { pause });
    const { items: [job] } = await before.engine("jobs", { instance: id });
    await before.engine("completeJob", job.id);
    return id;
  };
  const atTask = await charged("PT0S");
  const task = await before.call("taskOf", atTask);
  const atJob = await before.engine("start", "order");
  const atTimer = await charged("PT5S");

  await restart();
  const after = await tab("works");
  assert.equal(await after.call("review", task, "test"), "done");
  assert.deepEqual(tally(await after.engine("getInstance", atTask)), DONE_ONCE);
  for (const id of [atJob.id, atTimer]) await expectDoneOnce(after, id);
  assert.deepEqual((await after.read("charges")).map(({ instance }) => instance), [atJob.id]);
});

scenario("two tabs and a worker race for jobs, timers and tasks, and each takes effect once", async ({ tab, worker }) => {
  const [clerk, ...peers] = await Promise.all([tab("none"), tab("works"), tab("works"), worker("works")]);
  // The clerk has no service, so the others race for its jobs.
  const starts = [clerk, ...peers].flatMap((peer) => Array.from({ length: ORDERS_EACH }, () => peer.engine("start", "order")));
  const ids = (await Promise.all(starts)).map(({ id }) => id);
  assert.equal(new Set(ids).size, starts.length);

  const race = async (id) => {
    const reviewByAll = (task) => Promise.all(peers.map((peer, number) => peer.call("review", task, number)));
    const [instance, outcomes] = await Promise.all([clerk.engine("ended", id), clerk.call("taskOf", id).then(reviewByAll)]);
    assert.deepEqual(outcomes.toSorted(), ["done", "not-found", "not-found"]);
    assert.deepEqual(tally(instance), DONE_ONCE);
    assert.equal(instance.variables.reviewer, outcomes.indexOf("done"));
  };
  await Promise.all(ids.map(race));

  const charges = (await Promise.all(peers.map((peer) => peer.read("charges")))).flat();
  assert.deepEqual(charges.map(({ instance }) => instance).sort(), ids.toSorted());
  assert.equal((await clerk.engine("definitions")).items.length, 1, "all four deployed the same file at once");
});

scenario("a closed tab's job is taken over, with the same idempotency key", async ({ tab }) => {
  const doomed = await tab("stalls");
  const { id } = await doomed.engine("start", "order");
  await doomed.read("charging");
  const attempts = await doomed.read("charges");
  const heir = await tab("works");
  assert.deepEqual(await heir.read("charges"), []);

  await doomed.scope.close();
  await expectDoneOnce(heir, id);
  assert.deepEqual(await heir.read("charges"), attempts);
});

/** The ids of the browser's own processes. */
async function processesOf(page) {
  const session = await page.context().browser().newBrowserCDPSession();
  return (await session.send("SystemInfo.getProcessInfo")).processInfo.map(({ id }) => id);
}

scenario("a browser that is killed while it writes loses nothing that it has acknowledged", async ({ tab, restart }) => {
  /** By instance, the counts that it must have reached. */
  const acknowledged = new Map();
  for (let kill = 0; kill < KILLS; kill++) {
    const peer = await tab("none");
    const [processes, lastAnswer] = [await processesOf(peer.scope), 20 + ((kill * 7) % 23)];
    let answers = 0;
    const note = (id, counts) => {
      acknowledged.set(id, counts);
      if (++answers !== lastAnswer) return;
      // A helper process may have ended with the first.
      for (const id of processes) spawnSync("kill", ["-9", `${id}`]);
    };
    const work = async () => {
      for (;;) {
        const { id } = await peer.engine("start", "order", { pause: "PT0S" });
        note(id, {});
        await peer.engine("completeJob", (await peer.engine("jobs", { instance: id })).items[0].id);
        note(id, { charges: 1 });
        await peer.engine("completeTask", await peer.call("taskOf", id), { by: "test" });
        note(id, DONE_ONCE);
      }
    };
    const [{ reason }] = await Promise.allSettled(Array.from({ length: 6 }, work));
    assert.ok(answers >= lastAnswer, reason);
    await restart();
  }

  const peer = await tab("none");
  for (const [id, counts] of acknowledged) {
    const found = tally(await peer.engine("getInstance", id));
    assert.deepEqual({ ...found, ...counts }, found, id);
  }
  const { items: unfinished } = await peer.engine("instances", { ended: false, limit: 1000 });
  assert.ok(unfinished.length > 0);
  for (const { id } of unfinished) {
    for (const job of (await peer.engine("jobs", { instance: id })).items) await peer.engine("completeJob", job.id);
    await expectDoneOnce(peer, id);
  }
});
