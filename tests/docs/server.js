// A server for the examples that need one.

import { ADMIN, serve } from "../package/api/server.js";
import { openShell } from "./shell.js";

/**
 * Starts a server with these flags, and opens a shell whose examples reach it. `api` calls a route as `admin`: with GET, or
 * with POST if there is a body. `deploy` takes a definition.
 */
export async function openServer(t, flags, { env, ...options } = {}) {
  const server = await serve(flags);
  t.after(() => server.kill());
  const password = { TABANE_ADMIN_PASSWORD: ADMIN.password, TABANE_PASSWORD: ADMIN.password };
  const shell = await openShell(t, { ...options, address: new URL(server.url).host, env: { ...password, ...env } });

  async function api(path, body) {
    const authorization = `Basic ${Buffer.from(`${ADMIN.user}:${ADMIN.password}`).toString("base64")}`;
    const request = body && { method: "POST", body: JSON.stringify(body) };
    const answer = await fetch(`${server.url}/process-api${path}`, { ...request, headers: { authorization, "content-type": "application/json" } });
    const text = await answer.text();
    if (!answer.ok) throw new Error(`${path} gave ${answer.status}: ${text}`);
    return text && JSON.parse(text);
  }

  async function deploy(definition) {
    await shell.save("deployed.tabane.json", JSON.stringify(definition));
    await shell.run("tabane deploy deployed.tabane.json");
  }

  const start = (process, variables = {}) => api("/engine/start", { process, variables });
  return { server, shell, api, deploy, start };
}
