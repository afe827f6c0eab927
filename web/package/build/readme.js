import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE } from "./paths.js";

/** @type {(folder: string) => void} Puts the package's README into a folder that has the manuals in docs/. */
export function writeReadme(folder) {
  writeFileSync(join(folder, "README.md"), readFileSync(join(PACKAGE, "README.md"), "utf8").replaceAll("](../../docs/", "](docs/"));
}
