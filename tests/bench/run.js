// Runs the suites named on the command line, or all of them, prints their tables, and writes target/bench/results.json.
// A suite is a file in suites/ whose default export returns a list of tables.

import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { cpus } from "node:os";
import { join } from "node:path";
import { TARGET } from "./commands.js";
import { results } from "./results.js";

/** @typedef {{ title: string, columns: string[], rows: string[][] }} Table */

/** @param {Table} table */
function print({ title, columns, rows }) {
  const widths = columns.map((column, index) => Math.max(column.length, ...rows.map((row) => row[index].length)));
  const lines = [columns, widths.map((width) => "-".repeat(width)), ...rows].map(
    (cells) => `| ${cells.map((cell, index) => cell.padEnd(widths[index])).join(" | ")} |`,
  );
  console.log(`\n${title}\n\n${lines.join("\n")}`);
}

const known = readdirSync(new URL("suites", import.meta.url)).map((file) => file.replace(/\.js$/, ""));
const wanted = process.argv.slice(2);
console.log(`${cpus().length} cores of ${cpus()[0].model}, Node ${process.versions.node}`);
for (const name of wanted.length > 0 ? wanted : known) {
  if (!known.includes(name)) throw new Error(`There is no suite ${name}. Choose from: ${known.join(", ")}`);
  /** @type {{ default: () => Promise<Table[]> }} */
  const suite = await import(`./suites/${name}.js`);
  (await suite.default()).forEach(print);
}

const shown = (/** @type {number} */ figure) => figure.toLocaleString("en", { maximumSignificantDigits: 3 });
print({
  title: "Targets",
  columns: ["Figure", "Tabane", "Peer", "Ratio", "Target", ""],
  rows: results.map(({ name, ours, peer, ratio, target }) => [name, ...[ours, peer, ratio, target].map(shown), ratio >= target ? "" : "missed"]),
});
mkdirSync(join(TARGET, "bench"), { recursive: true });
writeFileSync(join(TARGET, "bench/results.json"), `${JSON.stringify(results, null, 2)}\n`);
