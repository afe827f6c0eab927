import { Engine } from "tabane";
import type { Client } from "tabane/client";
import type { Problem } from "tabane/designer";

const designer = document.createElement("tabane-designer");
designer.value = { id: "leave", body: { id: "request", kind: "task" } };
export const text: string = designer.value;
export const problems: Problem[] | null = designer.problems;

const viewer = document.querySelector("tabane-viewer")!;
export const stop: () => void = viewer.follow(await Engine.open(), "1", { every: 500 });
export const follow = (client: Client) => viewer.follow(client, "1");
viewer.marks = { activities: { request: { state: "Awaiting", note: "With Kim" } } };
// @ts-expect-error There is no such state.
viewer.marks = { activities: { request: { state: "Asleep" } } };
