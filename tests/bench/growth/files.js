// One long process in each format, and a BPEL process that adds up an order's lines with XPath.

const times = (/** @type {number} */ count, /** @type {(number: number) => string} */ part) => Array.from({ length: count }, (_, number) => part(number)).join("\n");

/** @typedef {{ name: string, content: string }} File */

/** @type {File} */
export const WSDL = {
  name: "sum.wsdl",
  content: `<definitions xmlns="http://schemas.xmlsoap.org/wsdl/" targetNamespace="urn:sum" xmlns:s="urn:sum"
      xmlns:xsd="http://www.w3.org/2001/XMLSchema" xmlns:plnk="http://docs.oasis-open.org/wsbpel/2.0/plnktype">
    <types><xsd:schema targetNamespace="urn:sum" elementFormDefault="qualified">
      <xsd:element name="order"><xsd:complexType><xsd:sequence>
        <xsd:element name="line" type="xsd:int" maxOccurs="unbounded"/>
      </xsd:sequence></xsd:complexType></xsd:element>
      <xsd:element name="total" type="xsd:int"/>
    </xsd:schema></types>
    <message name="Order"><part name="body" element="s:order"/></message>
    <message name="Total"><part name="body" element="s:total"/></message>
    <portType name="Adder"><operation name="add"><input message="s:Order"/><output message="s:Total"/></operation></portType>
    <plnk:partnerLinkType name="Adding"><plnk:role name="adder" portType="s:Adder"/></plnk:partnerLinkType>
  </definitions>`,
};

/** @type {(name: string, copies: number) => File} */
export const bpel = (name, copies) => ({
  name: `${name}.bpel`,
  content: `<process name="${name}" targetNamespace="urn:${name}" xmlns:s="urn:sum" xmlns="http://docs.oasis-open.org/wsbpel/2.0/process/executable">
    <import namespace="urn:sum" location="sum.wsdl" importType="http://schemas.xmlsoap.org/wsdl/"/>
    <partnerLinks><partnerLink name="client" partnerLinkType="s:Adding" myRole="adder"/></partnerLinks>
    <variables><variable name="order" messageType="s:Order"/><variable name="total" messageType="s:Total"/></variables>
    <sequence>
      <receive partnerLink="client" operation="add" variable="order" createInstance="yes"/>
      ${times(copies, (n) => `<assign name="add${n}"><copy><from>sum($order.body/s:line[. > ${n}])</from><to variable="total" part="body"/></copy></assign>`)}
      <reply partnerLink="client" operation="add" variable="total"/>
    </sequence>
  </process>`,
});

export const order = (/** @type {number} */ lines) =>
  `<e:Envelope xmlns:e="http://schemas.xmlsoap.org/soap/envelope/"><e:Body><order xmlns="urn:sum">${times(lines, () => "<line>1</line>")}</order></e:Body></e:Envelope>`;

/** @type {Record<string, (id: string, size: number) => File[]>} */
export const FORMATS = {
  JSON(id, size) {
    const steps = Array.from({ length: size }, (_, n) => ({ id: `t${n}`, kind: "task", candidateGroups: ["clerks"], title: "Case ${number}" }));
    return [{ name: `${id}.tabane.json`, content: JSON.stringify({ id, variables: [{ name: "number" }], body: { id: "all", kind: "sequence", steps } }) }];
  },
  BPMN(id, size) {
    const task = (/** @type {number} */ n) =>
      `<userTask id="t${n + 1}" name="Case \${number}" flowable:candidateGroups="clerks"/><sequenceFlow id="f${n}" sourceRef="t${n}" targetRef="t${n + 1}"/>`;
    const content = `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:flowable="http://flowable.org/bpmn" targetNamespace="urn:${id}">
      <process id="${id}" isExecutable="true"><startEvent id="t0"/>${times(size, task)}</process></definitions>`;
    return [{ name: `${id}.bpmn`, content }];
  },
  BPEL: (id, size) => [bpel(id, size), WSDL],
};
