import { type InstanceSource, type Marks, Progress } from "./marks.js";
import { type Source, Surface } from "./surface.js";

export interface FollowOptions {
  /** Milliseconds between one look at the instance and the next. By default, 1,000. */
  every?: number | undefined;
}

/** Asking again would not help. */
const FINAL = ["not-found", "forbidden", "invalid-input", "unauthorized", "closed"];

/** A BPMN file is drawn in its own notation, and anything else as the definition that runs. */
async function fileOf(source: InstanceSource, definition: string, process: string, version: number): Promise<Source> {
  // Once a deployment is deleted, only the definition is left, and its version may be another's.
  const found = await source.getDefinition(process, { version }).catch((error: { code?: string }) => {
    if (error.code !== "not-found") throw error;
  });
  if (found?.id === definition && /\.(bpmn2?|bpmn20\.xml|bpmn\.xml)$/i.test(found.resource)) {
    return { name: found.resource, bytes: await source.getResource(found.deployment, found.resource) };
  }
  return { name: "process.tabane.json", bytes: await source.getSource(definition) };
}

/** `<tabane-viewer>`: the drawing of a process, with the states of an instance on it. */
export class ViewerElement extends Surface {
  #marks: Marks = {};
  /** Stands for the instance that is followed. */
  #following: object | undefined;

  constructor() {
    super(true);
  }

  /** The states to show. Ids that the value does not have are passed over. */
  get marks(): Marks {
    return this.#marks;
  }

  set marks(marks: Marks | null | undefined) {
    this.#marks = marks ?? {};
    this.drawn();
  }

  /**
   * Shows an instance, and keeps `value` and `marks` up to date until it ends or another is followed. Nothing is asked
   * while the element is out of the page. Returns a function that stops it.
   */
  follow(source: InstanceSource, instance: string, { every = 1000 }: FollowOptions = {}): () => void {
    const [own, progress] = [(this.#following = {}), new Progress()];
    let drawn: string | undefined;
    const look = async (): Promise<boolean> => {
      const { definition, process, version, endedAt } = await source.getInstance(instance);
      // A migration changes the definition.
      const file = definition === drawn ? undefined : await fileOf(source, definition, process, version);
      const marks = await progress.read(source, instance);
      if (own !== this.#following) return false;
      if (file) this.show(file);
      [drawn, this.marks] = [definition, marks];
      return endedAt === null;
    };
    const report = (error: { code?: string }): boolean => {
      if (own === this.#following) this.fail(error);
      return !FINAL.includes(error.code ?? "");
    };
    const pause = (): Promise<unknown> => new Promise((resume) => setTimeout(resume, every));
    void (async () => {
      while (own === this.#following && (await look().catch(report))) {
        await pause();
        if (!this.isConnected) await new Promise((resume) => this.addEventListener("load", resume, { once: true }));
      }
    })();
    return () => {
      if (own === this.#following) this.#following = undefined;
    };
  }

  /** @internal */
  protected override drawn(): void {
    try {
      this.view?.("mark", JSON.stringify(this.#marks));
    } catch (refusal) {
      this.fail(refusal);
    }
  }
}
