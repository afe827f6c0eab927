// bpmn-js with its properties panel and token simulation, set up as their READMEs say.

import { BpmnPropertiesPanelModule, BpmnPropertiesProviderModule } from "bpmn-js-properties-panel";
import TokenSimulationModule from "bpmn-js-token-simulation";
import Modeler from "bpmn-js/lib/Modeler";
import "@bpmn-io/properties-panel/dist/assets/properties-panel.css";
import "bpmn-js-token-simulation/assets/css/bpmn-js-token-simulation.css";
import "bpmn-js/dist/assets/bpmn-font/css/bpmn.css";
import "bpmn-js/dist/assets/bpmn-js.css";
import "bpmn-js/dist/assets/diagram-js.css";

/** The build puts it here. */
/* global FIRST_DIAGRAM */

const modeler = new Modeler({
  container: "#canvas",
  propertiesPanel: { parent: "#properties" },
  additionalModules: [BpmnPropertiesPanelModule, BpmnPropertiesProviderModule, TokenSimulationModule],
});
await modeler.importXML(FIRST_DIAGRAM);

document.querySelector("body > input").addEventListener("change", async ({ target }) => modeler.importXML(await target.files[0].text()));

// Enter does what dropping a task on a flow does.
let count = 0;
addEventListener("keydown", ({ key }) => {
  if (key !== "Enter") return;
  const [flow] = modeler.get("elementRegistry").get(`prepare${60 + count}`).outgoing;
  const [from, to] = flow.waypoints;
  const businessObject = modeler.get("bpmnFactory").create("bpmn:UserTask", { id: `inserted${++count}` });
  const middle = { x: (from.x + to.x) / 2, y: (from.y + to.y) / 2 };
  const shape = modeler.get("modeling").createShape({ type: "bpmn:UserTask", businessObject }, middle, flow);
  if (shape.outgoing.length === 0) throw new Error("the task is not on the flow");
  modeler.get("selection").select(shape);
});
