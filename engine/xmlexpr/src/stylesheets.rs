//! Finding and compiling the stylesheets that `doXslTransform` names.

use std::cell::RefCell;
use std::fmt;
use std::sync::Arc;

use tabane_wsdl::{Files, Place, Wanted};
use tabane_xml::Position;
use tabane_xpath::{Problem, Stylesheet};

/// Why a stylesheet cannot run.
#[derive(Clone, Debug)]
pub enum Unusable {
    Missing(String),
    Flawed(Vec<(Place, Problem)>),
}

impl Unusable {
    /// The standard makes a stylesheet that is wrong a fault. One that needs what this engine lacks must not come
    /// as a surprise in a running instance.
    pub fn is_unsupported(&self) -> bool {
        matches!(self, Self::Flawed(problems) if problems.iter().any(|(_, it)| it.is_unsupported))
    }
}

impl fmt::Display for Unusable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing(cause) => f.write_str(cause),
            Self::Flawed(problems) => {
                let described = problems
                    .iter()
                    .map(|(place, it)| format!("{place}: {}", it.message));
                f.write_str(&described.collect::<Vec<_>>().join("; "))
            }
        }
    }
}

pub struct LoadedStylesheet<'f> {
    pub stylesheet: Result<Arc<Stylesheet>, Unusable>,
    /// The path and text of each file that was read, its own first.
    pub files: Vec<(&'f str, &'f str)>,
}

/// `uri` is relative to the file at `base`.
pub fn load_stylesheet<'f>(files: &'f Files, base: &str, uri: &str) -> LoadedStylesheet<'f> {
    let read = RefCell::new(Vec::new());
    let find = |from: &str, location: &str| {
        let wanted = Wanted {
            location: Some(location),
            namespace: None,
        };
        let path = files.resolve(from, wanted)?;
        let text = files.document(path).map_err(|it| it.to_string())?.text();
        read.borrow_mut().push((path, text));
        Ok((path, text))
    };
    let stylesheet = find(base, uri)
        .map_err(Unusable::Missing)
        .and_then(|(path, text)| {
            let included = |href: &str| find(path, href).ok().map(|(_, text)| text.to_owned());
            let placed = |problem: Problem| {
                let file = find(path, &problem.href)
                    .map_or(path, |(path, _)| path)
                    .into();
                let (line, column) = (problem.line, problem.column);
                let position = Position { line, column };
                (Place { file, position }, problem)
            };
            let parsed = Stylesheet::parse(text, &included).map(Arc::new);
            parsed.map_err(|problems| Unusable::Flawed(problems.into_iter().map(placed).collect()))
        });
    let files = read.take();
    LoadedStylesheet { stylesheet, files }
}
