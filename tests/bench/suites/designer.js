// The designer's release build in Chromium: the main thread's CPU time, from an input to the end of its frame.

import { setTimeout } from "node:timers/promises";
import * as ui from "../../browser/designer.js";
import { withPage } from "../../browser/harness.js";

const ROUNDS = 9;

/** A process of 1,000 activities, in 125 stages of eight. */
function largeProcess() {
  const task = (id) => ({ id, kind: "task", candidateGroups: ["clerks"], due: "P2D" });
  const service = (id) => ({ id, kind: "invoke", topic: id });
  const stage = (_, n) => [
    task(`prepare${n}`),
    { id: `review${n}`, kind: "flow", branches: [service(`check${n}`), task(`approve${n}`)] },
    { id: `large${n}`, kind: "switch", cases: [{ when: `amount > ${n}`, body: task(`audit${n}`) }], otherwise: service(`log${n}`) },
    service(`book${n}`),
  ];
  const steps = Array.from({ length: 125 }, stage).flat();
  return { id: "large", variables: [{ name: "amount", type: "number" }], body: { id: "all", kind: "sequence", steps } };
}

/** Runs in the page. Marks the next input, and the first frame that has an element in it. */
function watch([input, selector]) {
  const look = () => (document.querySelector(selector) ? console.timeStamp("shown") : requestAnimationFrame(look));
  const begin = () => {
    console.timeStamp("input");
    requestAnimationFrame(look);
  };
  addEventListener(input, begin, { once: true, capture: true });
}

/** The main thread's milliseconds, from the task of an input to the task that paints its result. */
async function trace(page, input, selector, act) {
  const devtools = await page.context().newCDPSession(page);
  const events = [];
  devtools.on("Tracing.dataCollected", ({ value }) => events.push(...value));
  await page.evaluate(watch, [input, selector]);
  await devtools.send("Tracing.start", { categories: "devtools.timeline,disabled-by-default-devtools.timeline" });
  await setTimeout(500);
  await act();
  await setTimeout(500);
  await page.locator(selector).waitFor();
  await Promise.all([new Promise((done) => devtools.once("Tracing.tracingComplete", done)), devtools.send("Tracing.end")]);
  await devtools.detach();
  const [first, last] = ["input", "shown"].map((mark) => events.find((event) => event.args?.data?.message === mark));
  const isTask = (event) => event.name === "RunTask" && event.pid === first.pid && event.tid === first.tid;
  const tasks = events.filter((event) => isTask(event) && event.ts + event.dur >= first.ts && event.ts <= last.ts);
  return tasks.reduce((sum, task) => sum + (task.tdur ?? 0) / 1000, 0);
}

export default async function suite() {
  const file = { name: "large.json", mimeType: "application/json", buffer: Buffer.from(JSON.stringify(largeProcess(), null, 2)) };
  const [opening, inserting] = [[], []];
  await withPage(async (page) => {
    const measure = (input, title, act) => trace(page, input, `.canvas [title^="${title}"]`, act);
    for (let round = 0; round < ROUNDS; round++) {
      await ui.startBlank(page, "");
      const [chooser] = await Promise.all([page.waitForEvent("filechooser"), ui.button(page, "Open").click()]);
      opening.push(await measure("change", "Task: Prepare 0", () => chooser.setFiles(file)));
    }
    await page.getByRole("searchbox").fill("prepare60");
    for (const key of ["Enter", "Escape"]) await page.keyboard.press(key);
    for (let round = 0; round < ROUNDS; round++) {
      await page.keyboard.press("a");
      inserting.push(await measure("keydown", `Task: Task${round ? ` ${round + 1}` : ""}`, () => page.keyboard.press("Enter")));
      await page.keyboard.press("Escape");
    }
  });
  const row = (name, times) => {
    const sorted = times.toSorted((a, b) => a - b);
    return [name, ...[times[0], sorted[times.length >> 1], sorted.at(-1)].map((time) => `${time.toFixed(1)} ms`)];
  };
  const rows = [row("Open 1,000 activities", opening), row("Insert one there", inserting)];
  return [{ title: "Designer, main-thread CPU", columns: ["", "First", "Median", "Slowest"], rows }];
}
