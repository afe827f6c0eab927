//! Results as the JUnit XML that CI systems read.

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::Outcome;

/// XML 1.0 has no way to write these characters.
fn allowed(text: &str) -> String {
    let is_barred = |c: char| c.is_control() && c != '\n' || matches!(c, '\u{fffe}' | '\u{ffff}');
    text.replace(is_barred, " ")
}

/// Coverage that is too low is one more case that fails.
pub fn report(outcomes: &[Outcome], shortfalls: &[String]) -> std::io::Result<Vec<u8>> {
    let errors = outcomes.iter().filter(|it| it.error.is_some()).count();
    let failures = outcomes.iter().filter(|it| !it.passed).count() - errors + shortfalls.len();
    let seconds: f64 = outcomes.iter().map(|it| it.seconds).sum();
    let totals = [
        ("name", "tabane test".to_owned()),
        ("tests", (outcomes.len() + shortfalls.len()).to_string()),
        ("failures", failures.to_string()),
        ("errors", errors.to_string()),
        ("time", format!("{seconds:.3}")),
    ];
    let totals = || totals.iter().map(|(name, value)| (*name, value.as_str()));
    let cases = |writer: &mut Writer<Vec<u8>>| {
        for outcome in outcomes {
            let kind = if outcome.error.is_some() {
                "error"
            } else {
                "failure"
            };
            case(
                writer,
                &outcome.file,
                &outcome.name,
                outcome.seconds,
                kind,
                &outcome.details(),
            )?;
        }
        for shortfall in shortfalls {
            case(
                writer,
                "coverage",
                shortfall,
                0.0,
                "failure",
                std::slice::from_ref(shortfall),
            )?;
        }
        Ok(())
    };
    let mut writer = Writer::new_with_indent(Vec::new(), ' ', 2);
    writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    writer
        .create_element("testsuites")
        .with_attributes(totals())
        .write_inner_content(|writer| {
            let suite = writer.create_element("testsuite").with_attributes(totals());
            suite.write_inner_content(cases).map(drop)
        })?;
    Ok(writer.into_inner())
}

fn case(
    writer: &mut Writer<Vec<u8>>,
    class: &str,
    name: &str,
    seconds: f64,
    kind: &str,
    details: &[String],
) -> std::io::Result<()> {
    let element = writer.create_element("testcase").with_attributes([
        ("classname", &*allowed(class)),
        ("name", &*allowed(name)),
        ("time", &*format!("{seconds:.3}")),
    ]);
    let Some(first) = details.first() else {
        return element.write_empty().map(drop);
    };
    let problem = |writer: &mut Writer<Vec<u8>>| {
        let element = writer
            .create_element(kind)
            .with_attribute(("message", &*allowed(first)));
        element
            .write_text_content(BytesText::new(&allowed(&details.join("\n"))))
            .map(drop)
    };
    element.write_inner_content(problem).map(drop)
}
