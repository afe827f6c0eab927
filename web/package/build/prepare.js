// npm's `prepare` step, which builds the package when it is installed from git or packed.

import { execFileSync } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { ROOT } from "./paths.js";
import { writeReadme } from "./readme.js";

// npm also runs it after installing the repository's own tools, which needs no build.
const { npm_command: command, npm_config_local_prefix: project } = process.env;
const isOwnInstall = ["ci", "install", "uninstall", "update"].includes(command) && existsSync(project) && realpathSync(project) === realpathSync(ROOT);

if (!isOwnInstall) {
  const options = { cwd: ROOT, stdio: ["ignore", 2, 2] };
  execFileSync("sh", ["scripts/setup.sh"], options);
  execFileSync("sh", ["scripts/with-tools.sh", process.execPath, "web/package/build/build.js"], options);
  // npm's own clone of a git URL is about to become the package. Anyone else's checkout keeps the repository's README.
  if (/_cacache.tmp.git-clone\w+$/.test(ROOT)) writeReadme(ROOT);
}
