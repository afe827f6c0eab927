//! What a source may have around its XPath, and how text is written into one.

use tabane_expr::SyntaxError;

const DECLARATION: &str = "declare namespace ";

/// Binds a prefix for the expression that follows, as XQuery does.
pub fn declare_namespace(prefix: &str, namespace: &str) -> String {
    format!("{DECLARATION}{prefix} = {}; ", quote_query(namespace))
}

/// The declarations at the start of a source, and the offset of what follows them.
pub fn split_declarations(source: &str) -> (Vec<(String, String)>, usize) {
    let declaration = |text: &'_ str| {
        let (prefix, rest) = text
            .trim_start()
            .strip_prefix(DECLARATION)?
            .split_once('=')?;
        let rest = rest.trim_start();
        let quote = rest.chars().next().filter(|it| matches!(it, '"' | '\''))?;
        let (namespace, rest) = rest[1..].split_once(quote)?;
        let rest = rest.trim_start().strip_prefix(';')?;
        let declared = (prefix.trim().to_owned(), unescape_query(namespace));
        Some((declared, rest.len()))
    };
    let (mut declared, mut offset) = (Vec::new(), 0);
    while let Some((next, left)) = declaration(&source[offset..]) {
        declared.push(next);
        offset = source.len() - left;
    }
    (declared, offset)
}

/// An expression that gives the text. XPath's literals have no escapes.
pub fn quote_text(text: &str) -> String {
    match (text.contains('\''), text.contains('"')) {
        (false, _) => format!("'{text}'"),
        (true, false) => format!("\"{text}\""),
        (true, true) => format!("concat('{}')", text.replace('\'', "', \"'\", '")),
    }
}

/// The literal that `tabane:query` takes, in which `&apos;` and `&amp;` are escapes.
pub fn quote_query(query: &str) -> String {
    let query = query.replace('&', "&amp;");
    match query.contains('"') {
        true => format!("'{}'", query.replace('\'', "&apos;")),
        false => format!("\"{query}\""),
    }
}

pub fn unescape_query(literal: &str) -> String {
    literal.replace("&apos;", "'").replace("&amp;", "&")
}

/// The texts and the expressions of a template, by turns. It starts and ends with a text.
pub fn split_template(source: &str) -> Result<Vec<&str>, SyntaxError> {
    let (mut pieces, mut rest) = (Vec::new(), source);
    while let Some((text, open)) = rest.split_once("${") {
        let start = source.len() - open.len() - 2;
        let unclosed = || SyntaxError::new("`${` is not closed", start..start + 2);
        let length = tabane_xpath::expression_length(open).ok_or_else(unclosed)?;
        pieces.extend([text, &open[..length]]);
        rest = &open[length + 1..];
    }
    pieces.push(rest);
    Ok(pieces)
}
