//! The core function library.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use tabane_xml::XML_NAMESPACE;

use super::object::{is_space, parse_number};
use super::syntax::Expr;
use super::{Evaluator, Focus, Object};
use crate::{Error, Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Function {
    Last,
    Position,
    Count,
    Id,
    LocalName,
    NamespaceUri,
    Name,
    String,
    Concat,
    StartsWith,
    Contains,
    SubstringBefore,
    SubstringAfter,
    Substring,
    StringLength,
    NormalizeSpace,
    Translate,
    Boolean,
    Not,
    True,
    False,
    Lang,
    Number,
    Sum,
    Floor,
    Ceiling,
    Round,
}

impl Function {
    /// A function, and how many arguments it takes.
    pub fn named(name: &str) -> Option<(Self, RangeInclusive<usize>)> {
        Some(match name {
            "last" => (Self::Last, 0..=0),
            "position" => (Self::Position, 0..=0),
            "count" => (Self::Count, 1..=1),
            "id" => (Self::Id, 1..=1),
            "local-name" => (Self::LocalName, 0..=1),
            "namespace-uri" => (Self::NamespaceUri, 0..=1),
            "name" => (Self::Name, 0..=1),
            "string" => (Self::String, 0..=1),
            "concat" => (Self::Concat, 2..=usize::MAX),
            "starts-with" => (Self::StartsWith, 2..=2),
            "contains" => (Self::Contains, 2..=2),
            "substring-before" => (Self::SubstringBefore, 2..=2),
            "substring-after" => (Self::SubstringAfter, 2..=2),
            "substring" => (Self::Substring, 2..=3),
            "string-length" => (Self::StringLength, 0..=1),
            "normalize-space" => (Self::NormalizeSpace, 0..=1),
            "translate" => (Self::Translate, 3..=3),
            "boolean" => (Self::Boolean, 1..=1),
            "not" => (Self::Not, 1..=1),
            "true" => (Self::True, 0..=0),
            "false" => (Self::False, 0..=0),
            "lang" => (Self::Lang, 1..=1),
            "number" => (Self::Number, 0..=1),
            "sum" => (Self::Sum, 1..=1),
            "floor" => (Self::Floor, 1..=1),
            "ceiling" => (Self::Ceiling, 1..=1),
            "round" => (Self::Round, 1..=1),
            _ => return None,
        })
    }

    pub(super) fn uses_context(self, arguments: usize) -> bool {
        match self {
            Self::Id | Self::Lang => true,
            Self::True | Self::False => false,
            _ => arguments == 0,
        }
    }

    pub(super) fn gives_number(self) -> bool {
        use Function::*;
        matches!(
            self,
            Last | Position | Count | StringLength | Number | Sum | Floor | Ceiling | Round
        )
    }
}

pub(crate) fn check_arguments(
    name: &str,
    counts: RangeInclusive<usize>,
    found: usize,
) -> Result<(), String> {
    let expected = match (*counts.start(), *counts.end()) {
        _ if counts.contains(&found) => return Ok(()),
        (1, 1) => "1 argument".into(),
        (least, usize::MAX) => format!("{least} or more arguments"),
        (least, most) if least == most => format!("{least} arguments"),
        (least, most) => format!("{least} or {most} arguments"),
    };
    Err(format!("{name}() takes {expected}, but has {found}"))
}

/// Halves go up. Adding a half first would be wrong just below one, and for large numbers.
pub(crate) fn round(number: f64) -> f64 {
    let floor = number.floor();
    (if number - floor >= 0.5 {
        floor + 1.0
    } else {
        floor
    })
    .copysign(number)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(is_space).filter(|it| !it.is_empty())
}

fn substring(text: &str, start: f64, length: Option<f64>) -> String {
    let start = round(start);
    let end = length.map_or(f64::INFINITY, |length| start + round(length));
    // The casts turn NaN and what is negative into 0.
    let count = if start < end {
        end - start.max(1.0)
    } else {
        0.0
    };
    text.chars()
        .skip((start - 1.0) as usize)
        .take(count as usize)
        .collect()
}

fn translate(text: &str, from: &str, to: &str) -> String {
    let (mut replacements, mut to) = (BTreeMap::new(), to.chars());
    for character in from.chars() {
        replacements.entry(character).or_insert(to.next());
    }
    let replaced = |it: char| replacements.get(&it).copied().unwrap_or(Some(it));
    text.chars().filter_map(replaced).collect()
}

fn has_language(node: Node, wanted: &str) -> bool {
    let language = node
        .lineage()
        .find_map(|it| it.attribute(XML_NAMESPACE, "lang"));
    let parts = language.and_then(|it| it.split_at_checked(wanted.len()));
    parts.is_some_and(|(head, rest)| {
        head.eq_ignore_ascii_case(wanted) && (rest.is_empty() || rest.starts_with('-'))
    })
}

impl<'a> Evaluator<'_, 'a> {
    pub(super) fn core(
        &self,
        function: Function,
        arguments: &[Expr],
        focus: Option<Focus<'a>>,
    ) -> Result<Object<'a>, Error> {
        if function == Function::Concat {
            let mut text = String::new();
            for argument in arguments {
                text += &self.meter.string(self.evaluate(argument, focus)?)?;
            }
            return Ok(Object::String(text));
        }
        let mut values = [None, None, None];
        for (value, argument) in values.iter_mut().zip(arguments) {
            *value = Some(self.evaluate(argument, focus)?);
        }
        self.apply_core(function, values, focus)
    }

    /// Its large frame is not on the stack while arguments are evaluated.
    #[inline(never)]
    fn apply_core(
        &self,
        function: Function,
        [first, second, third]: [Option<Object<'a>>; 3],
        focus: Option<Focus<'a>>,
    ) -> Result<Object<'a>, Error> {
        use Function as F;
        let meter = self.meter;
        let first = match (first, function) {
            (Some(first), _) => first,
            (_, F::True | F::False) => return Ok(Object::Boolean(function == F::True)),
            (_, F::Last) => return Ok(Object::Number(Focus::needed(focus)?.size as f64)),
            (_, F::Position) => return Ok(Object::Number(Focus::needed(focus)?.position as f64)),
            _ => Object::Nodes(vec![Focus::needed(focus)?.node]),
        };
        let string = |it: Option<Object>| it.map_or(Ok(String::new()), |it| meter.string(it));
        let number = |it: Option<Object>| it.map(|it| meter.number(&it)).transpose();
        Ok(match function {
            F::Boolean | F::Not => Object::Boolean(first.to_boolean() == (function == F::Boolean)),
            F::Number => Object::Number(meter.number(&first)?),
            F::Floor => Object::Number(meter.number(&first)?.floor()),
            F::Ceiling => Object::Number(meter.number(&first)?.ceil()),
            F::Round => Object::Number(round(meter.number(&first)?)),
            F::Count => Object::Number(first.into_nodes("count()")?.len() as f64),
            F::Sum => {
                let mut sum = 0.0;
                for node in first.into_nodes("sum()")? {
                    sum += parse_number(&meter.text(node)?);
                }
                Object::Number(sum)
            }
            F::Id => Object::Nodes(self.by_id(first, Focus::needed(focus)?.node)?),
            F::LocalName | F::NamespaceUri | F::Name => {
                let mut name = String::new();
                match (first.into_nodes("a function of names")?.first(), function) {
                    (None, _) => {}
                    (Some(node), F::LocalName) => name += node.local_name(),
                    (Some(node), F::NamespaceUri) => name += node.namespace(),
                    (Some(node), _) => node.write_name(&mut name),
                }
                Object::String(name)
            }
            _ => {
                let text = meter.string(first)?;
                match function {
                    F::StartsWith => Object::Boolean(text.starts_with(&string(second)?)),
                    F::Contains => Object::Boolean(text.contains(&string(second)?)),
                    F::Lang => {
                        let node = Focus::needed(focus)?.node;
                        meter.spend(node.lineage().map(|it| 1 + it.attributes().count()).sum())?;
                        Object::Boolean(has_language(node, &text))
                    }
                    F::StringLength => Object::Number(text.chars().count() as f64),
                    F::SubstringBefore | F::SubstringAfter => {
                        let (before, after) = text.split_once(&string(second)?).unwrap_or_default();
                        Object::String(
                            if function == F::SubstringBefore {
                                before
                            } else {
                                after
                            }
                            .into(),
                        )
                    }
                    F::Substring => {
                        let start = number(second)?.unwrap_or_default();
                        Object::String(substring(&text, start, number(third)?))
                    }
                    F::NormalizeSpace => Object::String(words(&text).collect::<Vec<_>>().join(" ")),
                    F::Translate => {
                        Object::String(translate(&text, &string(second)?, &string(third)?))
                    }
                    _ => Object::String(text),
                }
            }
        })
    }

    /// No DTD is read, so only `xml:id` is an ID.
    fn by_id(&self, wanted: Object, context: Node<'a>) -> Result<Vec<Node<'a>>, Error> {
        let texts = self.meter.strings(wanted)?;
        let mut ids: BTreeSet<&str> = texts.iter().flat_map(|it| words(it)).collect();
        let mut found = Vec::new();
        for node in context.tree().root().descendants() {
            self.meter.spend(1 + node.attributes().count())?;
            let id = node.attribute(XML_NAMESPACE, "id");
            if id.is_some_and(|id| ids.remove(id.trim_matches(is_space))) {
                found.push(node);
            }
        }
        Ok(found)
    }
}
