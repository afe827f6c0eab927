// The CPU time of a page's main thread, from Chromium's own trace.

import { setTimeout } from "node:timers/promises";

/** Runs in the page. Marks the next input, or else this moment, and the first frame that has an element in it. */
function watch([input, selector]) {
  const look = () => {
    if (!document.querySelector(selector)) return void requestAnimationFrame(look);
    console.timeStamp("shown");
    // Waiting for the element from outside would run scripts in the page.
    console.debug("shown");
  };
  const begin = () => {
    console.timeStamp("input");
    requestAnimationFrame(look);
  };
  if (input) addEventListener(input, begin, { once: true, capture: true });
  else begin();
}

/**
 * Milliseconds from the task of an input to the task that paints its result.
 * @param {import("playwright-core").Page} page
 * @param {string | null} input The type of its event. With none, `act` navigates.
 * @param {string} selector
 * @param {() => Promise<unknown>} act
 */
export async function trace(page, input, selector, act) {
  const devtools = await page.context().newCDPSession(page);
  const events = [];
  devtools.on("Tracing.dataCollected", ({ value }) => events.push(...value));
  await (input ? page.evaluate(watch, [input, selector]) : page.addInitScript(watch, [input, selector]));
  await devtools.send("Tracing.start", { categories: "devtools.timeline,disabled-by-default-devtools.timeline" });
  await setTimeout(300);
  const shown = page.waitForEvent("console", { predicate: (message) => message.text() === "shown", timeout: 60_000 });
  await Promise.all([act(), shown]);
  await setTimeout(300);
  await Promise.all([new Promise((done) => devtools.once("Tracing.tracingComplete", done)), devtools.send("Tracing.end")]);
  await devtools.detach();
  const [first, last] = ["input", "shown"].map((mark) => events.find((event) => event.args?.data?.message === mark));
  const isTask = (event) => event.name === "RunTask" && event.pid === first.pid && event.tid === first.tid;
  const tasks = events.filter((event) => isTask(event) && event.ts + event.dur >= first.ts && event.ts <= last.ts);
  return tasks.reduce((sum, task) => sum + (task.tdur ?? 0) / 1000, 0);
}
