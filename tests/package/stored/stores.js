// Each kind of store, reached past Tabane so that its real layout is what is saved.
//
// A store has `save` and `restore` for its bytes, `makeNewer`, and `use`, which runs a function with an engine on it.

import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { ClassicLevel } from "classic-level";
import { withChromium, withServer } from "../../browser/chromium.js";
import { startPostgres } from "../../browser/postgres.js";
import { ADMIN, BINARY, serve } from "../api/server.js";
import { consumer } from "../consumers/consumer.js";
import { importFrom, scratchFolder } from "../harness.js";

const project = consumer("indexeddb");
const { Engine, levelStore } = await importFrom(project, "tabane/full");
const { Client } = await importFrom(project, "tabane/client");

const tabane = (...args) => execFileSync(BINARY, [...args, "--json"], { stdio: "pipe" });

function onServer(store) {
  return async (use) => {
    const server = await serve(store);
    const client = new Client({ url: server.url, ...ADMIN });
    try {
      await use(client);
    } finally {
      await client.close();
      await server.kill("SIGTERM");
    }
  };
}

/** The first byte of the value under the key 0 is the format version. */
const newerPairs = (pairs) => pairs.map(([key, value]) => [key, `${key}` === "0" ? [value[0] + 1] : value]);

function ofPairs(read, write, use) {
  return {
    save: async () => JSON.stringify(await read()),
    restore: (bytes) => write(JSON.parse(bytes)),
    makeNewer: async () => write(newerPairs(await read())),
    use,
  };
}

async function redb(run) {
  const folder = scratchFolder();
  const file = join(folder, "tabane.redb");
  await run({ save: () => readFileSync(file), restore: (bytes) => writeFileSync(file, bytes), use: onServer(["--data", folder]) });
}

async function archive(run) {
  const [store, folder] = [["--data", scratchFolder()], scratchFolder()];
  const file = join(folder, "backup.tabane");
  await run({
    save: () => (tabane("export", file, ...store), readFileSync(file)),
    restore: (bytes) => (writeFileSync(file, bytes), tabane("import", file, ...store)),
    use: onServer(store),
  });
}

async function postgres(run) {
  const server = startPostgres();
  try {
    const [url, programs] = [await server.ask("url"), await server.ask("bin")];
    const psql = (input) => execFileSync(join(programs, "psql"), ["--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", url], { input });
    const dump = () => execFileSync(join(programs, "pg_dump"), ["--no-owner", url], { encoding: "utf8" });
    await run({
      // Older versions of psql do not know these commands, whose key is random.
      save: () => dump().replace(/^\\(un)?restrict .*\n/gm, ""),
      restore: (bytes) => psql(`DROP SCHEMA store1;\n${bytes}`),
      makeNewer: () => psql("UPDATE tabane_format SET record_version = record_version + 1"),
      use: onServer(["--database-url", url]),
    });
  } finally {
    server.stop();
  }
}

async function level(run) {
  const database = new ClassicLevel(scratchFolder(), { keyEncoding: "view", valueEncoding: "view" });
  const read = async () => (await database.iterator().all()).map((pair) => pair.map((bytes) => [...bytes]));
  const write = (pairs) => database.batch(pairs.map(([key, value]) => ({ type: "put", key: Uint8Array.from(key), value: Uint8Array.from(value) })));
  const use = async (use) => {
    const engine = await Engine.open({ store: levelStore(database) });
    engine.on("incident", () => {});
    await use(engine).finally(() => engine.close());
  };
  await run(ofPairs(read, write, use)).finally(() => database.close());
}

function indexeddb(run) {
  return withServer(dirname(project), (url) =>
    withChromium(async ({ open }) => {
      const page = await open(`${url}indexeddb/`);
      const module = await page.evaluateHandle((script) => import(script), `${url}indexeddb/stored.js`);
      const call = (name, ...args) => module.evaluate((stored, [name, args]) => stored[name](...args), [name, args]);
      const use = async (use) => {
        await call("open");
        await use(new Proxy({}, { get: (_, name) => (...args) => call("ask", name, args) })).finally(() => call("ask", "close", []));
      };
      await run(ofPairs(() => call("read"), (pairs) => call("write", pairs), use));
    }),
  );
}

/** Each runs a function with a new, empty store. */
export const STORES = { redb, postgres, archive, level, indexeddb };
