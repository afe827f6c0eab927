//! Choosing between our own expression language and XPath.

use std::sync::{Arc, OnceLock};

use tabane_expr::{Expression, Language, Purpose, SyntaxError};

use super::{At, Compiler};
use crate::definition as d;

/// What runs definitions that have `xml`. It is handed in, so that a build or a download without it stays small.
pub struct XmlSupport {
    pub open: fn(&d::Xml) -> Result<Arc<dyn Language>, String>,
    /// Reads the source of a compiled correlation key, if it is in this language.
    pub parse_key: fn(&str) -> Option<Result<Expression, SyntaxError>>,
}

static XML_SUPPORT: OnceLock<XmlSupport> = OnceLock::new();

impl XmlSupport {
    /// From now on the whole program has it. Only the first call counts.
    pub fn install(self) {
        XML_SUPPORT.get_or_init(|| self);
    }
}

fn open(xml: &d::Xml) -> Result<Arc<dyn Language>, String> {
    let missing = "this engine has no XPath. In JavaScript import `tabane/full`, and in Rust call `tabane_bpel::install`";
    (XML_SUPPORT.get().ok_or(missing)?.open)(xml)
}

/// Reads the source of a compiled correlation key, in whichever language it is.
pub fn parse_key(source: &str) -> Result<Expression, SyntaxError> {
    let foreign = XML_SUPPORT.get().and_then(|it| (it.parse_key)(source));
    foreign.unwrap_or_else(|| Expression::parse(source))
}

impl<'d> Compiler<'d> {
    /// Returns whether expressions can be read.
    pub(super) fn choose_language(&mut self, xml: Option<&d::Xml>) -> bool {
        match xml.map(open).transpose() {
            Ok(language) => self.program.language = language,
            Err(problem) => {
                self.error(At::PROCESS.key("xml"), "invalid-xml", &problem);
                return false;
            }
        }
        true
    }

    pub(super) fn parse(
        &self,
        source: &str,
        purpose: Purpose,
        given: &[&str],
    ) -> Result<Expression, SyntaxError> {
        match &self.program.language {
            Some(language) => language.parse(source, purpose, &|name| self.xml_type(name, given)),
            None if purpose.is_template() => Expression::parse_template(source),
            None => Expression::parse(source),
        }
    }

    pub(super) fn xml_type(&self, name: &str, given: &[&str]) -> Option<&str> {
        let variable = self
            .find_variable(name)
            .filter(|_| !given.contains(&name))?;
        let variables = &self.scope_at(variable.scope).variables;
        variables[variable.slot as usize].xml.as_deref()
    }

    /// Returns the type, if there is one and it is valid.
    pub(super) fn check_xml_type(
        &mut self,
        written: &'d Option<String>,
        at: At<'d>,
    ) -> Option<&'d str> {
        let written = written.as_deref()?;
        match self
            .program
            .language
            .as_ref()
            .map(|it| it.check_type(written))
        {
            Some(Ok(())) => return Some(written),
            Some(Err(problem)) => {
                self.error(at, "invalid-xml", &problem).suggest(
                    "Write `message`, `element`, `type` or `partner`, and then a name, as in `type xsd:int`.",
                );
            }
            None => self.no_effect(at, "unless the definition has `xml`", "Remove it."),
        }
        None
    }
}
