import { Surface } from "./surface.js";

export interface Problem {
  severity: "error" | "warning";
  message: string;
  /** The id of the activity that has it, or null for the process itself. */
  activity: string | null;
}

/** `<tabane-designer>`. It fires `change` when the user has edited its `value`, once the typing pauses. */
export class DesignerElement extends Surface {
  constructor() {
    super(false);
  }

  /** What the engine's validator finds, errors first. It is null until the value is drawn. */
  get problems(): Problem[] | null {
    return this.view ? (JSON.parse(this.view("problems")) as Problem[]) : null;
  }
}
