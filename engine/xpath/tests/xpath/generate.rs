//! Seeded documents and expressions.

use fastrand::Rng;

pub fn pick<'t>(rng: &mut Rng, choices: &[&'t str]) -> &'t str {
    choices[rng.usize(..choices.len())]
}

const VALUES: [&str; 8] = ["1", "2", "3.5", "-4", "x", "x y", "é&amp;", "10"];

pub fn document(rng: &mut Rng) -> String {
    let content: String = (0..3).map(|_| element(rng, 3)).collect();
    format!(r#"<r xmlns:p="urn:p" xmlns:q="urn:q">{content}</r>"#)
}

fn element(rng: &mut Rng, depth: u32) -> String {
    let name = pick(rng, &["a", "a", "b", "c", "p:a", "q:b"]);
    let mut xml = format!("<{name}");
    for attribute in ["m", "n", "p:m"] {
        if rng.u8(..3) == 0 {
            xml += &format!(r#" {attribute}="{}""#, pick(rng, &VALUES));
        }
    }
    let declarations = [
        r#" xmlns="urn:p""#,
        r#" xmlns="""#,
        r#" xmlns:q="urn:p""#,
        r#" xmlns:p="urn:q""#,
    ];
    xml += declarations.get(rng.usize(..24)).unwrap_or(&"");
    xml += ">";
    let mut was_text = false;
    for _ in 0..rng.u8(..5) {
        let child = match rng.u8(..10) {
            0 => "<!--7-->".into(),
            1 => "<?i 8?>".into(),
            2..7 if depth > 0 => element(rng, depth - 1),
            _ if was_text => continue,
            _ => pick(rng, &VALUES).into(),
        };
        was_text = !child.starts_with('<');
        xml += &child;
    }
    format!("{xml}</{name}>")
}

#[derive(Clone, Copy)]
pub struct Depth {
    pub levels: u32,
    /// A function to put around the operands of comparisons, if any.
    pub operand: &'static str,
}

impl Depth {
    fn inner(self) -> Option<Self> {
        let levels = self.levels.checked_sub(1)?;
        Some(Self { levels, ..self })
    }
}

fn step(rng: &mut Rng, depth: Depth) -> String {
    let axes = [
        "",
        "",
        "",
        "ancestor::",
        "ancestor-or-self::",
        "descendant::",
        "descendant-or-self::",
        "following::",
        "following-sibling::",
        "parent::",
        "preceding::",
        "preceding-sibling::",
        "self::",
    ];
    let tests = [
        "a",
        "b",
        "*",
        "*",
        "*",
        "p:a",
        "p:*",
        "node()",
        "node()",
        "text()",
        "comment()",
        "processing-instruction('i')",
    ];
    let mut step = format!("{}{}", pick(rng, &axes), pick(rng, &tests));
    while let Some(inner) = depth.inner().filter(|_| rng.u8(..3) == 0) {
        let predicate = match rng.u8(..4) {
            0 => pick(
                rng,
                &[
                    "1",
                    "2",
                    "last()",
                    "last() - 1",
                    "position() > 1",
                    "position() mod 2 = 0",
                ],
            )
            .into(),
            1 => path(rng, inner),
            2 => format!("floor({})", number(rng, inner)),
            _ => boolean(rng, inner),
        };
        step += &format!("[{predicate}]");
    }
    step
}

/// It finds no attributes, since both references leave the children of an element out of what follows those.
fn steps(rng: &mut Rng, depth: Depth) -> String {
    let mut text = match (rng.u8(..8), depth.inner()) {
        (0, Some(inner)) => format!("({} | {})/", steps(rng, inner), steps(rng, inner)),
        _ => pick(rng, &["", "", "//", ".//", "/r/", "../"]).into(),
    };
    text += &step(rng, depth);
    for _ in 0..rng.u8(..2) {
        text = text + pick(rng, &["/", "/", "//"]) + &step(rng, depth);
    }
    text
}

fn path(rng: &mut Rng, depth: Depth) -> String {
    let text = steps(rng, depth);
    match rng.u8(..8) {
        0 => text + pick(rng, &["/@m", "/@n", "/@p:m"]),
        1 => format!(
            "({text})[{}]",
            pick(rng, &["1", "2", "last()", "position() < 3"])
        ),
        _ => text,
    }
}

fn number(rng: &mut Rng, depth: Depth) -> String {
    let Some(depth) = depth.inner() else {
        return pick(rng, &["1", "2", "3", ".5", "2.25"]).into();
    };
    match rng.u8(..6) {
        0 | 1 => format!(
            "{}({})",
            pick(rng, &["count", "count", "sum"]),
            path(rng, depth)
        ),
        2 => format!("string-length({})", string(rng, depth)),
        3 => format!(
            "{}({})",
            pick(rng, &["floor", "ceiling", "round", "-"]),
            number(rng, depth)
        ),
        _ => {
            let operator = pick(rng, &["+", "-", "*", "div", "mod"]);
            format!("{} {operator} {}", number(rng, depth), number(rng, depth))
        }
    }
}

fn string(rng: &mut Rng, depth: Depth) -> String {
    let Some(depth) = depth.inner() else {
        return pick(rng, &["'x'", "'1'", "'y  x '", "'é2'", "string()"]).into();
    };
    let text = string(rng, depth);
    match rng.u8(..7) {
        0..3 => format!(
            "{}({})",
            pick(rng, &["string", "local-name", "namespace-uri"]),
            path(rng, depth)
        ),
        3 => format!(
            "substring({text}, {}, {})",
            number(rng, depth),
            number(rng, depth)
        ),
        4 => format!("normalize-space(translate({text}, 'x1x2', ' ab'))"),
        _ => {
            let function = pick(rng, &["concat", "substring-before", "substring-after"]);
            format!("{function}({text}, {})", string(rng, depth))
        }
    }
}

fn boolean(rng: &mut Rng, depth: Depth) -> String {
    let Some(depth) = depth.inner() else {
        return pick(rng, &["true()", "@m = 1", ". != 'x'", "not(*)", "@n < 3"]).into();
    };
    match rng.u8(..6) {
        0 => format!(
            "{} {} {}",
            boolean(rng, depth),
            pick(rng, &["and", "or"]),
            boolean(rng, depth)
        ),
        1 => format!(
            "{}({}, {})",
            pick(rng, &["contains", "starts-with"]),
            string(rng, depth),
            string(rng, depth)
        ),
        _ => {
            let operator = pick(rng, &["=", "!=", "<", "<=", ">", ">="]);
            let [left, right] = [(); 2].map(|()| expression(rng, depth));
            format!("{0}({left}) {operator} {0}({right})", depth.operand)
        }
    }
}

pub fn expression(rng: &mut Rng, depth: Depth) -> String {
    [path, path, number, string, boolean][rng.usize(..5)](rng, depth)
}

/// `XPATH_SEEDS` asks for a longer run.
pub fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("XPATH_SEEDS").map_or(usual, |it| it.parse().unwrap())
}
