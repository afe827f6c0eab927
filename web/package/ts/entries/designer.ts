// Importing this defines <tabane-designer> and <tabane-viewer>.

/// <reference lib="dom" preserve="true" />

import { DesignerElement } from "../designer/designer.js";
import { ViewerElement } from "../designer/viewer.js";

export { DesignerElement, ViewerElement };
export type { Problem } from "../designer/designer.js";
export type { InstanceSource, Mark, Marks } from "../designer/marks.js";
export type { FollowOptions } from "../designer/viewer.js";

declare global {
  interface HTMLElementTagNameMap {
    "tabane-designer": DesignerElement;
    "tabane-viewer": ViewerElement;
  }
}

for (const [name, element] of Object.entries({ "tabane-designer": DesignerElement, "tabane-viewer": ViewerElement })) {
  if (globalThis.customElements && !customElements.get(name)) customElements.define(name, element);
}
