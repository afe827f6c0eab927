// Gzip sees only the last 32 kB, so a module packs best when functions that share code are neighbours.

/** Code is compared by runs of this many bytes, and by one in four of those. */
const RUN = 6;
const WINDOW = 24_000;
/** Keeps a tiny function from winning on one shared run. */
const LEAST_RUNS = 8;
const CODE_SECTION = 10;

/** @type {(module: Buffer) => Buffer[]} */
function functionBodies(module) {
  let at = 8;
  const number = () => {
    let value = 0;
    for (let shift = 0, byte = 128; byte > 127; shift += 7) value |= ((byte = module[at++]) & 127) << shift;
    return value;
  };
  /** @type {(length: number) => Buffer} */
  const take = (length) => module.subarray(at, (at += length));
  while (module[at++] !== CODE_SECTION) take(number());
  number();
  return Array.from({ length: number() }, () => take(number()));
}

/** @type {(body: Buffer) => number[]} */
function runsOf(body) {
  const runs = new Set();
  for (let start = 0; start + RUN <= body.length; start++) {
    let hash = 0;
    for (let at = start; at < start + RUN; at++) hash = Math.imul(hash, 0x01000193) ^ body[at];
    hash = Math.imul(hash ^ (hash >>> 15), 0x9e3779b1);
    if (hash >>> 30 === 0) runs.add(hash);
  }
  return [...runs];
}

/** @type {(bodies: Buffer[]) => number[]} The place of each. The next is always the one most like those in the window. */
function places(bodies) {
  const runs = bodies.map(runsOf);
  /** @type {Map<number, { users: number[], inWindow: number }>} */
  const known = new Map(runs.flat().map((run) => [run, { users: [], inWindow: 0 }]));
  runs.forEach((own, index) => own.forEach((run) => known.get(run).users.push(index)));
  const likeness = new Float64Array(bodies.length);
  const window = [];
  let windowBytes = 0;
  /** @type {(index: number, change: 1 | -1) => void} */
  const count = (index, change) => {
    windowBytes += change * bodies[index].length;
    for (const run of runs[index].map((hash) => known.get(hash))) {
      run.inWindow += change;
      if (run.inWindow !== (change > 0 ? 1 : 0)) continue;
      // A rare run says more than a common one.
      for (const user of run.users) likeness[user] += change / Math.sqrt(run.users.length);
    }
  };
  /** @type {(index: number) => number} */
  const merit = (index) => likeness[index] / (runs[index].length + LEAST_RUNS);
  const [found, left] = [[], [...bodies.keys()]];
  while (left.length > 0) {
    const next = left.reduce((best, index) => (merit(index) > merit(best) ? index : best));
    found[next] = bodies.length - left.length;
    left.splice(left.indexOf(next), 1);
    window.push(next);
    count(next, 1);
    while (windowBytes > WINDOW && window.length > 1) count(window.shift(), -1);
  }
  return found;
}

/** @type {(value: number) => number[]} */
const leb128 = (value) => (value < 128 ? [value] : [(value & 127) | 128, ...leb128(value >>> 7)]);
/** @type {(bytes: Iterable<number> & { length: number }) => number[]} */
const sized = (bytes) => [...leb128(bytes.length), ...bytes];

/** @type {(module: Buffer) => Buffer} Names the functions of a module that has no names, so that sorting by name puts them in order. */
export function nameInOrder(module) {
  const imported = WebAssembly.Module.imports(new WebAssembly.Module(module)).filter(({ kind }) => kind === "function").length;
  const names = places(functionBodies(module)).map((place, index) => [...leb128(imported + index), ...sized(Buffer.from(`f${String(place).padStart(6, "0")}`))]);
  const functionNames = [1, ...sized([...leb128(names.length), ...names.flat()])];
  return Buffer.concat([module, Buffer.from([0, ...sized([...sized(Buffer.from("name")), ...functionNames])])]);
}
