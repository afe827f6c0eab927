// Runs one simulation on the page's own module. The page ends it by terminating this worker.

/** @param {MessageEvent<[string, WebAssembly.Module, string, string, string | undefined]>} event */
self.onmessage = async ({ data: [bindingsUrl, module, definition, load, csv] }) => {
  try {
    const bindings = await import(bindingsUrl);
    await bindings.default({ module_or_path: module });
    self.postMessage(bindings.simulate(definition, load, csv, (share) => self.postMessage(share)));
  } catch (error) {
    self.postMessage(JSON.stringify({ Err: [{ pointer: "", text: `The simulation failed: ${error}` }] }));
  }
};
