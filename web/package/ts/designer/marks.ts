// From an instance to the states on its drawing.

import type { Api } from "../api.js";
import type { ActivityState, HistoryEntry, LiveActivity } from "../generated/runtime.js";

export interface Mark {
  state: ActivityState;
  /** A few words, in place of the card's detail. */
  note?: string | undefined;
  /** Shown beside the state, such as how often it has run. */
  count?: number | undefined;
  /** It has stopped, and waits for repair. */
  incident?: boolean | undefined;
}

export interface Marks {
  /** By id. */
  activities?: Record<string, Mark> | undefined;
  /** By id, the values of links, and the edges or sequence flows that were taken. */
  connections?: Record<string, boolean> | undefined;
}

/** An `Engine`, a `Client`, or what their `as` gives. */
export type InstanceSource = Pick<Api, "getInstance" | "getDefinition" | "getSource" | "getResource" | "getActivities" | "getHistory">;

/** @internal Reads each entry of an instance's history once. */
export class Progress {
  #cursor: string | undefined;
  readonly #ended = new Map<string, { state: ActivityState; runs: number }>();
  readonly #connections = new Map<string, boolean>();

  async read(source: InstanceSource, instance: string): Promise<Marks> {
    const live = await source.getActivities(instance);
    for (let hasMore = true; hasMore; ) {
      const page = await source.getHistory(instance, { after: this.#cursor, limit: 1000 });
      page.entries.forEach((entry) => this.#add(entry));
      ({ end: this.#cursor, hasMore } = page);
    }
    const count = (runs = 0): number | undefined => (runs > 1 ? runs : undefined);
    const activities = new Map<string, Mark>([...this.#ended].map(([id, { state, runs }]) => [id, { state, count: count(runs) }]));
    const rank = ({ state, waitingFor }: LiveActivity): number => Number(state !== "Unexecution") + Number(waitingFor?.type === "repair");
    // Of several runs of one activity, the most urgent is shown.
    for (const { activity, state, waitingFor } of live.activities.toSorted((a, b) => rank(a) - rank(b))) {
      const runs = (this.#ended.get(activity)?.runs ?? 0) + Number(state !== "Unexecution");
      activities.set(activity, { state, count: count(runs), incident: waitingFor?.type === "repair" });
    }
    return { activities: Object.fromEntries(activities), connections: Object.fromEntries(this.#connections) };
  }

  #add(entry: HistoryEntry): void {
    if (entry.type === "link") this.#connections.set(entry.link, entry.value);
    if (entry.type === "edge") this.#connections.set(entry.edge, true);
    if (entry.type === "activity" && ["Completed", "Canceled", "Faulted", "Omitted"].includes(entry.state)) {
      const hasRun = entry.state !== "Omitted" && entry.startedAt !== null;
      this.#ended.set(entry.activity, { state: entry.state, runs: (this.#ended.get(entry.activity)?.runs ?? 0) + Number(hasRun) });
    }
  }
}
