// The figures that have a target. A higher ratio is always better.

/** @type {{ name: string, ours: number, peer: number, ratio: number, target: number }[]} */
export const results = [];

/** @typedef {(name: string, ours: number, peer: number, target: number) => void} Note */

/** @type {Note} For a figure of which more is better. */
export const noteRate = (name, ours, peer, target) => void results.push({ name, ours, peer, ratio: ours / peer, target });

/** @type {Note} For a figure of which less is better. */
export const noteCost = (name, ours, peer, target) => void results.push({ name, ours, peer, ratio: peer / ours, target });

/** @type {(name: string, ours: number, most: number) => void} For a target that is a number, which stands as the peer. */
export const noteLimit = (name, ours, most) => noteCost(`${name}, to its limit`, ours, most, 1);
