//! The elements of a process, as WS-BPEL 2.0 arranges them.

use tabane_xml::{Element, QName};
use tabane_xpath::{SyntaxError, XPath};

use crate::namespaces::BPEL;

/// The names of XPath 1.0 as a language, in WS-BPEL 2.0 and in BPEL4WS 1.1.
pub const XPATH: [&str; 2] = [
    "urn:oasis:names:tc:wsbpel:2.0:sublang:xpath1.0",
    "http://www.w3.org/TR/1999/REC-xpath-19991116",
];

pub const ACTIVITIES: [&str; 20] = [
    "assign",
    "compensate",
    "compensateScope",
    "empty",
    "exit",
    "flow",
    "forEach",
    "if",
    "invoke",
    "pick",
    "receive",
    "repeatUntil",
    "reply",
    "rethrow",
    "scope",
    "sequence",
    "throw",
    "validate",
    "wait",
    "while",
];

pub trait Bpel<'a>: Copy {
    /// Its name, or nothing if it is an extension.
    fn kind(self) -> &'a str;
    /// An attribute's value, without the spaces around it.
    fn value(self, name: &str) -> Option<&'a str>;
    /// The children that are BPEL and not documentation. What a `literal` holds is data, so it has none.
    fn members(self) -> impl Iterator<Item = Element<'a>> + Clone;
    /// An attribute's value as a name with a namespace.
    fn reference(self, name: &str) -> Option<QName>;
    /// Itself, its members, theirs and so on, in the order of the file.
    fn walk(self) -> impl Iterator<Item = Element<'a>>;
    /// Whether its text is an expression or a query.
    fn holds_xpath(self) -> bool;
    fn xpath(self) -> Result<XPath, SyntaxError>;

    fn says_yes(self, name: &str) -> bool {
        self.value(name) == Some("yes")
    }

    fn is_activity(self) -> bool {
        ACTIVITIES.contains(&self.kind())
    }

    fn is_start_activity(self) -> bool {
        matches!(self.kind(), "receive" | "pick") && self.says_yes("createInstance")
    }

    fn child(self, kind: &str) -> Option<Element<'a>> {
        self.members().find(|it| it.kind() == kind)
    }

    /// The members of a list, such as the `variable`s in `variables`.
    fn list(self, kind: &str) -> impl Iterator<Item = Element<'a>> + Clone {
        let items = self.child(kind).into_iter().flat_map(Bpel::members);
        items.filter(|it| it.kind() != "joinCondition")
    }

    fn activities(self) -> impl Iterator<Item = Element<'a>> + Clone {
        self.members().filter(|it| it.is_activity())
    }
}

impl<'a> Bpel<'a> for Element<'a> {
    fn kind(self) -> &'a str {
        match self.namespace() {
            BPEL => self.name(),
            _ => "",
        }
    }

    fn value(self, name: &str) -> Option<&'a str> {
        self.attribute(name).map(str::trim)
    }

    fn members(self) -> impl Iterator<Item = Self> + Clone {
        let is_data = self.kind() == "literal";
        (self.children()).filter(move |it| !is_data && !matches!(it.kind(), "" | "documentation"))
    }

    fn reference(self, name: &str) -> Option<QName> {
        self.resolve(self.attribute(name)?)
    }

    fn holds_xpath(self) -> bool {
        match self.kind() {
            "from" | "to" => matches!(Spec::of(self), Some(Spec::Expression)),
            "condition"
            | "joinCondition"
            | "transitionCondition"
            | "for"
            | "until"
            | "repeatEvery"
            | "startCounterValue"
            | "finalCounterValue"
            | "branches"
            | "query" => true,
            _ => false,
        }
    }

    fn xpath(self) -> Result<XPath, SyntaxError> {
        parse_xpath(self.text().trim(), self)
    }

    fn walk(self) -> impl Iterator<Item = Self> {
        let mut open = vec![self.members()];
        std::iter::once(self).chain(std::iter::from_fn(move || {
            loop {
                if let Some(next) = open.last_mut()?.next() {
                    open.push(next.members());
                    return Some(next);
                }
                open.pop();
            }
        }))
    }
}

/// With the prefixes that hold at an element.
pub fn parse_xpath(text: &str, at: Element) -> Result<XPath, SyntaxError> {
    XPath::parse(text, &|prefix| at.namespace_of(prefix).map(str::to_owned))
}

/// The forms of a `from` or a `to`.
#[derive(Clone, Debug)]
pub enum Spec<'a> {
    Variable {
        name: &'a str,
        part: Option<&'a str>,
        query: Option<Element<'a>>,
    },
    Property {
        variable: &'a str,
        property: QName,
    },
    PartnerLink {
        name: &'a str,
        /// Else it is the partner's role, as it always is in a `to`.
        is_my_role: bool,
    },
    /// The element's own text.
    Expression,
    Literal(Element<'a>),
    /// `<from/>` or `<to/>`, which only an extension could give a meaning.
    Empty,
}

impl<'a> Spec<'a> {
    /// Nothing if the element mixes forms, or has half of one.
    pub fn of(element: Element<'a>) -> Option<Self> {
        let is_from = element.kind() == "from";
        let attributes = element.attributes();
        let attributes = attributes.filter(|it| it.namespace.is_empty() && it.name != "xmlns");
        let mut pieces: Vec<_> = attributes.map(|it| it.name).collect();
        pieces.sort_unstable();
        pieces.extend(element.members().map(|it| match it.kind() {
            "query" => "<query>",
            "literal" => "<literal>",
            _ => "<other>",
        }));
        pieces.extend((!element.text().trim().is_empty()).then_some("<text>"));
        Some(match pieces[..] {
            [] => Self::Empty,
            ["<text>"] | ["expressionLanguage", "<text>"] => Self::Expression,
            ["<literal>"] if is_from => Self::Literal(element.child("literal")?),
            ["variable"]
            | ["variable", "<query>"]
            | ["part", "variable"]
            | ["part", "variable", "<query>"] => Self::Variable {
                name: element.value("variable")?,
                part: element.value("part"),
                query: element.child("query"),
            },
            ["property", "variable"] => Self::Property {
                variable: element.value("variable")?,
                property: element.reference("property")?,
            },
            ["endpointReference", "partnerLink"] | ["partnerLink"]
                if is_from == (pieces.len() == 2) =>
            {
                Self::PartnerLink {
                    name: element.value("partnerLink")?,
                    is_my_role: element.value("endpointReference") == Some("myRole"),
                }
            }
            _ => return None,
        })
    }
}
