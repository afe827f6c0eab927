// Packs lib/ into target/npm/, with the package's own README, the manuals that it links to, and a manifest without the repository's tools.

import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { LIB, PACKED, ROOT } from "./paths.js";
import { writeReadme } from "./readme.js";

const manifest = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
delete manifest.scripts;
delete manifest.devDependencies;

const stage = mkdtempSync(join(tmpdir(), "tabane-pack-"));
try {
  writeFileSync(join(stage, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
  cpSync(LIB, join(stage, "lib"), { recursive: true });
  cpSync(join(ROOT, "docs"), join(stage, "docs"), { recursive: true });
  writeReadme(stage);
  cpSync(join(ROOT, "LICENSE"), join(stage, "LICENSE"));
  rmSync(PACKED, { recursive: true, force: true });
  mkdirSync(PACKED, { recursive: true });
  const name = execFileSync("npm", ["pack", "--silent", "--pack-destination", PACKED], { cwd: stage, encoding: "utf8" });
  console.log(join(PACKED, name.trim()));
} finally {
  rmSync(stage, { recursive: true });
}
