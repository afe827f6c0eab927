// Capacity simulation against SimPy, on the same queues. Times are CPU time, the best of several runs.

import assert from "node:assert/strict";
import { existsSync, readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { SITE } from "../../browser/harness.js";
import { TARGET, execute } from "../commands.js";
import { noteCost } from "../results.js";

const SIMPY = "simpy==4.1.2";
const RUNS = 3;
const TARGET_RATIO = 5;
/** Each desk is an M/M/3 queue. Times are seconds. */
const QUEUE = { cases: 100_000, clerks: 3, gap: 120, service: 300 };
/** By Erlang's C formula. Burke's theorem makes it so for every desk in a row. */
const THEORY = { wait: 421.3, utilisation: 2.5 / 3 };

/** @typedef {{ wait: number, utilisation: number }} Figures */
/** @typedef {(desks: number) => [Figures, number] | Promise<[Figures, number]>} Runner */

/** @type {(desks: number) => [string, string]} The definition and the load. */
function files(desks) {
  const ids = Array.from({ length: desks }, (_, desk) => `desk${desk}`);
  const forEachDesk = (/** @type {unknown} */ value) => Object.fromEntries(ids.map((id) => [id, value]));
  const steps = ids.map((id) => ({ id, kind: "task", candidateGroups: [id] }));
  const load = {
    cases: QUEUE.cases,
    warmUp: 0,
    arrivals: { exponential: `PT${QUEUE.gap}S` },
    pools: forEachDesk(QUEUE.clerks),
    durations: forEachDesk({ exponential: `PT${QUEUE.service}S` }),
  };
  return [JSON.stringify({ id: "desks", body: { id: "row", kind: "sequence", steps } }), JSON.stringify(load)];
}

/** @type {(report: { cases: object, pools: object }) => Figures} */
function figuresOf({ cases, pools }) {
  assert.equal(cases.completed, QUEUE.cases);
  return { wait: cases.waiting.mean / Object.keys(pools).length, utilisation: pools.desk0.utilisation };
}

/** @returns {Promise<Record<"simpy" | "native" | "wasm", Runner>>} */
async function runners() {
  const python = join(TARGET, "bench", SIMPY);
  execute("cargo", "build", "--quiet", "--locked", "--release", "-p", "tabane-capacity-bench");
  if (!existsSync(python)) execute("python3", "-m", "pip", "install", "--quiet", "--target", python, SIMPY);
  // The designer's own files, as its worker runs them.
  const build = join(SITE, readdirSync(SITE).find((name) => name.startsWith("build-")));
  globalThis.tabaneParts = Object.fromEntries(readdirSync(build).map((name) => [name, new Blob([readFileSync(join(build, name))])]));
  const { initSync, simulate } = await import(pathToFileURL(join(build, "designer.js")).href);
  initSync({ module: readFileSync(join(build, "designer_bg.wasm")) });
  return {
    simpy(desks) {
      const settings = JSON.stringify({ ...QUEUE, desks });
      const [figures, seconds] = execute("env", `PYTHONPATH=${python}`, "python3", "tests/bench/capacity/desks.py", settings).split("\n");
      return [JSON.parse(figures), Number(seconds)];
    },
    native(desks) {
      const [report, seconds] = execute(join(TARGET, "release/capacity-bench"), ...files(desks)).split("\n");
      return [figuresOf(JSON.parse(report)), Number(seconds)];
    },
    async wasm(desks) {
      const start = process.cpuUsage();
      const answer = await simulate(...files(desks), undefined, () => {});
      const { user, system } = process.cpuUsage(start);
      return [figuresOf(JSON.parse(answer).Ok), (user + system) / 1e6];
    },
  };
}

/** @type {(runner: Runner, desks: number) => Promise<number>} Microseconds for one case. */
async function measure(runner, desks) {
  const times = [];
  while (times.length < RUNS) {
    const [{ wait, utilisation }, seconds] = await runner(desks);
    assert.ok(Math.abs(wait / THEORY.wait - 1) < 0.15 && Math.abs(utilisation / THEORY.utilisation - 1) < 0.02, `${wait} s, ${utilisation}`);
    times.push(seconds);
  }
  return (Math.min(...times) * 1e6) / QUEUE.cases;
}

/** @returns {Promise<import("../run.js").Table[]>} */
export default async function capacity() {
  const { simpy, native, wasm } = await runners();
  /** @type {(name: string, desks: number) => Promise<string[]>} */
  const row = async (name, desks) => {
    const peer = await measure(simpy, desks);
    const ours = [await measure(native, desks), await measure(wasm, desks)];
    const cell = (/** @type {number} */ time) => `${time.toFixed(2)}, ${(peer / time).toFixed(1)}x`;
    ["native", "wasm"].forEach((build, index) => noteCost(`capacity: ${name}, ${build}, µs, to SimPy`, ours[index], peer, TARGET_RATIO));
    return [name, peer.toFixed(1), ...ours.map(cell)];
  };
  return [
    {
      title: "Capacity simulation: µs for one case",
      columns: ["Model", "SimPy", "Native", "Wasm"],
      rows: [await row("One M/M/3 queue", 1), await row("Five in a row", 5)],
    },
  ];
}
