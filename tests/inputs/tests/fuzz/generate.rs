//! Expressions that are well formed, with every function and operator applied to values of every type.

use crate::mutate::EDGES;
use crate::runner::Case;

pub struct Grammar {
    leaves: &'static str,
    /// `§` stands for a smaller expression.
    forms: Vec<String>,
}

fn calls<'a>(names: impl Iterator<Item = &'a str>) -> impl Iterator<Item = String> {
    names.flat_map(|name| ["§", "§, §", "§, §, §"].map(|list| format!("{name}({list})")))
}

fn operations(operators: &str) -> impl Iterator<Item = String> {
    operators.split(' ').map(|it| format!("(§ {it} §)"))
}

impl Grammar {
    pub fn of_expressions() -> Self {
        let others = "-§|!§|empty §|(§ ? § : §)|§[§]|(§).total|[§, §]|{a: §, b: §}|execution.setVariable(§, §)";
        let mut forms: Vec<_> = others.split('|').map(String::from).collect();
        forms.extend(operations("+ - * / % == != < >= && || +="));
        for function in tabane_expr::functions() {
            let (name, parameters) = function.signature.split_once('(').unwrap();
            let given = parameters.split(", ").map(|it| match it {
                _ if it.contains("->") || it.starts_with("(") => "x -> §",
                _ => "§",
            });
            let given: Vec<_> = given.collect();
            forms.extend(
                (1..=given.len()).map(|count| format!("{name}({})", given[..count].join(", "))),
            );
            forms.push(format!("{name}(§, x -> §)"));
        }
        Self {
            leaves: "i big name numbers order order.lines x now() null true [] {} 0 -1 2 1.5 1e308 -big-1 'a,b' 'é束😀'",
            forms,
        }
    }

    pub fn of_xpath() -> Self {
        let others = "-§|(§)[§]|(§)/*|(§)//node()|(§)/..|(§)/@*|(§)/namespace::*|(§)/ancestor-or-self::node()[§]|\
                      (§)/preceding::node()[§]|(§)/following::*|(§)/preceding-sibling::node()|//*[§]";
        let functions = "count id local-name namespace-uri name string concat starts-with contains substring-before \
                         substring-after substring string-length normalize-space translate boolean not lang number \
                         sum floor ceiling round";
        let forms = others.split('|').map(String::from);
        let forms = forms.chain(operations("+ - * div mod = != < >= and or |"));
        Self {
            leaves: "/ . $v //@* //text() //line //p:* //comment() //namespace::* last() position() 0 -1 2.5 number(*) 'é束😀'",
            forms: forms.chain(calls(functions.split_whitespace())).collect(),
        }
    }

    pub fn expression(&self, case: &mut Case, depth: u8) -> String {
        if depth == 0 || case.one_in(4) {
            let edge = *case.pick(EDGES);
            return match case.random.u8(..4) {
                0 if edge.parse::<i64>().is_ok() => edge.into(),
                0 | 1 if !edge.contains(['\'', '\\']) => format!("'{edge}'"),
                _ => case
                    .pick(&Vec::from_iter(self.leaves.split(' ')))
                    .to_string(),
            };
        }
        let mut pieces = case.pick(&self.forms).split('§');
        let first = pieces.next().unwrap().to_owned();
        pieces.fold(first, |text, piece| {
            text + &self.expression(case, depth - 1) + piece
        })
    }
}
