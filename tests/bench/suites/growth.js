// Large jobs, each once at its full size and once at a tenth, to show that time grows no faster than the job.

import { timeBrowser } from "../growth/browser.js";
import { timeServer } from "../growth/server.js";
import { build } from "../server/measure.js";

/** @typedef {<T>(job: string, run: () => T | Promise<T>) => Promise<T>} Time */

/** @returns {Promise<import("../run.js").Table[]>} */
export default async function growth() {
  build();
  /** @type {Record<string, number[]>} */
  const times = {};
  /** @type {Time} */
  const time = async (job, run) => {
    const start = performance.now();
    const result = await run();
    (times[job] ??= []).push(performance.now() - start);
    return result;
  };
  for (const scale of [0.1, 1]) {
    await timeServer(scale, time);
    await timeBrowser(scale, time);
  }
  const rows = Object.entries(times).map(([job, [tenth, full]]) => [job, ...[tenth, full, full / tenth].map((it) => it.toFixed(1))]);
  return [{ title: "Large jobs: milliseconds of wall time", columns: ["Job", "A tenth", "Full size", "Ratio"], rows }];
}
