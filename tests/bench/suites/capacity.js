// Capacity simulation against SimPy, on the same queues. Times are CPU time, the best of several runs.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { TARGET, execute } from "../commands.js";

const SIMPY = "simpy==4.1.2";
const RUNS = 3;
const TARGET_RATIO = 5;
/** Each desk is an M/M/3 queue. Times are seconds. */
const QUEUE = { cases: 100_000, clerks: 3, gap: 120, service: 300 };
/** By Erlang's C formula. Burke's theorem makes it so for every desk in a row. */
const THEORY = { wait: 421.3, utilisation: 2.5 / 3 };

/** @typedef {{ wait: number, utilisation: number }} Figures */
/** @typedef {(desks: number) => [Figures, number]} Runner */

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

/** @type {(report: string) => Figures} */
function figuresOf(report) {
  const { cases, pools } = JSON.parse(report);
  assert.equal(cases.completed, QUEUE.cases);
  return { wait: cases.waiting.mean / Object.keys(pools).length, utilisation: pools.desk0.utilisation };
}

/** @returns {Promise<Record<"simpy" | "native" | "wasm", Runner>>} */
async function runners() {
  const cargo = ["build", "--quiet", "--locked", "-p", "tabane-capacity-bench"];
  const [bindings, python] = [join(TARGET, "bench/capacity"), join(TARGET, "bench", SIMPY)];
  const module = join(bindings, "tabane_capacity_bench_bg.wasm");
  execute("cargo", ...cargo, "--release", "--bins");
  // As the designer is built.
  execute("cargo", ...cargo, "--profile", "wasm", "--lib", "--target", "wasm32-unknown-unknown");
  execute("wasm-bindgen", "--target", "web", "--out-dir", bindings, join(TARGET, "wasm32-unknown-unknown/wasm/tabane_capacity_bench.wasm"));
  execute("wasm-opt", "-Oz", "--enable-bulk-memory", "--enable-nontrapping-float-to-int", "--skip-pass=inlining-optimizing", module, "-o", module);
  if (!existsSync(python)) execute("python3", "-m", "pip", "install", "--quiet", "--target", python, SIMPY);
  const { initSync, simulate } = await import(pathToFileURL(join(bindings, "tabane_capacity_bench.js")).href);
  initSync({ module: readFileSync(module) });
  return {
    simpy(desks) {
      const settings = JSON.stringify({ ...QUEUE, desks });
      const [figures, seconds] = execute("env", `PYTHONPATH=${python}`, "python3", "tests/bench/capacity/desks.py", settings).split("\n");
      return [JSON.parse(figures), Number(seconds)];
    },
    native(desks) {
      const [report, seconds] = execute(join(TARGET, "release/capacity-bench"), ...files(desks)).split("\n");
      return [figuresOf(report), Number(seconds)];
    },
    wasm(desks) {
      const start = process.cpuUsage();
      const report = simulate(...files(desks));
      const { user, system } = process.cpuUsage(start);
      return [figuresOf(report), (user + system) / 1e6];
    },
  };
}

/** @type {(runner: Runner, desks: number) => number} Microseconds for one case. */
function measure(runner, desks) {
  const times = Array.from({ length: RUNS }, () => {
    const [{ wait, utilisation }, seconds] = runner(desks);
    assert.ok(Math.abs(wait / THEORY.wait - 1) < 0.15 && Math.abs(utilisation / THEORY.utilisation - 1) < 0.02, `${wait} s, ${utilisation}`);
    return seconds;
  });
  return (Math.min(...times) * 1e6) / QUEUE.cases;
}

/** @returns {Promise<import("../run.js").Table[]>} */
export default async function capacity() {
  const { simpy, native, wasm } = await runners();
  /** @type {(name: string, desks: number) => string[]} */
  const row = (name, desks) => {
    const peer = measure(simpy, desks);
    const ours = [native, wasm].map((runner) => measure(runner, desks));
    const cell = (/** @type {number} */ time) => `${time.toFixed(2)}, ${(peer / time).toFixed(1)}x${peer / time < TARGET_RATIO ? " (below target)" : ""}`;
    return [name, peer.toFixed(1), ...ours.map(cell)];
  };
  return [
    {
      title: `Capacity simulation: µs for one case (target: ${TARGET_RATIO}x SimPy)`,
      columns: ["Model", "SimPy", "Native", "Wasm"],
      rows: [row("One M/M/3 queue", 1), row("Five in a row", 5)],
    },
  ];
}
