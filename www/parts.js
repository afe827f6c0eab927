
// The build appends this to the splitter's loader, whose downloads then come here. It also defines `PACKED`, which
// says where each of the small files starts and ends in packed.wasm.
/* global PACKED */

/** @type {Record<string, Promise<Blob>>} */
const downloads = {};

/**
 * `tabaneParts` has, by name, the files that are here already or that a bundler has moved.
 * A simulation's worker is handed the page's, and so needs no network.
 * @type {(name: string, base: URL) => Promise<Blob>}
 */
async function download(name, base) {
  /** @type {Record<string, Blob | string>} */
  const parts = (globalThis.tabaneParts ??= {});
  if (!(parts[name] instanceof Blob)) {
    const response = await globalThis.fetch(parts[name] ?? new URL(name, base));
    if (!response.ok) throw new Error(`${response.url} answered ${response.status}`);
    parts[name] = await response.blob();
  }
  return parts[name];
}

/**
 * Gets a part of the module.
 * @param {URL} url
 */
// eslint-disable-next-line @typescript-eslint/no-unused-vars -- The loader calls it.
async function fetch(url) {
  const name = url.pathname.split("/").pop();
  const file = name in PACKED ? "packed.wasm" : name;
  const blob = await (downloads[file] ??= download(file, url).finally(() => delete downloads[file]));
  return new Response(blob.slice(...(PACKED[name] ?? [])), { headers: { "content-type": "application/wasm" } });
}
