use crate::driver::*;

const PROCESS: &str = r#"<process name="shop" targetNamespace="urn:process" suppressJoinFailure="yes"
    xmlns="http://schemas.xmlsoap.org/ws/2003/03/business-process/" xmlns:s="urn:shop"
    xmlns:b="http://schemas.xmlsoap.org/ws/2003/03/business-process/" xmlns:xsd="http://www.w3.org/2001/XMLSchema">
  <partnerLinks><partnerLink name="client" partnerLinkType="s:Trade" myRole="shop"/></partnerLinks>
  <variables>
    <variable name="in" messageType="s:Order"/><variable name="out" messageType="s:Answer"/>
    <variable name="thrown" messageType="s:Order"/><variable name="n" type="xsd:int"/>
  </variables>
  <faultHandlers>
    <catch faultName="s:large" faultVariable="thrown"><sequence>
      <compensate scope="counting"/>
      <assign><copy>
        <from expression="concat(b:getVariableData('thrown', 'body', '/s:order/s:id'), ' undone to ', b:getVariableData('n'))"/>
        <to variable="out" part="body"/>
      </copy></assign>
      <reply partnerLink="client" portType="s:Shop" operation="ask" variable="out"/>
    </sequence></catch>
  </faultHandlers>
  <flow>
    <links><link name="asked"/><link name="counted"/></links>
    <receive partnerLink="client" portType="s:Shop" operation="ask" variable="in" createInstance="yes">
      <source linkName="asked"/>
    </receive>
    <scope name="counting">
      <target linkName="asked"/>
      <source linkName="counted" transitionCondition="b:getVariableData('n') = 0"/>
      <compensationHandler><assign><copy><from>-1</from><to variable="n"/></copy></assign></compensationHandler>
      <sequence>
        <assign><copy><from expression="0"/><to variable="n"/></copy></assign>
        <while condition="b:getVariableData('n') &lt; b:getVariableProperty('in', 's:id')">
          <assign><copy><from expression="b:getVariableData('n') + 1"/><to variable="n"/></copy></assign>
        </while>
      </sequence>
    </scope>
    <switch joinCondition="not(b:getLinkStatus('counted'))">
      <target linkName="counted"/>
      <case condition="b:getVariableData('n') > 9"><throw faultName="s:large" faultVariable="in"/></case>
      <case condition="b:getVariableData('n') = 9"><terminate/></case>
      <otherwise><sequence>
        <assign><copy><from variable="n"/><to variable="out" part="body"/></copy></assign>
        <reply partnerLink="client" portType="s:Shop" operation="ask" variable="out"/>
      </sequence></otherwise>
    </switch>
  </flow>
</process>"#;

#[test]
fn a_process_of_version_1_1_runs() {
    let shop = Shop::of(files(PROCESS, &[]));
    let answers = ["3", "12", "9", "0"].map(|id| shop.call("ask", id));
    assert_eq!(
        answers,
        [
            "3",
            "12 undone to -1",
            "fault terminated",
            "fault missingReply"
        ]
    );
}
