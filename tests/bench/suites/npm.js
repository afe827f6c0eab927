// The npm package against xstate and bpmn-engine, in Node, on the memory store. It needs `make library`.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";
import { noteCost, noteLimit } from "../results.js";

const STARTS = 9;
const DOWNLOAD_TARGET = 250_000;

/** @type {(path: string) => string} */
const pathOf = (path) => fileURLToPath(new URL(path, import.meta.url));

/** @type {(...args: string[]) => number} */
const measure = (...args) => Number(execFileSync(process.execPath, ["--expose-gc", pathOf("../npm/measure.js"), ...args], { encoding: "utf8" }));

/** xstate keeps no history, so ours is off against it, and on against bpmn-engine. */
const CONTENDERS = [["tabane", "none"], ["xstate"], ["tabane", "full"], ["bpmn-engine"]];

/** @type {(digits: number, unit: string) => (figure: number) => string} */
const shown = (digits, unit) => (figure) => figure.toLocaleString("en", { maximumFractionDigits: digits }) + unit;

/** @type {(measurement: string, workload: string) => number[]} */
const figuresOf = (measurement, workload) => CONTENDERS.map(([name, history = ""]) => measure(measurement, name, workload, history));

/** @typedef {{ xstate?: number, bpmn?: number }} Targets How many times better than each peer. */

/** @type {(name: string, costs: number[], show: (cost: number) => string, targets: Targets) => string[]} */
function row(name, costs, show, targets) {
  /** @type {(peer: string, ours: number, theirs: number, target?: number) => string[]} */
  const against = (peer, ours, theirs, target) => {
    if (target) noteCost(`npm: ${name}, ${show === asSize ? "bytes" : "seconds"}, to ${peer}`, ours, theirs, target);
    return [show(ours), show(theirs), shown(theirs / ours < 10 ? 2 : 0, "x")(theirs / ours)];
  };
  return [name, ...against("xstate", costs[0], costs[1], targets.xstate), ...against("bpmn-engine", costs[2], costs[3], targets.bpmn)];
}

/** @type {(workload: string) => number[]} */
const secondsEach = (workload) => figuresOf("speed", workload).map((rate) => 1 / rate);
/** @type {(seconds: number) => string} */
const asRate = (seconds) => shown(0, "/s")(1 / seconds);
/** @type {(seconds: number) => string} */
const asTime = (seconds) => shown(1, " ms")(seconds * 1000);
/** @type {(bytes: number) => string} */
const asSize = (bytes) => shown(1, " kB")(bytes / 1000);

/** @type {() => number[]} */
function startSeconds() {
  const starts = Array.from({ length: STARTS }, () => figuresOf("start", "straight"));
  return CONTENDERS.map((_, index) => Math.min(...starts.map((figures) => figures[index])) / 1000);
}

/** @type {(bytes: Uint8Array) => number} */
const gzipped = (bytes) => gzipSync(bytes, { level: 9 }).length;

/** @type {(contents: string) => number} The minified and gzipped bundle of some imports. */
function download(contents) {
  const stdin = { contents, resolveDir: pathOf("..") };
  return gzipped(buildSync({ stdin, bundle: true, minify: true, format: "esm", external: ["node:*"], write: false }).outputFiles[0].contents);
}

/** @type {() => import("../run.js").Table} */
function downloads() {
  const [script, wasm] = [download('export * from "../../lib/index.js"'), gzipped(readFileSync(pathOf("../../../lib/tabane.wasm")))];
  noteLimit("npm: download, bytes", script + wasm, DOWNLOAD_TARGET);
  const full = gzipped(readFileSync(pathOf("../../../lib/full/tabane.wasm")));
  const peers = ['export { assign, createActor, createMachine, fromPromise } from "xstate"', 'export { Engine } from "bpmn-engine"'];
  return {
    title: "npm package: download, minified and gzipped",
    columns: ["Tabane", "Its wasm", "Its script", "The wasm of tabane/full", "xstate", "bpmn-engine"],
    rows: [[script + wasm, wasm, script, full, ...peers.map(download)].map(asSize)],
  };
}

/** @returns {Promise<import("../run.js").Table[]>} */
export default async function npm() {
  const speed = {
    title: "npm package: in Node, on the memory store",
    columns: ["Workload", "Tabane, no history", "xstate", "Ratio", "Tabane, full history", "bpmn-engine", "Ratio"],
    rows: [
      row("straight", secondsEach("straight"), asRate, { xstate: 2, bpmn: 50 }),
      row("straight-sync", secondsEach("straight-sync"), asRate, { xstate: 2 }),
      row("approval", secondsEach("approval"), asRate, { xstate: 2, bpmn: 100 }),
      row("loop", secondsEach("loop"), asTime, { xstate: 10 }),
      row("wide", secondsEach("wide"), asTime, { bpmn: 10 }),
      row("Memory per waiting approval", figuresOf("memory", "approval"), asSize, { xstate: 2 }),
      row("Import to first instance", startSeconds(), asTime, { bpmn: 2 }),
    ],
  };
  return [speed, downloads()];
}
