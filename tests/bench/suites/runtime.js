// Commands and queries through the Rust API. Times are CPU time, the best of several runs.

import { join } from "node:path";
import { TARGET, execute } from "../commands.js";
import { noteCost } from "../results.js";

const RUNS = 3;
const STORES = ["memory", "bytes"];
const FEW = 2_000;
const MANY = 200_000;
const MOST_GROWTH_WITH_WIDTH = 5;

/** @type {[workload: string, instances: number][]} */
const WORKLOADS = [["straight", 5_000], ["straight-sync", 20_000], ["approval", 5_000], ["loop", 50], ["wide", 10]];

/** @type {Record<string, string>} */
const OPERATIONS = {
  start: "Start an approval, and serve its first job",
  complete: "Complete a task",
  correlate: "Correlate a message",
  inbox: "List an inbox page of 20",
  search: "Find an instance by a variable",
};

/**
 * Microseconds by name.
 * @type {(...args: (string | number)[]) => Record<string, number>}
 */
function measure(...args) {
  const runs = Array.from({ length: RUNS }, () => JSON.parse(execute(join(TARGET, "release/runtime-bench"), ...args.map(String))));
  return Object.fromEntries(Object.keys(runs[0]).map((name) => [name, Math.min(...runs.map((run) => run[name]))]));
}

/** @type {(few: number, many: number) => string[]} */
const growth = (few, many) => [few.toFixed(1), many.toFixed(1), (many / few).toFixed(1)];

/** @returns {Promise<import("../run.js").Table[]>} */
export default async function runtime() {
  execute("cargo", "build", "--quiet", "--locked", "--release", "-p", "tabane-runtime-bench");
  return [
    {
      title: "Runtime: microseconds for a whole instance",
      columns: ["Workload", ...STORES.flatMap((store) => [`${store}, no history`, `${store}, full history`])],
      rows: WORKLOADS.map(([name, count]) => [
        name,
        ...STORES.flatMap((store) => ["none", "full"].map((history) => measure(store, "workload", name, history, count).instance.toFixed(1))),
      ]),
    },
    {
      title: "Runtime: microseconds, by the number of stored instances",
      columns: ["Store", "Operation", FEW.toLocaleString("en"), MANY.toLocaleString("en"), "Ratio"],
      rows: STORES.flatMap((store) => {
        const [few, many] = [FEW, MANY].map((count) => measure(store, "stored", count));
        return Object.entries(OPERATIONS).map(([name, label]) => [store, label, ...growth(few[name], many[name])]);
      }),
    },
    {
      title: `Runtime: microseconds to complete one of many parallel tasks (target: a ratio under ${MOST_GROWTH_WITH_WIDTH})`,
      columns: ["Store", "Of 2", "Of 10,000", "Ratio"],
      rows: STORES.map((store) => {
        const [narrow, wide] = [2, 10_000].map((width) => measure(store, "parallel", width).complete);
        noteCost(`runtime: one of 10,000 parallel tasks, ${store}, µs, to one of 2`, wide, narrow, 1 / MOST_GROWTH_WITH_WIDTH);
        return [store, ...growth(narrow, wide)];
      }),
    },
  ];
}
