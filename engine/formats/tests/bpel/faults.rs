use tabane_runtime::InstanceState;

use crate::driver::*;

const BY_MESSAGE: &str = r#"faultVariable="f" faultMessageType="s:Order""#;
const BY_ELEMENT: &str = r#"faultVariable="f" faultElement="s:order""#;
const BY_MEMBER: &str = r#"faultVariable="f" faultElement="s:rushOrder""#;

/// The position of the handler that takes the fault `s:oops`.
fn taker(data: &str, catches: &[&str]) -> String {
    let catches = catches.iter().enumerate();
    let catches: String = catches
        .map(|(n, it)| format!("<catch {it}>{}</catch>", say(&n.to_string())))
        .collect();
    let rush = r#"<variable name="rush" element="s:rushOrder"><from><literal><s:rushOrder/></literal></from></variable>"#;
    let scope = format!(
        r#"<scope><faultHandlers>{catches}<catchAll>{}</catchAll></faultHandlers><throw faultName="s:oops" {data}/></scope>"#,
        say("'all'")
    );
    answer_after(rush, &scope)
}

#[test]
fn handlers_are_chosen_by_name_and_then_by_data() {
    let named = |rest: &str| format!(r#"faultName="s:oops" {rest}"#);
    let (plain, message, element) = (named(""), named(BY_MESSAGE), named(BY_ELEMENT));
    let mut catches = vec![BY_ELEMENT, BY_MESSAGE, &plain, &element, &message];
    while let Some(last) = catches.len().checked_sub(1) {
        assert_eq!(taker(r#"faultVariable="in""#, &catches), last.to_string());
        catches.pop();
    }
    assert_eq!(taker("", &[&message, BY_ELEMENT]), "all");
    assert_eq!(
        taker(
            r#"faultVariable="rush""#,
            &[BY_MESSAGE, BY_ELEMENT, BY_MEMBER]
        ),
        "2"
    );
    assert_eq!(
        taker(r#"faultVariable="rush""#, &[BY_MESSAGE, BY_ELEMENT]),
        "1"
    );
    assert_eq!(taker(r#"faultVariable="in""#, &[BY_MEMBER]), "all");
}

#[test]
fn a_rethrown_fault_has_its_first_data() {
    let spoil = r#"<assign><copy><from>0</from><to>$f.body/s:id</to></copy></assign>"#;
    let scopes = format!(
        r#"<scope><faultHandlers><catch {BY_ELEMENT}><scope>{}</scope></catch></faultHandlers>
           <scope><faultHandlers><catch {BY_MESSAGE}><sequence>{spoil}<rethrow/></sequence></catch></faultHandlers>
             <throw faultName="s:oops" faultVariable="in"/></scope></scope>"#,
        say("string($f/s:id)")
    );
    assert_eq!(answer_after("", &scopes), "7");
}

#[test]
fn a_standard_fault_exits_where_a_scope_says_so() {
    let outcome = |inner: &str, fault: &str| {
        let scopes = format!(
            r#"<scope exitOnStandardFault="yes"><faultHandlers><catchAll>{}</catchAll></faultHandlers>
               <scope {inner}><faultHandlers><catchAll>{}</catchAll></faultHandlers><throw faultName="{fault}"/></scope></scope>"#,
            say("'outer'"),
            say("'inner'")
        );
        let shop = Shop::new("", &format!("<sequence>{START}{scopes}{REPLY}</sequence>"));
        (shop.call("ask", "1"), shop.instances()[0].state)
    };
    let caught = ("inner".to_owned(), InstanceState::Completed);
    assert_eq!(
        outcome("", "bpel:selectionFailure"),
        ("fault terminated".to_owned(), InstanceState::Terminated)
    );
    assert_eq!(outcome("", "bpel:joinFailure"), caught);
    assert_eq!(outcome("", "s:selectionFailure"), caught);
    assert_eq!(
        outcome(r#"exitOnStandardFault="no""#, "bpel:selectionFailure"),
        caught
    );
}

#[test]
fn links_of_one_name_in_two_flows_stay_apart() {
    let flow = |condition: &str, step: String| {
        format!(
            r#"<flow suppressJoinFailure="yes"><links><link name="go"/></links>
              <empty name="go"><sources><source linkName="go"><transitionCondition>{condition}</transitionCondition></source></sources></empty>
              <sequence><targets><joinCondition>not($go)</joinCondition><target linkName="go"/></targets>{step}</sequence></flow>"#
        )
    };
    let flows = flow("$in.body/s:none", say("'first'")) + &flow("$in.body/s:id", say("'second'"));
    assert_eq!(answer_after("", &flows), "first");
}

#[test]
fn timers_and_counts_refuse_what_is_not_of_their_type() {
    let fault = "fault invalidExpressionValue";
    assert_eq!(answer_after("", "<wait><for>'soon'</for></wait>"), fault);
    assert_eq!(
        answer_after("", "<wait><until>$in.body/s:line[1]</until></wait>"),
        fault
    );
    let counted = |last: &str| {
        let range = format!(
            "<startCounterValue>1</startCounterValue><finalCounterValue>{last}</finalCounterValue>"
        );
        answer_after(
            "",
            &format!(
                r#"<forEach counterName="i" parallel="no">{range}<scope>{}</scope></forEach>"#,
                say("$i")
            ),
        )
    };
    assert_eq!(
        [
            counted("$in.body/s:id"),
            counted("1.5"),
            counted("4294967296")
        ],
        ["7", fault, fault]
    );

    let wait = "<wait><for>concat('P', $in.body/s:id, 'D')</for></wait>";
    let shop = Shop::new(
        "",
        &format!("<sequence>{START}{wait}{}{REPLY}</sequence>", say("'late'")),
    );
    let sent = shop.send("ask", "2");
    shop.advance("P1D");
    assert_eq!(shop.answer(&sent), "awaitingReply");
    shop.advance("P1DT1M");
    assert_eq!(shop.answer(&sent), "late");
}

#[test]
fn text_that_is_thrown_stays_text() {
    let text = r#"<variable name="text" type="xsd:string"><from>'&lt;order xmlns="urn:shop"/>'</from></variable>"#;
    let scope = format!(
        r#"<scope><faultHandlers><catch {BY_ELEMENT}>{}</catch><catchAll>{}</catchAll></faultHandlers>
           <throw faultName="s:oops" faultVariable="text"/></scope>"#,
        say("'element'"),
        say("'text'")
    );
    assert_eq!(answer_after(text, &scope), "text");
}

#[test]
fn a_fault_of_no_namespace_is_not_the_standard_one_of_its_name() {
    let throw = r#"<bpel:throw xmlns="" faultName="selectionFailure"/>"#;
    let scope = format!(r#"<scope exitOnStandardFault="yes">{throw}</scope>"#);
    assert_eq!(answer_after("", &scope), "fault {}selectionFailure");
}
