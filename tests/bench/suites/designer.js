// The designer's release build and bpmn-js in Chromium, on the same processes. Times are the main thread's CPU time.

import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";
import { withChromium, withServer } from "../../browser/chromium.js";
import * as ui from "../../browser/designer.js";
import { SITE, withPage } from "../../browser/harness.js";
import { TARGET } from "../commands.js";
import { trace } from "../designer/trace.js";
import { noteCost, noteLimit } from "../results.js";

const ROUNDS = 7;
const PEER = join(TARGET, "bench/bpmn-js");
/** Keeping the site for later is no part of loading it. */
const OPTIONS = { serviceWorkers: "block" };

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

/** @typedef {{ name: string, mimeType: string, buffer: Buffer }} File */

/** @type {(name: string, content: string | Buffer) => File} */
const fileOf = (name, content) => ({ name, mimeType: "text/plain", buffer: Buffer.from(content) });

/** @type {(measure: (round: number) => Promise<number>) => Promise<number>} */
async function median(measure) {
  const times = [];
  for (let round = 1; round <= ROUNDS; round++) times.push(await measure(round));
  return times.toSorted((a, b) => a - b)[ROUNDS >> 1];
}

/** @type {(page: import("playwright-core").Page) => Promise<string>} */
async function exported(page) {
  const [file] = await Promise.all([page.waitForEvent("download"), ui.command(page, "Export as BPMN")]);
  return readFileSync(await file.path(), "utf8");
}

/** @param {string} firstDiagram */
function buildPeer(firstDiagram) {
  const source = fileURLToPath(new URL("../designer", import.meta.url));
  const loader = Object.fromEntries([".eot", ".svg", ".ttf", ".woff", ".woff2"].map((ending) => [ending, "file"]));
  const define = { FIRST_DIAGRAM: JSON.stringify(firstDiagram) };
  buildSync({ entryPoints: [join(source, "peer.js")], outdir: PEER, bundle: true, minify: true, format: "esm", loader, define });
  copyFileSync(join(source, "index.html"), join(PEER, "index.html"));
}

/** A first visit, each time in a new browser. The download is all that the page asks for until the network is idle. */
async function firstVisit(/** @type {string} */ folder, /** @type {string} */ selector) {
  const files = new Set();
  let time = 0;
  await withServer(folder, async (url) => {
    time = await median(async () => {
      let taken = 0;
      await withChromium(async ({ context }) => {
        const page = await context.newPage();
        page.on("request", (request) => files.add(new URL(request.url()).pathname.slice(new URL(url).pathname.length) || "index.html"));
        taken = await trace(page, null, selector, () => page.goto(url));
        await page.waitForLoadState("networkidle");
      }, OPTIONS);
      return taken;
    });
  });
  const bytes = [...files].reduce((sum, name) => sum + gzipSync(readFileSync(join(folder, name)), { level: 9 }).length, 0);
  return { download: bytes / 1000, time };
}

/** @type {(file: File, opened: string, inserted: (round: number) => string, search: string) => Promise<number[]>} */
async function editInTabane(file, opened, inserted, search) {
  const times = [];
  await withPage(async (page) => {
    const open = async () => {
      await ui.startBlank(page, "");
      const [chooser] = await Promise.all([page.waitForEvent("filechooser"), ui.button(page, "Open").click()]);
      return trace(page, "change", opened, () => chooser.setFiles(file));
    };
    times.push(await median(open));
    await page.getByRole("searchbox").fill("prepare60");
    for (const key of ["Enter", "Escape"]) await page.keyboard.press(key);
    const insert = async (/** @type {number} */ round) => {
      await page.keyboard.press("a");
      await page.keyboard.type(search);
      const time = await trace(page, "keydown", inserted(round), () => page.keyboard.press("Enter"));
      await page.keyboard.press("Escape");
      return time;
    };
    times.push(await median(insert));
  }, OPTIONS);
  return times;
}

/** @type {(small: File, large: File) => Promise<number[]>} */
async function editInPeer(small, large) {
  const times = [];
  await withServer(PEER, (url) =>
    withChromium(async (browser) => {
      const page = await browser.open(url);
      const [input, element] = [page.locator("body > input"), (/** @type {string} */ id) => `[data-element-id="${id}"]`];
      const open = async () => {
        await input.setInputFiles(small);
        await page.locator(element("submit")).waitFor();
        return trace(page, "change", element("book124"), () => input.setInputFiles(large));
      };
      await page.locator(element("submit")).waitFor();
      times.push(await median(open));
      times.push(await median((round) => trace(page, "keydown", element(`inserted${round}`), () => page.keyboard.press("Enter"))));
    }),
  );
  return times;
}

/** @returns {Promise<import("../run.js").Table[]>} */
export default async function suite() {
  const blocks = fileOf("large.json", JSON.stringify(largeProcess(), null, 2));
  let small, large, gestures;
  await withPage(async (page) => {
    small = fileOf("expense.bpmn", await exported(page));
    await ui.openFile(page, blocks.name, blocks.buffer);
    large = fileOf("large.bpmn", await exported(page));
    gestures = await ui.modelExpenseApproval(page);
    await ui.shape(page, "Task: Pay by hand").waitFor();
  }, OPTIONS);
  buildPeer(small.buffer.toString());

  const [ours, peers] = [await firstVisit(SITE, ".canvas .card"), await firstVisit(PEER, '[data-element-id="submit"]')];
  const card = (/** @type {string} */ title) => `.canvas [title^="Task: ${title}"]`;
  const figure = (/** @type {string} */ title) => `.canvas [aria-label="User task: ${title}"]`;
  const inBlocks = await editInTabane(blocks, card("Prepare 0"), (round) => card(round > 1 ? `Task ${round}` : "Task"), "");
  const inBpmn = await editInTabane(large, figure("prepare0"), (round) => figure(`User task ${round}`), "user task");
  const inPeer = await editInPeer(small, large);

  noteLimit("designer: download, kB", ours.download, 560);
  noteCost("designer: navigation to usable, ms, to bpmn-js", ours.time, peers.time, 2);
  noteCost("designer: open 1,000 activities, ms, to bpmn-js", inBlocks[0], inPeer[0], 4);
  noteLimit("designer: insert one there, ms", inBlocks[1], 16);
  noteCost("designer: open them as BPMN, ms, to bpmn-js", inBpmn[0], inPeer[0], 4);
  noteLimit("designer: insert one there as BPMN, ms", inBpmn[1], 16);
  noteLimit("designer: gestures", gestures, 35);

  /** @type {(name: string, own: number, peer: number, unit: string) => string[]} */
  const row = (name, own, peer, unit) => [name, ...[own, peer].map((figure) => `${figure.toFixed(figure < 100 ? 1 : 0)} ${unit}`), `${(peer / own).toFixed(1)}x`];
  const rows = [
    row("Download before it is usable, gzipped", ours.download, peers.download, "kB"),
    row("Navigation to usable", ours.time, peers.time, "ms"),
    row("Open 1,000 activities", inBlocks[0], inPeer[0], "ms"),
    row("Insert one there", inBlocks[1], inPeer[1], "ms"),
    row("Open them as BPMN", inBpmn[0], inPeer[0], "ms"),
    row("Insert one there", inBpmn[1], inPeer[1], "ms"),
  ];
  return [{ title: `Designer: main-thread CPU, the median of ${ROUNDS}`, columns: ["", "Tabane", "bpmn-js", "Ratio"], rows }];
}
