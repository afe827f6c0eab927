//! Where a source names variables, for editors. It need not be valid, since people are still typing it.

use std::ops::Range;

use tabane_expr::Name;
use tabane_xml::continues_name;

/// The calls that take a variable's name in quotes, as their first argument.
const TAKE_A_NAME: [&str; 2] = ["getVariableProperty", "validate"];
/// An escaped quote of `tabane:query`, and a real one of the same length.
const ESCAPED_QUOTE: (&str, &str) = ("&apos;", "'     ");

#[derive(Debug, Default)]
pub struct Mentions {
    /// Their spans have neither the `$` nor a part.
    pub names: Vec<Name>,
    /// The source ends in an expression, and not in a literal or in a template's text.
    pub ends_in_code: bool,
}

pub fn mentions(source: &str, is_template: bool) -> Mentions {
    let mut found = Mentions::default();
    if !is_template {
        found.ends_in_code = found.scan(source, 0);
        return found;
    }
    let mut rest = source;
    while let Some((_, open)) = rest.split_once("${") {
        let length = tabane_xpath::expression_length(open);
        let part = &open[..length.unwrap_or(open.len())];
        found.ends_in_code = found.scan(part, source.len() - open.len()) && length.is_none();
        rest = &open[part.len()..];
    }
    found
}

impl Mentions {
    /// Returns whether every literal is closed.
    fn scan(&mut self, text: &str, offset: usize) -> bool {
        // The function of each open parenthesis, and the position of its current argument.
        let mut calls: Vec<(&str, usize)> = Vec::new();
        let mut at = 0;
        while let Some(character) = text[at..].chars().next() {
            let before = &text[..at];
            at += character.len_utf8();
            let rest = &text[at..];
            match character {
                '$' => {
                    let end = rest.find(|it| it == '.' || !continues_name(it));
                    self.add(&rest[..end.unwrap_or(rest.len())], offset + at);
                }
                '(' => {
                    let function = before.trim_end().rsplit(|it| !continues_name(it)).next();
                    calls.push((function.unwrap_or_default(), 0));
                }
                ',' => calls.last_mut().into_iter().for_each(|call| call.1 += 1),
                ')' => _ = calls.pop(),
                '\'' | '"' => {
                    let Some((literal, _)) = rest.split_once(character) else {
                        return false;
                    };
                    self.literal(literal, calls.last().copied(), offset + at);
                    at += literal.len() + 1;
                }
                _ => {}
            }
        }
        true
    }

    fn literal(&mut self, literal: &str, call: Option<(&str, usize)>, offset: usize) {
        match call {
            Some(("query", 1)) => {
                self.scan(&literal.replace(ESCAPED_QUOTE.0, ESCAPED_QUOTE.1), offset);
            }
            Some((function, 0)) if TAKE_A_NAME.contains(&function) => {
                let name = literal.trim_start();
                let variable = name.split('.').next().unwrap_or_default();
                self.add(variable, offset + literal.len() - name.len());
            }
            _ => {}
        }
    }

    fn add(&mut self, name: &str, start: usize) {
        let span: Range<usize> = start..start + name.len();
        match self.names.iter_mut().find(|known| *known.text == *name) {
            Some(known) => known.spans.push(span),
            None if name.is_empty() => {}
            None => self.names.push(Name {
                text: name.into(),
                spans: [span].into(),
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// With every mention of `v` in capitals.
    fn marked(source: &str, is_template: bool) -> String {
        let mut marked = source.to_owned();
        let names = mentions(source, is_template).names.into_iter();
        for span in names.filter(|it| &*it.text == "v").flat_map(|it| it.spans) {
            marked.replace_range(span, "V");
        }
        marked
    }

    #[test]
    fn a_variable_is_found_wherever_it_is_meant_and_nowhere_else() {
        for expected in [
            "$V.part/v[@v = $V] + $v2 + $v-1 - $w.v",
            "concat('$v', \"'$v\", $V, 'é', $V",
            "b:getVariableProperty ( 'V', 'v') + f('v') + tabane:validate(\"V\")",
            "tabane:query(f($V, '$v'), \"v[$V = '$v']\")",
            "tabane:query($w, 'a[. = &apos;$v\"&apos;][b:getVariableProperty(&apos;V&apos;, \"v\") = $V]')",
        ] {
            let source = expected.replace("'V", "'v").replace("$V", "$v");
            let source = source.replace("\"V", "\"v").replace(";V", ";v");
            assert_eq!(marked(&source, false), expected);
        }
        assert_eq!(
            marked("$v's ${concat($v, '}')} $v ${$v", true),
            "$v's ${concat($V, '}')} $v ${$V"
        );
    }
}
