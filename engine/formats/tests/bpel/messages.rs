use tabane_runtime::{Fault, Map, Value};

use crate::driver::*;

const SETS: &str = r#"<correlationSets><correlationSet name="order" properties="s:id s:region"/>
    <correlationSet name="id" properties="s:id"/></correlationSets>"#;
const OPEN: &str = r#"<receive partnerLink="client" operation="tell" variable="in" createInstance="yes">
    <correlations><correlation set="order" initiate="yes"/><correlation set="id" initiate="yes"/></correlations></receive>"#;

fn take(operation: &str, set: &str, more: &str) -> String {
    format!(
        r#"<receive partnerLink="client" operation="{operation}" variable="in" {more}><correlations><correlation set="{set}"/></correlations></receive>"#
    )
}

fn reply(operation: &str, text: &str, more: &str) -> String {
    say(text)
        + &format!(r#"<reply partnerLink="client" operation="{operation}" variable="out" {more}/>"#)
}

fn opened(declarations: &str, steps: &str) -> Shop {
    let shop = Shop::new(
        "",
        &format!("{declarations}{SETS}<sequence>{OPEN}{steps}</sequence>"),
    );
    shop.send("tell", "1");
    shop
}

#[test]
fn keys_are_equal_however_their_values_are_spelt() {
    let shop = opened(
        "",
        &(take("ask", "order", "") + &reply("ask", "'here'", "")),
    );
    shop.send("tell", "9007199254740992");
    assert_eq!(shop.call("ask", "9007199254740993"), "waiting");
    assert_eq!(shop.call("ask", " +001 "), "here");
    assert_eq!(shop.call("tell", "9007199254740992"), "delivered");
    let faults = shop
        .instances()
        .into_iter()
        .filter_map(|it| Some(it.fault?.name.to_string()));
    assert_eq!(faults.collect::<Vec<_>>(), ["correlationViolation"]);
}

#[test]
fn a_request_waits_for_its_receive() {
    let wait = "<wait><for>'PT1M'</for></wait>";
    let keyless = r#"<receive partnerLink="client" operation="amend" variable="in"/>"#;
    let steps = [
        wait,
        &take("ask", "id", ""),
        &reply("ask", "'keyed'", ""),
        keyless,
        &reply("amend", "'any'", ""),
    ];
    let shop = opened("", &steps.concat());
    let sent = [shop.send("amend", "5"), shop.send("ask", "1")];
    assert_eq!(
        sent.each_ref().map(|it| shop.answer(it)),
        ["waiting", "waiting"]
    );
    shop.advance("PT1M");
    assert_eq!(sent.each_ref().map(|it| shop.answer(it)), ["any", "keyed"]);
}

#[test]
fn exchanges_pair_each_reply_with_its_request() {
    let scope = |steps: &[&str]| {
        let exchanges = r#"<messageExchanges><messageExchange name="a"/><messageExchange name="b"/></messageExchanges>"#;
        opened(
            "",
            &format!(
                "<scope>{exchanges}<sequence>{}</sequence></scope>",
                steps.concat()
            ),
        )
    };
    let [a, b] = ["a", "b"].map(|name| format!(r#"messageExchange="{name}""#));
    let (first, second) = (take("ask", "id", &a), take("ask", "id", &b));
    let answers =
        |shop: Shop| [shop.send("ask", "1"), shop.send("ask", "1")].map(|it| shop.answer(&it));
    let (to_a, to_b) = (reply("ask", "'a'", &a), reply("ask", "'b'", &b));
    assert_eq!(answers(scope(&[&first, &second, &to_b, &to_a])), ["a", "b"]);
    assert_eq!(
        answers(scope(&[&first, &first, &to_a])),
        ["fault conflictingRequest"; 2]
    );
    assert_eq!(
        answers(scope(&[&first, &second, &to_b, &to_b])),
        ["fault missingRequest", "b"]
    );
}

#[test]
fn an_unanswered_request_is_a_fault_of_its_scope() {
    let exchange = r#"messageExchange="a""#;
    let outcome = |handler: &str, rest: &str| {
        let scope = format!(
            r#"<scope><messageExchanges><messageExchange name="a"/></messageExchanges>
               <faultHandlers><catch faultName="bpel:missingReply"><sequence>{handler}</sequence></catch></faultHandlers>
               <sequence>{}{rest}</sequence></scope>"#,
            take("ask", "id", exchange)
        );
        let outer = r#"<faultHandlers><catch faultName="s:oops"><empty/></catch></faultHandlers>"#;
        let after = take("amend", "id", "") + &reply("amend", "'alive'", "");
        let shop = opened("", &format!("<scope>{outer}{scope}</scope>{after}"));
        [shop.call("ask", "1"), shop.call("amend", "1")]
    };
    assert_eq!(
        outcome(&reply("ask", "'late'", exchange), ""),
        ["late", "alive"]
    );
    assert_eq!(outcome("<empty/>", ""), ["fault missingReply", "alive"]);
    assert_eq!(
        outcome("<empty/>", r#"<throw faultName="s:oops"/>"#),
        ["fault missingReply", "waiting"]
    );
}

#[test]
fn a_message_that_two_activities_await_is_a_fault() {
    let both = |set| {
        let branch = |set| {
            format!(
                "<sequence>{}{}</sequence>",
                take("ask", set, ""),
                reply("ask", "1", "")
            )
        };
        opened("", &format!("<flow>{}{}</flow>", branch("id"), branch(set))).call("ask", "1")
    };
    assert_eq!(
        [both("id"), both("order")],
        ["fault conflictingReceive", "fault ambiguousReceive"]
    );
}

#[test]
fn each_event_has_its_own_variables_sets_and_exchange() {
    let handler = format!(
        r#"<eventHandlers><onEvent partnerLink="client" operation="ask" variable="asked" element="s:order">
          <correlations><correlation set="own" initiate="yes"/></correlations>
          <scope><correlationSets><correlationSet name="own" properties="s:id"/></correlationSets>
          <sequence>{}{}{}</sequence></scope></onEvent></eventHandlers>"#,
        take("amend", "own", ""),
        reply("amend", "'amended'", ""),
        reply("ask", "$asked/s:id * 10", "")
    );
    let shop = opened(
        "",
        &format!("<scope>{handler}<wait><for>'P1D'</for></wait></scope>"),
    );
    let sent = [shop.send("ask", "4"), shop.send("ask", "5")];
    assert_eq!(shop.call("amend", "5"), "amended");
    assert_eq!(
        sent.each_ref().map(|it| shop.answer(it)),
        ["awaitingReply", "50"]
    );
    shop.send("amend", "4");
    assert_eq!(shop.answer(&sent[0]), "40");
}

#[test]
fn a_process_that_faults_before_its_start_activity_tells_the_sender() {
    let broken = r#"<variable name="n" type="xsd:int"><from>$in.body</from></variable>"#;
    assert_eq!(answer_after(broken, ""), "fault scopeInitializationFailure");
}

#[test]
fn an_invoke_goes_where_its_partner_link_says() {
    let invoke = format!(
        r#"<invoke partnerLink="supplier" operation="ask" inputVariable="in" outputVariable="out">
           <catch faultName="s:refused" faultVariable="why" faultMessageType="s:Reason">{}</catch></invoke>"#,
        say("string($why.body)")
    );
    let redirect = r#"<assign><copy><from partnerLink="client" endpointReference="myRole"/><to partnerLink="supplier"/></copy></assign>"#;
    let shop = Shop::new(
        "",
        &format!("<sequence>{START}{invoke}{redirect}{invoke}{REPLY}</sequence>"),
    );
    let sent = shop.send("ask", "3");
    let message = |fields: &[(&str, &str)]| {
        Value::from(Map::from_iter(
            fields.iter().map(|&(a, b)| (a.into(), b.into())),
        ))
    };
    let field = |input: &Value, name| short(&input.get(name).unwrap().to_text());

    let job = shop.job();
    assert_eq!(field(&job.input, "@address"), "http://supplier.test/shop");
    assert_eq!(
        field(&job.input, "body"),
        r#"<order region="east"><id>3</id></order>"#
    );
    shop.complete(job, Ok(message(&[("body", "fine")])));

    let job = shop.job();
    assert_eq!(
        field(&job.input, "@address"),
        "https://tabane.test/process-api/soap/shop/client"
    );
    let mut fault = Fault::new("{urn:shop}refused", "no");
    fault.data = message(&[
        ("@type", "{urn:shop}Reason"),
        ("body", r#"<reason xmlns="urn:shop">sold out</reason>"#),
    ]);
    shop.complete(job, Err(fault));
    assert_eq!(shop.answer(&sent), "sold out");
}

#[test]
fn a_start_message_that_its_key_held_back_starts_an_instance_once_the_key_is_free() {
    let join = r#"<receive partnerLink="client" operation="ask" variable="in" createInstance="yes">
        <correlations><correlation set="id" initiate="join"/></correlations></receive>"#;
    let steps = [
        join,
        &reply("ask", "'taken'", ""),
        "<wait><for>'PT1M'</for></wait>",
    ];
    let shop = Shop::new(
        "",
        &format!("{SETS}<sequence>{}</sequence>", steps.concat()),
    );
    let sent = ["1", "1", "1"].map(|id| shop.send("ask", id));
    for taken in 1..=3 {
        let answers = sent.each_ref().map(|it| shop.answer(it));
        assert_eq!(answers[..taken], ["taken"; 3][..taken]);
        assert_eq!(answers[taken..], ["waiting"; 3][taken..]);
        assert_eq!(shop.instances().len(), taken);
        shop.advance("PT1M");
    }
}

#[test]
fn instances_share_a_set_that_finds_none_of_them_alone() {
    let uses = |initiate: &str| {
        format!(
            r#"<correlations><correlation set="region" {initiate}/><correlation set="id" {initiate}/></correlations>"#
        )
    };
    let content = format!(
        r#"<correlationSets><correlationSet name="region" properties="s:region"/><correlationSet name="id" properties="s:id"/></correlationSets>
        <sequence><receive partnerLink="client" operation="tell" variable="in" createInstance="yes">{}</receive>{}
        <receive partnerLink="client" operation="ask" variable="in">{}</receive>{REPLY}</sequence>"#,
        uses(r#"initiate="yes""#),
        say("string($in.body/s:id)"),
        uses("")
    );
    let shop = Shop::new("", &content);
    assert_eq!(["1", "2"].map(|id| shop.call("tell", id)), ["delivered"; 2]);
    assert_eq!(
        ["3", "2", "1"].map(|id| shop.call("ask", id)),
        ["waiting", "2", "1"]
    );
}
