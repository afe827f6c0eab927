import assert from "node:assert/strict";
import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import { pathToFileURL } from "node:url";
import { TARGET } from "../../../web/package/build/paths.js";
import { ROOT, scratchFolder } from "../harness.js";
import { PAID, copyOf, printed, run } from "./consumer.js";

/** A repository with the working tree as its one commit, so that it has the sources that `make pack` compiled. */
async function snapshot() {
  const repository = scratchFolder();
  const { stdout } = await run(ROOT, ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
  const files = stdout.split("\0").filter((file) => file && existsSync(join(ROOT, file)));
  for (const file of files) cpSync(join(ROOT, file), join(repository, file));
  const git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgSign=false"];
  for (const command of ["init", "add --all", "commit --no-verify --message Snapshot"]) await run(repository, [...git, ...command.split(" ")]);
  return repository;
}

/** Cargo compares times, so it reuses the project's build only if the files of npm's clone look older than that. */
function sharedBuild() {
  const hooks = scratchFolder();
  writeFileSync(join(hooks, "post-checkout"), "#!/bin/sh\ngit ls-files -z | xargs -0 touch -t 200001010000\n", { mode: 0o755 });
  return { CARGO_TARGET_DIR: TARGET, GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "core.hooksPath", GIT_CONFIG_VALUE_0: hooks };
}

test("npm installs the package from a git URL, by building it", async () => {
  const project = copyOf("node");
  writeFileSync(join(project, "package.json"), "{}\n");
  const url = `git+${pathToFileURL(await snapshot())}`;
  const env = { ...process.env, ...sharedBuild() };
  await run(project, ["npm", "install", "--no-audit", "--no-fund", "--prefer-offline", url], { env, timeout: 1_200_000 });
  for (const script of ["import.mjs", "require.cjs"]) assert.equal(await printed(project, script), PAID);
  assert.ok(existsSync(join(project, "node_modules/tabane/lib/types/index.d.ts")));
  assert.match(readFileSync(join(project, "node_modules/tabane/README.md"), "utf8"), /reference of the JavaScript API/);
  assert.ok(existsSync(join(project, "node_modules/tabane/docs/definitions.md")));
});
