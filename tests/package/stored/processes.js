// Definitions whose instances stop in the middle of everything. Each step that is done adds its id to `log`.

import { readFileSync } from "node:fs";

/** Longer than the saved stores will be in use. */
export const AGES = "P36500D";

const logs = (id) => [{ to: "log", value: `log += '${id} '` }];
const step = (kind, id, more) => ({ id, kind, ...more });
const note = (id) => step("assign", id, { set: logs(id) });
const task = (id, more) => step("task", id, { candidateGroups: ["staff"], output: logs(id), ...more });
const job = (id, more) => step("invoke", id, { topic: id, input: "7", output: logs(id), ...more });
const inOrder = (id, ...steps) => step("sequence", id, { steps });
const processOf = (id, body, more) => ({ id, open: true, variables: [{ name: "log", initial: "''" }], body, ...more });

const branches = [
  task("claimed", { form: [{ name: "verdict", type: "string", options: ["yes", "no"] }], due: AGES }),
  task("delegated", { assignee: "kim" }),
  job("ready"),
  job("leased"),
  job("pausing", { retry: { delay: AGES } }),
  job("broken"),
  inOrder("sleeping", step("wait", "timer", { timer: { after: AGES } }), note("woken")),
  step("wait", "listening", { signal: "bell", output: logs("listening") }),
  inOrder("watching", step("wait", "condition", { condition: { when: "isOpen == true" } }), note("opened")),
  step("receive", "correlated", { message: "paid", correlate: [{ set: "order", key: "message.id" }], output: logs("correlated") }),
  inOrder("early", task("beforeMessage"), step("receive", "kept", { message: "early", output: logs("kept") })),
  inOrder("asked", step("receive", "question", { message: "ask", output: [] }), task("thinking"), step("reply", "answer", { message: "ask", data: "42" })),
  step("call", "calling", { process: "child", output: [{ to: "log", value: "log += result.log" }] }),
  step("forEach", "wide", { from: "1", to: "20", item: "number", parallel: true, collect: { value: "number", to: "numbers" }, body: task("member", { output: [] }) }),
  task("source"),
  note("target"),
  step("scope", "undoing", {
    body: inOrder("booking", step("empty", "flight", { onCompensate: note("flightUndone") }), step("empty", "hotel", { onCompensate: task("hotelUndone") }), step("throw", "refuse", { fault: "soldOut" })),
    onFault: [{ id: "failed", body: step("compensate", "undo") }],
  }),
  task("escalating", { onEvent: [{ id: "yearly", timer: { after: AGES, every: "P1Y" }, body: note("reminded") }] }),
];

export const DEFINITIONS = [
  processOf("child", task("called")),
  processOf("everything", step("flow", "all", { branches, links: [{ id: "link", from: "source", to: "target" }] }), {
    correlationSets: [{ name: "order", key: "7" }],
  }),
  processOf("held", task("held", { batch: { key: "1", min: 3, max: 5, maxWait: AGES } })),
  processOf("merged", inOrder("main", task("merged", { batch: { key: "1", max: 5, merge: true } }), task("carried"))),
  processOf("paused", job("paused", { batch: { key: "1", max: 5 } })),
  processOf("timed", note("timed"), { startTimers: [{ after: AGES }] }),
];

export const BPMN = {
  name: "review.bpmn",
  content: `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:flowable="http://flowable.org/bpmn" targetNamespace="urn:example">
  <process id="review" isExecutable="true">
    <startEvent id="start"/><sequenceFlow id="a" sourceRef="start" targetRef="split"/>
    <parallelGateway id="split"/>
    <sequenceFlow id="arrived" sourceRef="split" targetRef="join"/><sequenceFlow id="b" sourceRef="split" targetRef="read"/>
    <userTask id="read" flowable:assignee="kim">
      <multiInstanceLoopCharacteristics isSequential="true"><loopCardinality>3</loopCardinality></multiInstanceLoopCharacteristics>
    </userTask>
    <boundaryEvent id="late" attachedToRef="read"><timerEventDefinition><timeDuration>${AGES}</timeDuration></timerEventDefinition></boundaryEvent>
    <sequenceFlow id="c" sourceRef="read" targetRef="join"/><sequenceFlow id="d" sourceRef="late" targetRef="end"/>
    <parallelGateway id="join"/><sequenceFlow id="e" sourceRef="join" targetRef="sign"/>
    <userTask id="sign" flowable:assignee="kim"/><sequenceFlow id="f" sourceRef="sign" targetRef="end"/>
    <endEvent id="end"/>
  </process>
</definitions>`,
};

const described = (name) => ({ name, content: readFileSync(new URL(`../../browser/orders/${name}`, import.meta.url), "utf8") });

export const BPEL = [described("orders.wsdl"), described("orders.xsd"), {
  name: "sale.bpel",
  content: `<process name="sale" targetNamespace="urn:example:sale" xmlns:o="urn:example:orders" xmlns="http://docs.oasis-open.org/wsbpel/2.0/process/executable">
  <import namespace="urn:example:orders" location="orders.wsdl" importType="http://schemas.xmlsoap.org/wsdl/"/>
  <partnerLinks><partnerLink name="customer" partnerLinkType="o:Selling" myRole="shop"/></partnerLinks>
  <variables>
    <variable name="order" messageType="o:Order"/><variable name="payment" messageType="o:Payment"/><variable name="status" messageType="o:Status"/>
  </variables>
  <correlationSets><correlationSet name="purchase" properties="o:id"/></correlationSets>
  <sequence>
    <receive partnerLink="customer" operation="place" variable="order" createInstance="yes">
      <correlations><correlation set="purchase" initiate="yes"/></correlations>
    </receive>
    <receive partnerLink="customer" operation="pay" variable="payment"><correlations><correlation set="purchase"/></correlations></receive>
    <assign><copy><from>concat($order.body/o:line/o:item, ' for ', $payment.body/o:amount)</from><to variable="status" part="status"/></copy></assign>
    <reply partnerLink="customer" operation="place" variable="status"/>
  </sequence>
</process>`,
}];
