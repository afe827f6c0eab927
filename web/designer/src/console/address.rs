//! Every view's address, such as `#/tasks/17?sort=due`. In the fragment, it works on any host and from any sub-path.

use std::fmt::{self, Display};

use leptos::prelude::*;

use super::Console;
use super::controls::anew;
use crate::page::{self, CONSOLE_FRAGMENT};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Address {
    /// The section, and what is inside it.
    pub path: Vec<String>,
    parameters: Vec<(String, String)>,
}

pub fn encode(text: &str) -> String {
    js_sys::encode_uri_component(text).into()
}

fn decode(text: &str) -> String {
    js_sys::decode_uri_component(text).map_or_else(|_| text.into(), String::from)
}

impl Address {
    pub fn new(section: &str) -> Self {
        Self::default().join(section)
    }

    pub fn parse(fragment: &str) -> Option<Self> {
        let rest = fragment.strip_prefix(CONSOLE_FRAGMENT)?;
        let (path, parameters) = rest.split_once('?').unwrap_or((rest, ""));
        let segments = path.split('/').filter(|segment| !segment.is_empty());
        let pairs = parameters.split('&').filter_map(|it| it.split_once('='));
        Some(Self {
            path: segments.map(decode).collect(),
            parameters: (pairs.map(|(name, value)| (decode(name), decode(value)))).collect(),
        })
    }

    pub fn join(mut self, segment: impl Display) -> Self {
        self.path.push(segment.to_string());
        self
    }

    /// The section alone, with the same parameters.
    pub fn section(mut self) -> Self {
        self.path.truncate(1);
        self
    }

    pub fn unfiltered(mut self) -> Self {
        self.parameters.clear();
        self
    }

    /// An empty value takes the parameter out.
    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.parameters.retain(|(known, _)| known != name);
        (self.parameters).extend((!value.is_empty()).then(|| (name.into(), value.into())));
        self
    }

    /// Like [`Self::with`], and back on the list's first page.
    pub fn filtered(self, name: &str, value: &str) -> Self {
        self.with(super::list::CURSORS, "").with(name, value)
    }

    pub fn parameter(&self, name: &str) -> &str {
        let found = self.parameters.iter().find(|(known, _)| known == name);
        found.map_or("", |(_, value)| value)
    }

    pub fn go(&self) {
        page::go(&self.to_string());
    }

    /// Goes there without adding to the browser's history.
    pub fn replace(&self) {
        window().location().replace(&self.to_string()).ok();
    }
}

impl Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path: Vec<String> = self.path.iter().map(|segment| encode(segment)).collect();
        write!(formatter, "{CONSOLE_FRAGMENT}{}", path.join("/"))?;
        for (index, (name, value)) in self.parameters.iter().enumerate() {
            let mark = if index == 0 { '?' } else { '&' };
            write!(formatter, "{mark}{}={}", encode(name), encode(value))?;
        }
        Ok(())
    }
}

impl Console {
    /// A parameter of the address, or the empty text.
    pub fn parameter(self, name: &'static str) -> Memo<String> {
        Memo::new(move |_| self.address.read().parameter(name).to_owned())
    }

    /// A view of the path below the section. It is made anew when that changes, and stays when only parameters do.
    pub fn routes(self, view: impl Fn(&[&str]) -> AnyView + Send + Sync + 'static) -> AnyView {
        let own = self.address.read_untracked().path.first().cloned();
        let path = Memo::new(move |last: Option<&Vec<String>>| {
            let path = self.address.read().path.clone();
            // Another section is about to take this one's place.
            (last.filter(|_| path.first() != own.as_ref())).map_or(path, Vec::clone)
        });
        anew(path, move |path| {
            view(&Vec::from_iter(path.iter().skip(1).map(String::as_str)))
        })
    }
}
