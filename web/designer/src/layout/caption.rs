//! The words on a shape, and the room that they need.

use super::Form;
use crate::document::{Document, Kind, Node, count};
use crate::language::{t, translate};

const WIDEST_HEAD: i32 = 304;
const WIDEST_CHIP: i32 = 352;
const WIDEST_LABEL: i32 = 208;
const MOST_LINES: i32 = 4;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Caption {
    /// Empty where there is none.
    pub icon: &'static str,
    pub title: String,
    /// The second line of a card.
    pub detail: String,
    /// The title is an expression.
    pub is_code: bool,
}

impl Caption {
    pub fn new(document: &Document, node: &Node, form: Form) -> Self {
        let (title, detail) = (document.title(node), document.detail(node));
        let joined = |first: String| {
            if detail.is_empty() {
                first
            } else {
                format!("{first} · {detail}")
            }
        };
        let words = |icon, title| Self {
            icon,
            title,
            ..Self::default()
        };
        let code = |title| Self {
            title,
            is_code: true,
            ..Self::default()
        };
        match form {
            Form::Card | Form::Preview if detail.is_empty() => Self {
                detail: translate(node.kind.about().label).into(),
                ..words(node.icon(), title)
            },
            Form::Card | Form::Preview => Self {
                detail,
                ..words(node.icon(), title)
            },
            Form::Head if node.kind == Kind::Process => words("process", t!("Start").into()),
            Form::Head | Form::Diamond => words(node.icon(), title),
            Form::Chip if node.kind == Kind::Case => code(title),
            Form::Chip if node.kind == Kind::Otherwise => words("", title),
            Form::Chip => words(node.icon(), joined(title)),
            Form::Label if node.kind == Kind::Edge || !node.text("name").is_empty() => {
                words("", joined(title))
            }
            Form::Label if detail.is_empty() => words("", "then".into()),
            Form::Test if node.kind == Kind::Sequence => words("", t!("end of {0}", title)),
            Form::Test if !node.kind.is_activity() => words("", hidden(document, node)),
            Form::Label | Form::Test => code(detail),
            Form::End => words("", t!("End").into()),
            Form::Frame => Self::default(),
        }
    }

    /// The caption of a node whose content is folded away.
    pub fn collapsed(mut self, document: &Document, node: &Node) -> Self {
        self.detail = format!("{} · {}", hidden(document, node), self.detail);
        self
    }

    /// Width and height, from an estimate of the text. What still does not fit is cut with an ellipsis.
    pub(super) fn size(&self, form: Form) -> (i32, i32) {
        let is_large = matches!(form, Form::Head | Form::Diamond | Form::End);
        let text = self
            .title
            .chars()
            .take(400)
            .map(|c| hundredths_of_em(c, self.is_code))
            .sum::<i32>()
            * if is_large { 14 } else { 12 }
            / 100;
        let padding = if is_large { 28 } else { 20 } + if self.icon.is_empty() { 0 } else { 24 };
        let widest = match form {
            _ if is_large => WIDEST_HEAD,
            Form::Label => WIDEST_LABEL,
            _ => WIDEST_CHIP,
        };
        let lines = if self.is_code {
            (text / (widest - padding) + 1).min(MOST_LINES)
        } else {
            1
        };
        (
            ((text + padding + 7) / 8 * 8).min(widest),
            if is_large { 32 } else { 8 + 16 * lines },
        )
    }
}

fn hidden(document: &Document, node: &Node) -> String {
    count(document.steps_within(node.key), t!("step"))
}

pub(super) fn hundredths_of_em(c: char, is_code: bool) -> i32 {
    match c {
        '\u{1100}'.. => 104,
        _ if is_code => 62,
        'i' | 'j' | 'l' | 'f' | 't' | 'r' | ' ' | '.' | ',' | '·' => 40,
        'm' | 'w' | 'M' | 'W' => 98,
        'A'..='Z' => 74,
        _ => 65,
    }
}
