// Runs one simulation on the page's own module, and the parts of it that the page has downloaded.
// The page ends it by terminating this worker.

/** @param {MessageEvent<[string, WebAssembly.Module, Record<string, Blob | string>, string, string, string | undefined]>} event */
self.onmessage = async ({ data: [bindingsUrl, module, parts, definition, load, csv] }) => {
  try {
    self.tabaneParts = parts;
    const bindings = await import(bindingsUrl);
    await bindings.default({ module_or_path: module });
    self.postMessage(await bindings.simulate(definition, load, csv, (share) => self.postMessage(share)));
  } catch (error) {
    self.postMessage(JSON.stringify({ Err: [{ pointer: "", text: `The simulation failed: ${error}` }] }));
  }
};
