// The kernel alone, natively and in wasm. Times are CPU time, the best of several runs.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { TARGET, execute } from "../commands.js";
import { noteRate } from "../results.js";

const RUNS = 5;
const ACTIVITIES_PER_RUN = 1_000_000;
const TASK_RESULT = JSON.stringify({ approved: true });

/**
 * A workload, with the activities and answered waits of one instance, and the variables that it must end with.
 * @typedef {{ name: string, variables?: object, activities: number, answers: number, ends?: object }} Load
 * @typedef {(definition: string, variables: string, instances: number, withEvents: boolean) => [string, number]} Runner
 */

/** @type {(times: number) => Load} */
const loop = (times) => ({ name: "loop", variables: { times }, activities: times + 2, answers: 0, ends: { counter: times } });
/** @type {(width: number) => Load} */
const wide = (width) => ({ name: "wide", variables: { width }, activities: width + 2, answers: width });

/** @type {Load[]} */
const LOADS = [
  { name: "straight", activities: 12, answers: 10 },
  { name: "straight-sync", activities: 12, answers: 0 },
  {
    name: "approval",
    variables: { amount: 120, requester: "kim", department: "sales", purpose: "travel", urgent: false },
    activities: 9,
    answers: 4,
    ends: { approved: true },
  },
  loop(10_000),
  wide(1000),
];

/** @returns {string} The folder of the wasm bindings. */
function build() {
  const cargo = ["build", "--quiet", "--locked", "--release", "-p", "tabane-kernel-bench"];
  const bindings = join(TARGET, "bench/kernel");
  execute("cargo", ...cargo, "--bins");
  execute("cargo", ...cargo, "--lib", "--target", "wasm32-unknown-unknown");
  const module = join(TARGET, "wasm32-unknown-unknown/release/tabane_kernel_bench.wasm");
  execute("wasm-bindgen", "--target", "web", "--out-dir", bindings, module);
  return bindings;
}

/** @returns {Promise<{ native: Runner, wasm: Runner }>} */
async function runners() {
  const bindings = build();
  const { initSync, Workload } = await import(pathToFileURL(join(bindings, "tabane_kernel_bench.js")).href);
  initSync({ module: readFileSync(join(bindings, "tabane_kernel_bench_bg.wasm")) });
  return {
    native(definition, variables, instances, withEvents) {
      const program = join(TARGET, "release/kernel-bench");
      const [report, seconds] = execute(program, definition, variables, TASK_RESULT, `${instances}`, `${withEvents}`).split("\n");
      return [report, Number(seconds)];
    },
    wasm(definition, variables, instances, withEvents) {
      const workload = new Workload(definition, variables, TASK_RESULT);
      const start = process.cpuUsage();
      const report = workload.run(instances, withEvents);
      const { user, system } = process.cpuUsage(start);
      workload.free();
      return [report, (user + system) / 1e6];
    },
  };
}

/** @type {(runner: Runner, load: Load, withEvents: boolean) => { perSecond: number, slots: number }} */
function measure(runner, load, withEvents) {
  const definition = readFileSync(new URL(`../workloads/${load.name}.tabane.json`, import.meta.url), "utf8");
  const instances = Math.ceil(ACTIVITIES_PER_RUN / load.activities);
  let best = { perSecond: 0, slots: 0 };
  for (let run = 0; run < RUNS; run++) {
    const [text, seconds] = runner(definition, JSON.stringify(load.variables ?? {}), instances, withEvents);
    const { activities, answers, events, slots, variables } = JSON.parse(text);
    assert.deepEqual([activities, answers], [load.activities * instances, load.answers * instances]);
    assert.deepEqual(variables, { ...variables, ...load.variables, ...load.ends });
    assert.equal(events > activities, withEvents);
    best = { perSecond: Math.max(best.perSecond, activities / seconds), slots };
  }
  return best;
}

/** @returns {Promise<import("../run.js").Table[]>} */
export default async function kernel() {
  const builds = await runners();
  /** @type {(name: "native" | "wasm", target: number, load: Load) => string[]} */
  const speeds = (name, target, load) => {
    const millions = [false, true].map((withEvents) => measure(builds[name], load, withEvents).perSecond / 1e6);
    noteRate(`kernel: ${load.name}, ${name}, million activities a second, to its target`, millions[0], target, 1);
    return millions.map((figure) => figure.toFixed(1));
  };
  /** @type {(load: Load) => string[]} */
  const growth = (load) => {
    const results = [builds.native, builds.wasm].map((runner) => measure(runner, load, false));
    const size = (load.activities - 2).toLocaleString("en");
    return [load.name, size, results[0].slots.toLocaleString("en"), ...results.map(({ perSecond }) => (1e9 / perSecond).toFixed(0))];
  };
  return [
    {
      title: "Kernel: million activities a second",
      columns: ["Workload", "Native", "Native, events on", "Wasm", "Wasm, events on"],
      rows: LOADS.map((load) => [load.name, ...speeds("native", 5, load), ...speeds("wasm", 2, load)]),
    },
    {
      title: "Kernel: growth",
      columns: ["Workload", "Size", "Live slots", "Native, ns each", "Wasm, ns each"],
      rows: [loop(10_000), loop(1_000_000), wide(1000), wide(10_000), wide(100_000)].map(growth),
    },
  ];
}
