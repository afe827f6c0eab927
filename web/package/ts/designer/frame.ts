// Starts the designer's module in a frame, which keeps its styles, keys and failures apart from the page's.

import { PARTS, SCRIPT } from "../generated/designer.js";

/** The methods of web/designer/src/embedding.rs. */
export interface View {
  /** Takes a file's text, or its name and bytes. Resolves with why it cannot be read, if it cannot. */
  (method: "open", textOrName: string, bytes?: Uint8Array): Promise<string | undefined>;
  (method: "text" | "problems"): string;
  (method: "isEdited"): boolean;
  (method: "selected"): string | undefined;
  (method: "select", id: string): string | undefined;
  (method: "mark", marks: string): void;
}

export type Report = "change" | "select";

/** What the frame's script hands over. */
interface Bindings {
  load(): Promise<unknown>;
  embed(isViewer: boolean, tell: (report: Report) => void): Promise<View>;
  style: string;
}

/** Call it before the frame is put into the page. It never settles if the frame is taken out first. */
export async function start(frame: HTMLIFrameElement, isViewer: boolean, tell: (report: Report) => void): Promise<View> {
  frame.srcdoc = '<!doctype html><html lang="en"><title>Tabane</title>';
  await new Promise((loaded) => frame.addEventListener("load", loaded, { once: true }));
  const inner = frame.contentWindow as typeof window;
  const { load, embed, style } = await new Promise<Bindings>((resolve, reject) => {
    Object.assign(inner, { tabaneParts: { ...PARTS }, takeTabane: resolve });
    const onerror = () => reject(new Error(`${SCRIPT} could not be loaded`));
    inner.document.head.append(Object.assign(inner.document.createElement("script"), { type: "module", src: SCRIPT, onerror }));
  });
  await load();
  inner.document.head.append(Object.assign(inner.document.createElement("style"), { textContent: style }));
  return embed(isViewer, tell);
}
