// An application that edits a process, deploys it, and watches an instance of it.
import { Engine } from "tabane";
import "tabane/designer";

const [first, second] = document.querySelectorAll("tabane-designer");
const viewer = document.querySelector("tabane-viewer");
const task = (id) => ({ id, kind: "task", candidateGroups: ["clerks"] });

window.events = [];
for (const element of [first, second, viewer]) {
  for (const type of ["change", "select", "error"]) {
    element.addEventListener(type, (event) => {
      event.preventDefault();
      window.events.push(`${element.id} ${type}`);
    });
  }
}
first.value = { id: "leave", body: { id: "main", kind: "sequence", steps: [task("request"), task("approve")] } };
// As a framework binds it.
first.addEventListener("change", () => setTimeout((value) => (first.value = value), 50, first.value));

document.querySelector("#start").addEventListener("click", async () => {
  const engine = (window.engine = await Engine.open());
  await engine.deploy(first.value);
  viewer.follow(engine, (await engine.start("leave")).id, { every: 50 });
});
