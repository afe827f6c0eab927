//! The colours of a line of JSON or XML.

/// Splits a line into pieces, each with its CSS class. A line that is being typed need not be valid.
pub fn pieces(mut line: &str) -> Vec<(&'static str, &str)> {
    let is_punctuation = |c: char| c.is_whitespace() || "{}[],:".contains(c);
    let mut pieces = Vec::new();
    while let Some(first) = line.chars().next() {
        let (class, length) = if first == '"' {
            let mut is_escaped = false;
            let closing = line[1..].find(|c| {
                let closes = c == '"' && !is_escaped;
                is_escaped = c == '\\' && !is_escaped;
                closes
            });
            let length = closing.map_or(line.len(), |closing| closing + 2);
            (
                if line[length..].trim_start().starts_with(':') {
                    "name"
                } else {
                    "string"
                },
                length,
            )
        } else {
            let end = line.find(|c| c == '"' || is_punctuation(c) != is_punctuation(first));
            (
                if is_punctuation(first) {
                    "punctuation"
                } else {
                    "literal"
                },
                end.unwrap_or(line.len()),
            )
        };
        pieces.push((class, &line[..length]));
        line = &line[length..];
    }
    pieces
}

/// The same for XML: the names of tags, and what is in quotes.
pub fn xml_pieces(mut line: &str) -> Vec<(&'static str, &str)> {
    let mut pieces = Vec::new();
    while let Some(first) = line.chars().next() {
        let rest = &line[first.len_utf8()..];
        let (class, end) = match first {
            '"' => ("string", rest.find('"').map(|at| at + 1)),
            '<' => ("name", rest.find([' ', '>'])),
            _ => ("", rest.find(['"', '<'])),
        };
        let (piece, after) = line.split_at(first.len_utf8() + end.unwrap_or(rest.len()));
        pieces.push((class, piece));
        line = after;
    }
    pieces
}

#[test]
fn names_strings_and_literals_are_told_apart() {
    let classes = |line| {
        pieces(line)
            .into_iter()
            .filter(|(class, _)| *class != "punctuation")
            .collect::<Vec<_>>()
    };
    assert_eq!(
        classes(r#"{ "名": "a\":\\", "n": 1.5, "open"#),
        [
            ("name", r#""名""#),
            ("string", r#""a\":\\""#),
            ("name", r#""n""#),
            ("literal", "1.5"),
            ("string", r#""open"#)
        ]
    );
}
