
// The build appends this to the splitter's loader, whose downloads then come here.

/**
 * Gets a part of the module. `tabaneParts` has, by name, those that are here already or that a bundler has moved.
 * A simulation's worker is handed the page's, and so needs no network.
 * @param {URL} url
 */
// eslint-disable-next-line @typescript-eslint/no-unused-vars -- The loader calls it.
async function fetch(url) {
  /** @type {Record<string, Blob | string>} */
  const parts = (globalThis.tabaneParts ??= {});
  const name = url.pathname.split("/").pop();
  if (!(parts[name] instanceof Blob)) {
    const response = await globalThis.fetch(parts[name] ?? url);
    if (!response.ok) throw new Error(`${response.url} answered ${response.status}`);
    parts[name] = await response.blob();
  }
  return new Response(parts[name], { headers: { "content-type": "application/wasm" } });
}
