//! `xsl:number`.

use std::iter::successors;

use super::scope::Scope;
use crate::xpath::{parse_number, round};
use crate::xslt::decimal::write_digits;
use crate::xslt::program::{Level, Numbering};
use crate::{Error, Node, Object};

/// Up to here every whole number is exact.
const LARGEST: f64 = (1u64 << 53) as f64;

const ROMAN: [(u64, &str); 13] = [
    (1000, "m"),
    (900, "cm"),
    (500, "d"),
    (400, "cd"),
    (100, "c"),
    (90, "xc"),
    (50, "l"),
    (40, "xl"),
    (10, "x"),
    (9, "ix"),
    (5, "v"),
    (4, "iv"),
    (1, "i"),
];

impl<'a> Scope<'_, 'a> {
    pub fn number(&self, numbering: &Numbering) -> Result<String, Error> {
        let meter = self.run.meter;
        let numbers = match &numbering.value {
            None => self.counts(numbering)?,
            Some(value) => match meter.number(&self.evaluate(value)?)? {
                number @ 0.5..LARGEST => vec![round(number) as u64],
                other => return Ok(Object::Number(other).to_string()),
            },
        };
        let format = self.text(numbering.format.as_deref().unwrap_or_default())?;
        let (separator, size) = match &numbering.grouping {
            Some((separator, size)) => (
                self.text(separator)?,
                parse_number(&self.text(size)?) as usize,
            ),
            None => Default::default(),
        };
        if separator.chars().count() > 1 {
            return Err(Error::new("grouping-separator must be one character"));
        }
        meter.spend(numbers.len() * format.len())?;
        Ok(format_list(&numbers, &format, (&separator, size)))
    }

    fn is_counted(&self, numbering: &Numbering, node: Node<'a>) -> Result<bool, Error> {
        let current = self.focus.node;
        self.run.meter.spend(1)?;
        match &numbering.count {
            Some(pattern) => self.matches(pattern, node),
            None => Ok(node.kind() == current.kind()
                && node.is_named(current.namespace(), current.local_name())),
        }
    }

    fn is_start(&self, numbering: &Numbering, node: Node<'a>) -> Result<bool, Error> {
        numbering
            .from
            .as_ref()
            .map_or(Ok(false), |it| self.matches(it, node))
    }

    fn counts(&self, numbering: &Numbering) -> Result<Vec<u64>, Error> {
        let current = self.focus.node;
        if numbering.level == Level::Any {
            let count = self.count_back(numbering, current, Node::backward)?;
            return Ok(Vec::from_iter((count > 0).then_some(count)));
        }
        let mut counts = Vec::new();
        for node in current.lineage() {
            if node != current && self.is_start(numbering, node)? {
                break;
            }
            if self.is_counted(numbering, node)? {
                counts.push(self.count_back(numbering, node, Node::previous_sibling)?);
                if numbering.level == Level::Single {
                    break;
                }
            }
        }
        counts.reverse();
        Ok(counts)
    }

    /// It stops at a node that has its number already, so numbering a list takes linear time.
    fn count_back(
        &self,
        numbering: &Numbering,
        from: Node<'a>,
        back: fn(Node<'a>) -> Option<Node<'a>>,
    ) -> Result<u64, Error> {
        let which = |node| (std::ptr::from_ref(numbering).addr(), node);
        let (mut count, mut latest) = (0, None);
        for node in successors(Some(from), |&it| back(it)) {
            if self.is_counted(numbering, node)? {
                if let Some(known) = self.run.numbers.borrow().get(&which(node)) {
                    count += known;
                    break;
                }
                latest.get_or_insert(node);
                count += 1;
            }
            if numbering.level == Level::Any && self.is_start(numbering, node)? {
                break;
            }
        }
        let mut patterns = numbering.count.iter().chain(&numbering.from);
        if let Some(node) = latest.filter(|_| patterns.all(|it| it.has_no_locals())) {
            self.run.meter.make(size_of_val(&(which(node), count)))?;
            self.run.numbers.borrow_mut().insert(which(node), count);
        }
        Ok(count as u64)
    }
}

fn format_list(numbers: &[u64], format: &str, grouping: (&str, usize)) -> String {
    // Each token, with the punctuation before it.
    let (mut tokens, mut rest) = (Vec::new(), format);
    while let Some(start) = rest.find(char::is_alphanumeric) {
        let (before, token) = rest.split_at(start);
        rest = token.trim_start_matches(char::is_alphanumeric);
        tokens.push((before, &token[..token.len() - rest.len()]));
    }
    if tokens.is_empty() {
        tokens.push((std::mem::take(&mut rest), "1"));
    }
    let mut text = String::from(tokens[0].0);
    tokens[0].0 = ".";
    for (index, &number) in numbers.iter().enumerate() {
        let (separator, token) = tokens[index.min(tokens.len() - 1)];
        text += if index == 0 { "" } else { separator };
        text += &format_one(number, token, grouping);
    }
    text + rest
}

fn format_one(mut number: u64, token: &str, grouping: (&str, usize)) -> String {
    let mut text = String::new();
    match token {
        "a" | "A" => {
            while let Some(less) = number.checked_sub(1) {
                text.insert(0, char::from(b'a' + (less % 26) as u8));
                number = less / 26;
            }
        }
        "i" | "I" if number <= 5000 => {
            for (value, letters) in ROMAN {
                text += &letters.repeat((number / value) as usize);
                number %= value;
            }
        }
        _ => {
            // Zeros and a one, in ASCII or full-width digits. XSLT has any other token mean `1`.
            let own = [('0', "1"), ('０', "１")]
                .into_iter()
                .find(|it| token.trim_start_matches(it.0) == it.1);
            let (zero, width) = own.map_or(('0', 1), |it| (it.0, token.chars().count()));
            write_digits(&mut text, &number.to_string(), zero, width, grouping);
        }
    }
    if matches!(token, "A" | "I") {
        text.make_ascii_uppercase();
    }
    text
}
