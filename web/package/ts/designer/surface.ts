// What the designer and the viewer have in common.

import type { DefinitionObject } from "../deployment.js";
import { type View, start } from "./frame.js";
import { PROBE_STYLE, copyTheme, makeProbes } from "./theme.js";

const STYLE = `
  :host { display: block; position: relative; height: 600px; }
  :host([hidden]) { display: none; }
  :host([theme="light"]) { color-scheme: light; }
  :host([theme="dark"]) { color-scheme: dark; }
  iframe { position: absolute; inset: 0; width: 100%; height: 100%; border: 0; border-radius: inherit; opacity: 0; }
  .drawn { opacity: 1; }
  ${PROBE_STYLE}`;

/** @internal */
export type Source = string | { name: string; bytes: Uint8Array };

/** One stay of the element in the page. */
interface Stay {
  frame: HTMLIFrameElement;
  view?: View;
  isOpening?: boolean;
}

/** A server that renders pages may import this module. */
const Base: typeof HTMLElement = globalThis.HTMLElement ?? class {};

/** It fires `load` once a value is drawn, `error` if one cannot be, and `select` when the user selects something. */
export abstract class Surface extends Base {
  static readonly observedAttributes = ["aria-label"];

  readonly #root = this.attachShadow({ mode: "open" });
  readonly #isViewer: boolean;
  readonly #resizing = new ResizeObserver(() => this.#copyTheme());
  #stay: Stay | undefined;
  /** The text that was last drawn, before any edits. */
  #text = "";
  /** What is yet to be drawn. */
  #next: Source | undefined;
  /** The value at the last `change`. A framework may hand it back when the user has typed on. */
  #reported: string | undefined;
  #selected: string | null = null;

  /** @internal */
  constructor(isViewer: boolean) {
    super();
    this.#isViewer = isViewer;
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(STYLE);
    this.#root.adoptedStyleSheets = [sheet];
    this.#root.append(...makeProbes());
    this.#root.addEventListener("transitionend", () => this.#copyTheme());
  }

  /**
   * The text of a `*.tabane.json` or BPMN file. A definition can be given as an object too. Setting it fires no
   * `change`, and leaves nothing to undo.
   */
  get value(): string {
    if (typeof this.#next === "string") return this.#next;
    return this.#stay?.view?.("isEdited") ? this.#stay.view("text") : this.#text;
  }

  set value(value: string | DefinitionObject | null | undefined) {
    const text = typeof value === "object" && value ? JSON.stringify(value, null, 2) : String(value ?? "");
    if (text !== this.#reported && text !== this.value) this.show(text);
  }

  /** The id of the selected activity, or null for the process itself. */
  get selected(): string | null {
    return this.#selected;
  }

  set selected(id: string | null) {
    this.#selected = id;
    if (this.view) this.#select(this.view);
  }

  /** @internal It is there while the value is drawn. */
  protected get view(): View | undefined {
    return this.#next === undefined ? this.#stay?.view : undefined;
  }

  /** @internal */
  protected show(source: Source): void {
    [this.#next, this.#reported] = [source, undefined];
    if (this.#stay) void this.#draw(this.#stay);
  }

  /** @internal */
  protected drawn(): void {}

  /** @internal */
  protected fail(cause: unknown): void {
    const error = typeof cause === "string" ? new Error(cause) : (cause as Error);
    if (this.dispatchEvent(new ErrorEvent("error", { error, message: error.message, cancelable: true }))) console.error("tabane:", error);
  }

  /** @internal */
  connectedCallback(): void {
    // Properties that were set before the element was defined hide those of the class.
    for (const name of ["value", "selected", "marks"].filter((name) => Object.hasOwn(this, name))) {
      const early: unknown = Reflect.get(this, name);
      Reflect.deleteProperty(this, name);
      Reflect.set(this, name, early);
    }
    const stay: Stay = (this.#stay = { frame: document.createElement("iframe") });
    this.#next ??= this.#text;
    this.attributeChangedCallback();
    const started = start(stay.frame, this.#isViewer, (report) => {
      if (report === "change") this.#reported = this.value;
      else this.#selected = stay.view?.("selected") ?? null;
      this.dispatchEvent(new Event(report, { bubbles: true }));
    });
    this.#root.append(stay.frame);
    // Transitions do not run while the element is hidden.
    this.#resizing.observe(this);
    started.then(
      (view) => this.#draw(Object.assign(stay, { view })),
      (error) => stay === this.#stay && this.fail(error),
    );
  }

  /** @internal */
  disconnectedCallback(): void {
    // The typing has not paused yet, and the frame will never tell of it.
    const isUnreported = this.view && this.value !== (this.#reported ?? this.#text);
    this.#text = this.value;
    this.#resizing.disconnect();
    this.#stay?.frame.remove();
    this.#stay = undefined;
    if (isUnreported) {
      this.#reported = this.#text;
      this.dispatchEvent(new Event("change", { bubbles: true }));
    }
  }

  /** @internal */
  attributeChangedCallback(): void {
    if (this.#stay) this.#stay.frame.title = this.ariaLabel ?? (this.#isViewer ? "Process diagram" : "Process designer");
  }

  #select(view: View): void {
    this.#selected = view("select", this.#selected ?? "") ?? null;
  }

  #copyTheme(): void {
    const inner = this.#stay?.frame.contentDocument?.documentElement;
    if (inner) copyTheme(this.#root, inner);
  }

  async #draw(stay: Stay): Promise<void> {
    const [{ view }, source] = [stay, this.#next];
    if (!view || stay.isOpening || stay !== this.#stay || source === undefined) return;
    stay.isOpening = true;
    const refusal = await (typeof source === "string" ? view("open", source) : view("open", source.name, source.bytes));
    stay.isOpening = false;
    if (stay !== this.#stay) return;
    if (!refusal) this.#text = typeof source === "string" ? source : view("text");
    if (source !== this.#next) return this.#draw(stay);
    this.#next = undefined;
    this.#select(view);
    this.#copyTheme();
    this.drawn();
    stay.frame.className = "drawn";
    if (refusal) this.fail(refusal);
    else this.dispatchEvent(new Event("load"));
  }
}
