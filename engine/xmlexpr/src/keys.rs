//! Correlation keys. Messages are routed before their definition is known, so a key's source stands alone.

use tabane_expr::{Expression, Language, Purpose, SyntaxError, Value};
use tabane_wsdl::namespaces::XSD;
use tabane_wsdl::{DataType, Primitive, Schemas};
use tabane_xml::QName;
use tabane_xpath::{Error, Object};

use crate::XmlLanguage;
use crate::compiling::Compiled;
use crate::copying::Source;
use crate::faults::EXECUTION;
use crate::sources::{declare_namespace, split_declarations};

/// No expression of our own language starts so.
pub const MARK: &str = "xpath: ";

pub fn standing_alone(source: &str, compiled: &Compiled) -> String {
    let namespaces = compiled.uses.namespaces.iter();
    let foreign =
        namespaces.filter(|(prefix, it)| (&***prefix, &***it) != ("tabane", crate::TABANE));
    let declarations: String = foreign.map(|(a, b)| declare_namespace(a, b)).collect();
    [
        MARK,
        &declarations,
        source[split_declarations(source).1..].trim(),
    ]
    .concat()
}

/// Reads the source of a compiled key, if it is XPath.
pub fn parse_key(source: &str) -> Option<Result<Expression, SyntaxError>> {
    let source = source.strip_prefix(MARK)?;
    Some(XmlLanguage::default().parse(source, Purpose::Key, &|_| None))
}

/// How `tabane:key` is to compare values of a type.
pub fn key_kind(content: &DataType, schemas: &Schemas) -> &'static str {
    let derives = |base| schemas.derives(content, &QName::new(XSD, base));
    match schemas.primitive(content) {
        Some(Primitive::Boolean) => "boolean",
        Some(Primitive::Number) => "number",
        _ if derives("string") && !derives("token") => "text",
        _ => "token",
    }
}

/// One key from kinds and values by turns. Equal values give equal keys, however they are spelt.
pub fn join(arguments: &[Object]) -> Result<String, Error> {
    let mut values = Vec::new();
    for [kind, value] in arguments.as_chunks().0 {
        let text = Source::of(value.clone())?.text()?;
        let token = text.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
        values.push(Value::from(match (&*kind.to_string(), &*token) {
            ("text", _) => text,
            ("boolean", "1") => "true".to_owned(),
            ("boolean", "0") => "false".to_owned(),
            ("number", _) => shortest_decimal(&token).unwrap_or(token),
            ("boolean" | "token", _) => token,
            _ => {
                let message = "a key's kind is 'text', 'token', 'number' or 'boolean'";
                return Err(Error::raised(EXECUTION, message));
            }
        }));
    }
    Ok(match &values[..] {
        [only] => only.to_text().to_string(),
        _ => Value::from(values).to_string(),
    })
}

/// Works on the digits, since an `xsd:long` or a decimal may have more than a float holds.
fn shortest_decimal(token: &str) -> Option<String> {
    if token.contains(['e', 'E']) {
        return Some(token.parse::<f64>().ok()?.to_string());
    }
    let digits = token.strip_prefix(['+', '-']).unwrap_or(token);
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    if !(whole.chars().chain(fraction.chars())).all(|it| it.is_ascii_digit()) || digits.is_empty() {
        return None;
    }
    let sign = if token.starts_with('-') { "-" } else { "" };
    Some(
        match (
            whole.trim_start_matches('0'),
            fraction.trim_end_matches('0'),
        ) {
            ("", "") => "0".to_owned(),
            ("", fraction) => format!("{sign}0.{fraction}"),
            (whole, "") => format!("{sign}{whole}"),
            (whole, fraction) => format!("{sign}{whole}.{fraction}"),
        },
    )
}
