//! The `CSCBP_` views of a BPEL run, whose tables they are.

use serde_json::json;
use tabane_runtime::Caller;
use tabane_runtime::messages::SendMessage;
use tabane_runtime::repository::Resource;

use crate::support::*;

const WSDL: &str = r#"<definitions xmlns="http://schemas.xmlsoap.org/wsdl/" targetNamespace="urn:t" xmlns:t="urn:t"
    xmlns:xsd="http://www.w3.org/2001/XMLSchema" xmlns:plnk="http://docs.oasis-open.org/wsbpel/2.0/plnktype"
    xmlns:vprop="http://docs.oasis-open.org/wsbpel/2.0/varprop">
  <message name="Order"><part name="id" type="xsd:string"/></message>
  <portType name="Sale">
    <operation name="open"><input message="t:Order"/></operation>
    <operation name="pay"><input message="t:Order"/><output message="t:Order"/></operation>
  </portType>
  <plnk:partnerLinkType name="Sale"><plnk:role name="shop" portType="t:Sale"/></plnk:partnerLinkType>
  <vprop:property name="id" type="xsd:string"/>
  <vprop:propertyAlias propertyName="t:id" messageType="t:Order" part="id"/>
</definitions>"#;

const PROCESS: &str = r#"<process name="sale" targetNamespace="urn:p" xmlns:t="urn:t" suppressJoinFailure="yes"
    xmlns="http://docs.oasis-open.org/wsbpel/2.0/process/executable" xmlns:xsd="http://www.w3.org/2001/XMLSchema">
  <import namespace="urn:t" location="sale.wsdl" importType="http://schemas.xmlsoap.org/wsdl/"/>
  <partnerLinks><partnerLink name="buyer" partnerLinkType="t:Sale" myRole="shop"/></partnerLinks>
  <variables>
    <variable name="order" messageType="t:Order"/><variable name="n" type="xsd:int"><from>0</from></variable>
  </variables>
  <correlationSets><correlationSet name="byId" properties="t:id"/></correlationSets>
  <sequence name="main">
    <receive name="opened" partnerLink="buyer" operation="open" variable="order" createInstance="yes">
      <correlations><correlation set="byId" initiate="yes"/></correlations>
    </receive>
    <while name="loop"><condition>$n &lt; 2</condition>
      <flow name="round"><links><link name="isFirst"/></links>
        <assign name="count">
          <sources><source linkName="isFirst"><transitionCondition>$n = 1</transitionCondition></source></sources>
          <copy><from>$n + 1</from><to variable="n"/></copy>
        </assign>
        <empty name="then"><targets><target linkName="isFirst"/></targets></empty>
      </flow>
    </while>
    <scope name="guarded">
      <faultHandlers><catch faultName="t:late"><sequence name="mend">
        <receive name="paid" partnerLink="buyer" operation="pay" variable="order">
          <correlations><correlation set="byId"/></correlations>
        </receive>
        <reply name="thanks" partnerLink="buyer" operation="pay" variable="order"/>
      </sequence></catch></faultHandlers>
      <throw name="fail" faultName="t:late"/>
    </scope>
  </sequence>
</process>"#;

#[tokio::test]
async fn links_in_a_loop_correlation_and_a_fault_are_shown() {
    let (app, sql) = App::with_reader().await;
    let files = [("sale.bpel", PROCESS), ("sale.wsdl", WSDL)].map(|(name, text)| Resource {
        name: name.into(),
        content: text.as_bytes().into(),
    });
    let deploy = tabane_formats::deploy(files.into()).unwrap();
    app.engine
        .execute(&Caller::default(), deploy)
        .await
        .unwrap();
    let send = async |name| {
        let message = json!({ "name": name, "data": { "id": "<id>A-1</id>" } });
        app.run::<SendMessage>(message).await
    };
    send("buyer.open").await;

    let activities = "SELECT ActivityNumber, ActivityDefinitionName, ActivityKind, ParentNumber, ScopeNumber,
        RepeatNumber, State FROM CSCBP_TEST1_ACTIVITY WHERE ActivityDefinitionName <> 'catch' ORDER BY 1";
    let rows = [
        "1|sale#process|SCOPE|0|0|0|Executing",
        "2|main|SEQUENCE|1|1|0|Executing",
        "3|opened|RECEIVE|2|1|0|Completed",
        "4|loop|WHILE|2|1|0|Completed",
        "5|guarded|SCOPE|2|1|0|Faulting",
        "6|round|FLOW|4|1|6|Completed",
        "7|count|ASSIGN|6|1|6|Completed",
        "8|then|EMPTY|6|1|6|Completed",
        "9|round|FLOW|4|1|9|Completed",
        "10|count|ASSIGN|9|1|9|Completed",
        "11|then|EMPTY|9|1|9|Omitted",
        "12|fail|THROW|5|5|0|Faulted",
        "14|mend|SEQUENCE|13|5|0|Executing",
        "15|paid|RECEIVE|14|5|0|Awaiting",
        "16|thanks|REPLY|14|5|0|Unexecution",
    ];
    sql.expect(activities, &rows).await;
    let links = "SELECT LinkDefinitionName, RepeatNumber, State FROM CSCBP_TEST1_LINK ORDER BY 2";
    sql.expect(links, &["isFirst|6|1", "isFirst|9|0"]).await;
    let sets =
        "SELECT CorrelationSetName, CorrelationSetValue, State FROM CSCBP_TEST1_CORRELATIONSET";
    sql.expect(sets, &["byId|A-1|1"]).await;

    assert_eq!(
        send("buyer.pay").await["reply"],
        json!({ "id": "<id>A-1</id>" })
    );
    sql.expect(sets, &["byId|A-1|0"]).await;
    sql.expect("SELECT State FROM CSCBP_TEST1_PROCESS", &["Completed"])
        .await;
    let messages = "SELECT ActivityNumber, SendOrReceive FROM CSCBP_TEST1_MSG_RELATION ORDER BY 1";
    sql.expect(messages, &["3|R", "15|R", "16|S"]).await;
    let numbers = "SELECT VariableName, VariableValue FROM CSCBP_TEST1_NUM_VARIABLE";
    sql.expect(numbers, &["n|2"]).await;
    let orders =
        "SELECT VariableName, convert_from(VariableValue, 'UTF8') FROM CSCBP_TEST1_MSG_VARIABLE";
    sql.expect(orders, &[r#"order|{"id":"<id>A-1</id>"}"#])
        .await;
}
