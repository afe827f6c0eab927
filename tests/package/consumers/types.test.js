import { join } from "node:path";
import test from "node:test";
import { ROOT, tarball } from "../harness.js";
import { consumer, run, tool } from "./consumer.js";

const project = consumer("typescript", ["@types/node", "classic-level"]);

for (const host of ["node", "bundler"]) {
  test(`right uses compile and wrong ones do not, for ${host}`, () =>
    run(project, [join(ROOT, "node_modules/.bin/tsc"), "--project", `tsconfig.${host}.json`]));
}

test("publint finds nothing", () => run(project, [tool("publint"), "run", tarball(), "--strict"]));

test("the types match the code under every resolution", async () => {
  await run(project, [tool("attw"), tarball(), "--no-definitely-typed", "--entrypoints", ".", "./full", "./client"]);
  // These are for bundlers and pages, and have no CommonJS build.
  await run(project, [tool("attw"), tarball(), "--no-definitely-typed", "--entrypoints", "./inline", "./full/inline", "./designer", "--profile", "esm-only"]);
});
