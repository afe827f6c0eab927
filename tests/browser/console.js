// Runs the site on a real server and Postgres, and drives the console by role and name.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import path from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { ROOT, TARGET } from "../../web/package/build/paths.js";
import { withChromium } from "./chromium.js";
import { button } from "./designer.js";
import { SITE } from "./harness.js";
import { startPostgres } from "./postgres.js";

export const BINARY = path.join(TARGET, "debug/tabane");
export const PASSWORD = "correct hörse";
export const PHONE = { width: 390, height: 844 };

let postgres;
after(() => postgres?.stop());

/** The URL of a new, empty database. The tests of one file share a Postgres. */
const database = () => (postgres ??= startPostgres()).ask("url");

/** Gives `{ url, stop, start, call, deploy, addUser }`. It starts again on the same port and data. */
async function serve(flags) {
  assert.ok(existsSync(BINARY), `${BINARY} is missing. Run make debug-build.`);
  const env = { TABANE_ADMIN_PASSWORD: PASSWORD, TABANE_DATABASE_URL: await database(), TABANE_DESIGNER: SITE };
  let child;
  const request = async (method, route, body, user = "admin") => {
    const headers = { authorization: `Basic ${Buffer.from(`${user}:${PASSWORD}`).toString("base64")}`, "content-type": "application/json" };
    const response = await fetch(`${server.url}/process-api/${route}`, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    assert.ok(response.ok, `${route}: ${text}`);
    return text && JSON.parse(text);
  };
  const server = {
    url: "http://127.0.0.1:0",
    request,
    async start() {
      child = spawn(BINARY, ["serve", "--json", "--listen", new URL(server.url).host, ...flags], { env, stdio: ["ignore", "pipe", "ignore"] });
      const { value } = await createInterface(child.stdout)[Symbol.asyncIterator]().next();
      server.url = JSON.parse(value ?? assert.fail("the server did not start")).url;
    },
    async stop() {
      if (child.kill("SIGKILL")) await once(child, "exit");
    },
    /** One of the engine's operations, by default as the administrator. */
    call: (operation, body = {}, user = undefined) => request("POST", `engine/${operation}`, body, user),
    /** Takes a definition, or the name of an example. */
    async deploy(definition) {
      const content = typeof definition === "string" ? await readFile(path.join(ROOT, `examples/${definition}.tabane.json`)) : JSON.stringify(definition);
      return server.call("deploy", { files: [{ content: Buffer.from(content).toString("base64") }] });
    },
    async addUser(id, groups = [], roles = ["user"]) {
      await server.call("saveUser", { id, roles });
      await request("PUT", `identity/users/${id}/password`, { password: PASSWORD });
      for (const group of groups) {
        await server.call("saveGroup", { id: group });
        await server.call("setMembership", { user: id, group, member: true });
      }
    },
  };
  await server.start();
  return server;
}

/**
 * Like `withChromium`, but `use` also gets the `server`, and `enter(user, fragment)` gives a tab in which a user has signed in.
 * `visit(name, fragment)` gives one in which nobody has. Each name has a host of its own, and so its own cookies and storage.
 */
export async function withConsole(use, { flags = [], ...options } = {}) {
  const server = await serve(flags);
  const run = async (browser) => {
    const visit = (name, fragment = "#/") => browser.open(`http://${name.replace("/", "-")}.localhost:${new URL(server.url).port}/${fragment}`);
    const enter = async (user, fragment) => {
      const page = await visit(user, fragment);
      await signIn(page, user);
      await page.locator(".top").waitFor();
      return page;
    };
    try {
      await use({ ...browser, server, visit, enter });
    } finally {
      // The browser logs every refusal, such as that of a visitor who has not signed in.
      const isRefusal = (error) => /^Failed to load resource: (the server responded with a status of 4|net::ERR_CONNECTION|net::ERR_EMPTY)/.test(error);
      for (const page of browser.context.pages()) await page.close();
      browser.errors.push(...browser.errors.splice(0).filter((error) => !isRefusal(error)));
    }
  };
  await withChromium(run, { serviceWorkers: "block", ...options }).finally(server.stop);
}

/** It works in any language. */
export async function signIn(page, user, password = PASSWORD) {
  await page.locator(".entrance [autocomplete=username]").fill(user);
  await page.locator(".entrance [type=password]").fill(password);
  await page.keyboard.press("Enter");
}

export const link = (scope, name) => scope.getByRole("link", { name, exact: typeof name === "string" });
export const block = (page, name) => page.getByRole("region", { name, exact: true });
export const field = (scope, name) => scope.getByLabel(name, { exact: true }).and(scope.locator("input, textarea, select"));
export const title = (page, name) => page.getByRole("heading", { level: 1, name, exact: true });
export const notice = (page, text) => page.locator(".console .notices").getByText(text).waitFor();
export const go = (page, section) => link(page.getByRole("navigation", { name: "Sections" }), section).click();
export const tasks = (page) => page.getByRole("list", { name: "Tasks" }).getByRole("link");

/** Opens the first task whose row has a text. */
export async function openTask(page, hasText) {
  await tasks(page).filter({ hasText }).first().click();
  await block(page, "Comments").waitFor();
}

/** Starts a process from its form. */
export async function submit(page, process, fields) {
  await go(page, "New request");
  await link(page, process).click();
  for (const [name, text] of Object.entries(fields)) await field(page, name).fill(text);
  await button(page, "Submit").click();
  await block(page, "Progress").waitFor();
}
