//! Names with a namespace.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;

/// What the prefix `xml` stands for, without being declared.
pub const XML_NAMESPACE: &str = "http://www.w3.org/XML/1998/namespace";

/// A name in a namespace. As text it is `{namespace}local`, or `local` if it is in none.
#[derive(Clone, Debug, Default)]
pub struct QName {
    /// Empty for no namespace.
    pub namespace: String,
    pub local: String,
    /// The prefix to write it with, if that is free. It does not count in comparisons.
    pub prefix: Option<String>,
}

impl QName {
    pub fn new(namespace: impl Into<String>, local: impl Into<String>) -> Self {
        Self {
            namespace: namespace.into(),
            local: local.into(),
            prefix: None,
        }
    }

    pub fn with_prefix(mut self, prefix: &str) -> Self {
        self.prefix = (!prefix.is_empty()).then(|| prefix.into());
        self
    }

    /// Reads `prefix:local` or `local`, whose prefix is the empty one. Gives nothing for what is not such a name,
    /// and for a prefix that has no namespace.
    pub fn resolve<N: Into<String>>(
        written: &str,
        namespace_of: impl FnOnce(&str) -> Option<N>,
    ) -> Option<Self> {
        let (prefix, local) = split_name(written.trim_ascii())?;
        let namespace = match (prefix, namespace_of(prefix)) {
            ("xml", _) => XML_NAMESPACE.into(),
            (_, Some(namespace)) => namespace.into(),
            ("", None) => String::new(),
            (_, None) => return None,
        };
        Some(Self::new(namespace, local).with_prefix(prefix))
    }

    pub fn is(&self, namespace: &str, local: &str) -> bool {
        self.key() == (namespace, local)
    }

    fn key(&self) -> (&str, &str) {
        (&self.namespace, &self.local)
    }
}

/// The prefix, which may be empty, and the local part of a well-formed name.
pub fn split_name(written: &str) -> Option<(&str, &str)> {
    match written.split_once(':') {
        Some((prefix, local)) => (is_name(prefix) && is_name(local)).then_some((prefix, local)),
        None => is_name(written).then_some(("", written)),
    }
}

/// Whether it is an NCName: a name without a colon.
pub fn is_name(text: &str) -> bool {
    text.starts_with(starts_name) && text.chars().all(continues_name)
}

pub fn starts_name(character: char) -> bool {
    matches!(character, 'a'..='z' | 'A'..='Z' | '_' | '\u{c0}'..='\u{d6}' | '\u{d8}'..='\u{f6}'
        | '\u{f8}'..='\u{2ff}' | '\u{370}'..='\u{37d}' | '\u{37f}'..='\u{1fff}' | '\u{200c}' | '\u{200d}'
        | '\u{2070}'..='\u{218f}' | '\u{2c00}'..='\u{2fef}' | '\u{3001}'..='\u{d7ff}'
        | '\u{f900}'..='\u{fdcf}' | '\u{fdf0}'..='\u{fffd}' | '\u{10000}'..='\u{effff}')
}

pub fn continues_name(character: char) -> bool {
    starts_name(character)
        || matches!(character, '0'..='9' | '-' | '.' | '\u{b7}' | '\u{300}'..='\u{36f}' | '\u{203f}' | '\u{2040}')
}

impl PartialEq for QName {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for QName {}

impl Hash for QName {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

impl PartialOrd for QName {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for QName {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key().cmp(&other.key())
    }
}

impl fmt::Display for QName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.key() {
            ("", local) => f.write_str(local),
            (namespace, local) => write!(f, "{{{namespace}}}{local}"),
        }
    }
}

impl FromStr for QName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let braced = text.strip_prefix('{').and_then(|it| it.rsplit_once('}'));
        match braced.unwrap_or(("", text)) {
            (namespace, local) if is_name(local) => Ok(Self::new(namespace, local)),
            _ => Err(format!(
                "`{text:.80}` is not a name of the form {{namespace}}local"
            )),
        }
    }
}
