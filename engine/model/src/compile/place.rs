//! Places in the definition, cheap to pass around, and spelt out only for a diagnostic.

use super::Compiler;
use crate::diagnostic::{Diagnostic, Severity, push_key};

/// A field of an element. None lies deeper than `/list/0/key/key`.
#[derive(Clone, Copy)]
pub struct At<'d> {
    /// A position in `Compiler::elements`. The process has none.
    element: Option<u32>,
    first: Option<&'d str>,
    index: Option<u32>,
    second: Option<&'d str>,
    last: Option<&'d str>,
}

/// An activity or a handler, and its place within the element around it.
pub struct Element<'d> {
    id: &'d str,
    at: At<'d>,
}

impl<'d> At<'d> {
    pub const PROCESS: Self = Self {
        element: None,
        first: None,
        index: None,
        second: None,
        last: None,
    };

    pub fn key(mut self, key: &'d str) -> Self {
        debug_assert!(self.last.is_none());
        match (self.first, self.second) {
            (None, _) => self.first = Some(key),
            (_, None) => self.second = Some(key),
            _ => self.last = Some(key),
        }
        self
    }

    /// The items of the list under `key`, each with its place.
    pub fn each<T>(self, key: &'d str, list: &'d [T]) -> impl Iterator<Item = (&'d T, Self)> {
        debug_assert!(self.first.is_none());
        list.iter()
            .zip(0..)
            .map(move |(item, index)| (item, self.item(key, index)))
    }

    pub fn item(self, key: &'d str, index: u32) -> Self {
        Self {
            index: Some(index),
            ..self.key(key)
        }
    }

    /// The last key on the way here.
    pub fn name(self) -> &'d str {
        self.last.or(self.second).or(self.first).unwrap_or_default()
    }

    fn push_field(&self, pointer: &mut String) {
        let index = self.index.map(|index| index.to_string());
        for step in [self.first, index.as_deref(), self.second, self.last]
            .into_iter()
            .flatten()
        {
            push_key(pointer, step);
        }
    }

    fn push_element(&self, pointer: &mut String, elements: &[Element]) {
        if let Some(element) = self.element {
            let at = &elements[element as usize].at;
            at.push_element(pointer, elements);
            at.push_field(pointer);
        }
    }
}

impl<'d> Compiler<'d> {
    /// Notes that an element lies at `at`, and returns the place from which its fields are counted.
    pub(super) fn element(&mut self, id: &'d str, at: At<'d>) -> At<'d> {
        let element = Some(self.elements.len() as u32);
        self.elements.push(Element { id, at });
        At {
            element,
            ..At::PROCESS
        }
    }

    #[cold]
    pub(super) fn error(&mut self, at: At, code: &'static str, message: &str) -> &mut Diagnostic {
        self.diagnose(Severity::Error, at, code, message)
    }

    #[cold]
    pub(super) fn warn(&mut self, at: At, code: &'static str, message: &str) -> &mut Diagnostic {
        self.diagnose(Severity::Warning, at, code, message)
    }

    /// Refuses a field that would otherwise be ignored.
    #[cold]
    pub(super) fn no_effect(&mut self, at: At, reason: &str, advice: &str) {
        self.error(
            at,
            "no-effect",
            &format!("`{}` has no effect {reason}", at.name()),
        )
        .suggest(advice);
    }

    fn diagnose(
        &mut self,
        severity: Severity,
        at: At,
        code: &'static str,
        message: &str,
    ) -> &mut Diagnostic {
        let elements = &self.elements;
        let place = |diagnostic: &mut Diagnostic| {
            let mut pointer = String::new();
            at.push_element(&mut pointer, elements);
            let element_length = pointer.len();
            at.push_field(&mut pointer);
            diagnostic.point(pointer, element_length);
            diagnostic.element = at
                .element
                .map(|element| elements[element as usize].id.to_owned());
        };
        self.report
            .add(Diagnostic::new(severity, code, message.to_owned()), &place)
    }
}
