use tabane_runtime::{Map, Value};

use crate::driver::*;

const VARIABLES: &str = r#"<variable name="element" element="s:order"/><variable name="typed" type="s:Order"/>
<variable name="count" type="xsd:int"/><variable name="big" type="xsd:long"/>
<variable name="flag" type="xsd:boolean"/><variable name="a-text" type="xsd:string"/>
<variable name="pair" messageType="s:Pair"/><variable name="twin" messageType="s:Order"/>"#;
const IN: &str = r#"<from variable="in" part="body"/>"#;
const ORDER: &str = r#"<answer region="east"><id>7</id><line>tea</line><line>rice</line></answer>"#;

fn copied(copies: &[(&str, &str, &str)], shown: &str) -> String {
    let copies = copies
        .iter()
        .map(|(options, from, to)| format!("<copy {options}>{from}{to}</copy>"));
    let assign = format!("<assign>{}</assign>", copies.collect::<String>());
    answer_after(VARIABLES, &(assign + &say(shown)))
}

fn to(variable: &str) -> String {
    format!(r#"<to variable="{variable}"/>"#)
}

#[test]
fn an_element_takes_the_attributes_and_children_of_another_and_keeps_its_name() {
    assert_eq!(copied(&[("", IN, &to("element"))], "$element"), ORDER);
    assert_eq!(copied(&[("", IN, &to("typed"))], "$typed"), ORDER);
    let rush = "<from><literal><s:rushOrder><s:id>1</s:id></s:rushOrder></literal></from>";
    let name = |options| copied(&[(options, rush, &to("element"))], "local-name($element)");
    assert_eq!(name(""), "order");
    assert_eq!(name(r#"keepSrcElementName="yes""#), "rushOrder");
}

#[test]
fn a_place_inside_a_variable_is_written_alone() {
    let write = |place: &str| {
        copied(
            &[("", IN, &to("element")), ("", "<from>'x'</from>", place)],
            "$element",
        )
    };
    assert_eq!(
        write("<to>$element/s:line[2]</to>"),
        ORDER.replace("rice", "x")
    );
    assert_eq!(
        write("<to>$element/s:line[1]/text()</to>"),
        ORDER.replace("tea", "x")
    );
    let query = r#"<to variable="element"><query>@region[. != "it's"]</query></to>"#;
    assert_eq!(write(query), ORDER.replace("east", "x"));
    assert_eq!(write("<to>$element/s:line</to>"), "fault selectionFailure");
    assert_eq!(write("<to>$element/s:none</to>"), "fault selectionFailure");
}

#[test]
fn simple_types_are_what_xpath_expects() {
    let literal = |text| format!("<from><literal>{text}</literal></from>");
    let shown = |text, variable, shown| copied(&[("", &literal(text), &to(variable))], shown);
    assert_eq!(shown(" 041 ", "count", "$count + 1"), "42");
    assert_eq!(shown("false", "flag", "not($flag)"), "true");
    assert_eq!(shown("9007199254740993", "big", "$big"), "9007199254740993");
    assert_eq!(
        shown(r#" &lt;a b="'"/> "#, "a-text", "$a-text"),
        r#" &lt;a b="'"/&gt; "#
    );
    let part = r#"<to variable="pair" part="urgent"/>"#;
    assert_eq!(
        copied(&[("", &literal("0"), part)], "boolean($pair.urgent)"),
        "false"
    );
}

#[test]
fn properties_are_read_and_written_where_their_aliases_say() {
    let region = r#"<to variable="in" property="s:region"/>"#;
    let shown = "concat(bpel:getVariableProperty('in', 's:region'), $in.body/@region)";
    let id = r#"<from variable="in" property="s:id"/>"#;
    assert_eq!(copied(&[("", id, region)], shown), "77");
}

#[test]
fn a_prefix_means_what_it_does_where_it_is_written() {
    let from = r#"<from xmlns:s="urn:other" xmlns:t="urn:shop">count($in.body/s:*) * 10 + count($in.body/t:*)</from>"#;
    assert_eq!(
        copied(&[("", from, &to("count"))], "concat($count, $in.body/s:id)"),
        "37"
    );
}

#[test]
fn copies_fault_as_the_standard_says() {
    let fault = |options, from, variable| copied(&[(options, from, &to(variable))], "'done'");
    let (whole, none) = (r#"<from variable="in"/>"#, "<from>$in.body/s:none</from>");
    assert_eq!(fault("", whole, "twin"), "done");
    assert_eq!(
        fault("", whole, "pair"),
        "fault mismatchedAssignmentFailure"
    );
    assert_eq!(
        fault("", whole, "element"),
        "fault mismatchedAssignmentFailure"
    );
    assert_eq!(fault("", IN, "twin"), "fault mismatchedAssignmentFailure");
    assert_eq!(
        fault("", r#"<from variable="twin"/>"#, "in"),
        "fault uninitializedVariable"
    );
    assert_eq!(fault("", none, "count"), "fault selectionFailure");
    assert_eq!(
        fault(r#"ignoreMissingFromData="yes""#, none, "count"),
        "done"
    );
    assert_eq!(
        fault("", "<from>$in.body/s:line</from>", "count"),
        "fault selectionFailure"
    );
    assert_eq!(
        fault("", "<from>1 +</from>", "count"),
        "fault subLanguageExecutionFault"
    );
    let nil = r#"<from><literal><s:line xmlns:i="http://www.w3.org/2001/XMLSchema-instance" i:nil="true"/></literal></from>"#;
    assert_eq!(fault("", nil, "a-text"), "fault selectionFailure");
    let line = "<from>$in.body/s:line[1]</from>";
    assert_eq!(
        fault(r#"keepSrcElementName="yes""#, line, "element"),
        "fault mismatchedAssignmentFailure"
    );
}

#[test]
fn an_assign_that_does_not_validate_writes_nothing() {
    let write = |text: &str| format!("<copy><from>'{text}'</from><to>$in.body/s:id</to></copy>");
    let attempt = |text| {
        let assign = format!(r#"<assign validate="yes">{}</assign>"#, write(text));
        let handler = r#"<faultHandlers><catch faultName="bpel:invalidVariables"><empty/></catch></faultHandlers>"#;
        answer_after(
            "",
            &format!(
                "<scope>{handler}{assign}</scope>{}",
                say("string($in.body/s:id)")
            ),
        )
    };
    assert_eq!([attempt("8"), attempt("eight")], ["8", "7"]);
}

#[test]
fn a_failing_initial_value_faults_in_the_scope_around() {
    let scope = r#"<scope><variables><variable name="n" type="xsd:int"><from>$in.body/s:none</from></variable></variables>
        <faultHandlers><catchAll><empty/></catchAll></faultHandlers><empty/></scope>"#;
    assert_eq!(answer_after("", scope), "fault scopeInitializationFailure");
}

#[test]
fn parts_go_to_and_from_variables_of_their_own() {
    let shop = Shop::new(
        VARIABLES,
        r#"<sequence>
          <receive partnerLink="client" operation="swap" createInstance="yes"><fromParts>
            <fromPart part="count" toVariable="count"/><fromPart part="urgent" toVariable="flag"/>
          </fromParts></receive>
          <assign><copy><from>$count * 2</from><to variable="count"/></copy></assign>
          <reply partnerLink="client" operation="swap"><toParts>
            <toPart part="urgent" fromVariable="flag"/><toPart part="count" fromVariable="count"/>
          </toParts></reply>
        </sequence>"#,
    );
    let parts = [
        ("count".into(), Value::Int(21)),
        ("urgent".into(), "<urgent>1</urgent>".into()),
    ];
    let sent = shop.post("swap", Map::from_iter(parts).into());
    assert_eq!(shop.answer(&sent), "<count>42</count><urgent>true</urgent>");
}

#[test]
fn a_stylesheet_gets_its_source_and_parameters() {
    let stylesheet = |content: &str| {
        format!(
            r#"<x:stylesheet version="1.0" xmlns:x="http://www.w3.org/1999/XSL/Transform" xmlns:s="urn:shop">{content}</x:stylesheet>"#
        )
    };
    let main = stylesheet(
        r#"<x:include href="lines.xsl"/><x:param name="mark"/><x:template match="/s:order"><r><x:apply-templates select="s:line"/></r></x:template>"#,
    );
    let lines = stylesheet(
        r#"<x:template match="s:line"><x:value-of select="concat(., $mark)"/></x:template>"#,
    );
    let transformed = |arguments: &str| {
        let steps = say(&format!("bpel:doXslTransform({arguments})"));
        let text = process("", &format!("<sequence>{START}{steps}{REPLY}</sequence>"));
        let shop = Shop::of(files(
            &text,
            &[("maps/main.xsl", &main), ("maps/lines.xsl", &lines)],
        ));
        shop.answer(&shop.post("ask", order("<s:line>a</s:line><s:line>b</s:line>")))
    };
    assert_eq!(
        transformed("'maps/main.xsl', $in.body, 'mark', '!'"),
        "a!b!"
    );
    assert_eq!(
        transformed("'maps/main.xsl', $in.body/s:line"),
        "fault xsltInvalidSource"
    );
    assert_eq!(
        transformed("'absent.xsl', $in.body"),
        "fault xsltStylesheetNotFound"
    );
}

#[test]
fn a_function_that_nothing_here_has_is_refused_with_its_line() {
    let text = process(
        "",
        &format!("<sequence>{START}\n{}{REPLY}</sequence>", say("s:now()")),
    );
    let error = tabane_formats::deploy(files(&text, &[])).err().unwrap();
    assert!(
        error.message.contains("shop.bpel:11:") && error.message.contains("now"),
        "{error:?}"
    );
}

#[test]
fn a_counter_stays_a_number_whatever_is_copied_to_it() {
    let each = format!(
        r#"<forEach counterName="i" parallel="no"><startCounterValue>1</startCounterValue><finalCounterValue>1</finalCounterValue>
           <scope><sequence><assign><copy><from>'2'</from><to variable="i"/></copy></assign>{}</sequence></scope></forEach>"#,
        say("string($in.body/s:line[$i])")
    );
    assert_eq!(answer_after("", &each), "rice");
}

#[test]
fn a_reference_needs_no_file_for_its_schema() {
    let variable = r#"<variable name="r" element="r:service-ref" xmlns:r="http://docs.oasis-open.org/wsbpel/2.0/serviceref"/>"#;
    let copy = r#"<assign validate="yes"><copy><from partnerLink="supplier" endpointReference="partnerRole"/><to variable="r"/></copy></assign>"#;
    let steps = copy.to_owned() + &say("string($r)");
    assert_eq!(answer_after(variable, &steps), "http://supplier.test/shop");
}

#[test]
fn a_nil_element_that_is_given_text_has_it() {
    let nil = r#"<from><literal><s:order xmlns:i="http://www.w3.org/2001/XMLSchema-instance"><s:line i:nil="true"/></s:order></literal></from>"#;
    let copies = [
        ("", nil, &*to("element")),
        ("", "<from>'tea'</from>", "<to>$element/s:line</to>"),
        ("", "<from>$element/s:line</from>", &*to("a-text")),
    ];
    assert_eq!(copied(&copies, "$a-text"), "tea");
}

#[test]
fn large_variables_with_one_text_stay_apart() {
    let lines = "<s:line>tea</s:line>".repeat(5_000);
    let large = format!("<from><literal><s:order>{lines}</s:order></literal></from>");
    let copies = [
        ("", &*large, r#"<to variable="twin" part="body"/>"#),
        ("", r#"<from variable="twin"/>"#, r#"<to variable="in"/>"#),
    ];
    let shown = "count($in.body/s:line | $twin.body/s:line)";
    assert_eq!(copied(&copies, shown), "10000");
}

#[test]
fn a_loop_over_a_large_variable_yields_and_keeps_few_of_its_values() {
    let each = r#"<forEach counterName="i" parallel="no"><startCounterValue>1</startCounterValue><finalCounterValue>60</finalCounterValue>
        <scope><assign><copy><from>$i</from><to>$in.body/s:id</to></copy></assign></scope></forEach>"#;
    let shown = say("string($in.body/s:id)");
    let shop = Shop::new(
        "",
        &format!("<sequence>{START}{each}{shown}{REPLY}</sequence>"),
    );
    let line = "x".repeat(2 << 20);
    let sent = shop.post(
        "ask",
        order(&format!("<s:id>0</s:id><s:line>{line}</s:line>")),
    );
    assert_eq!(sent.state.label(), "awaitingReply");
    shop.advance("PT1S");
    assert_eq!(shop.answer(&sent), "60");
    assert!(shop.history_bytes() < 10 * line.len());
}

#[test]
fn text_that_looks_like_markup_is_copied_as_text() {
    let shop = Shop::new(
        VARIABLES,
        &format!(
            r#"<sequence>{START}<assign><copy><from>$in.body/s:line</from><to variable="a-text"/></copy></assign>{}{REPLY}</sequence>"#,
            say("$a-text")
        ),
    );
    for text in [
        "&lt;s:admin/&gt;",
        "&lt;/s:answer&gt;]]&gt;&amp;amp;${1}&lt;a&gt;",
    ] {
        let sent = shop.post("ask", order(&format!("<s:line>{text}</s:line>")));
        assert_eq!(shop.answer(&sent), text);
    }
}
