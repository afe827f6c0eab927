//! Declaring variables, finding them by name, and noticing those that nothing sets.

use std::ops::Range;

use tabane_expr::{Purpose, Text, is_identifier};

use super::{At, Compiler, text};
use crate::definition as d;
use crate::diagnostic::Quoted;
use crate::program::{Declared, NodeId, Variable};

/// A variable that a loop or a handler gives its body.
pub struct Implicit<'d> {
    name: &'d str,
    pub xml: Option<&'d str>,
    at: At<'d>,
}

impl<'d> Implicit<'d> {
    pub fn of(name: &'d Option<String>, key: &'d str, at: At<'d>) -> Option<Self> {
        name.as_deref().map(|name| Self {
            name,
            xml: None,
            at: at.key(key),
        })
    }
}

/// How one variable is used.
pub struct Usage<'d> {
    name: &'d str,
    scope: NodeId,
    pub is_set: bool,
    pub first_read: Option<(At<'d>, Range<usize>)>,
}

impl<'d> Compiler<'d> {
    pub(super) fn declare_implicit(&mut self, scope: NodeId, implicit: &Implicit<'d>) {
        let variable = Variable {
            value_type: d::ValueType::Any,
            xml: implicit.xml.map(Text::from),
            label: None,
            initial: None,
            input: None,
            hidden: false,
        };
        self.declare(scope, implicit.name, variable, true, implicit.at);
    }

    pub(super) fn declare_variables(&mut self, scope: NodeId, list: &'d [d::Variable], at: At<'d>) {
        let is_process = scope == NodeId::ROOT;
        let start_gives_any = is_process && list.iter().all(|variable| variable.input.is_none());
        for (source, at) in at.each("variables", list) {
            if source.input.is_some() && !is_process {
                let advice = "Declare the variable on the process, or remove this.";
                self.no_effect(at.key("input"), "on a variable of an inner scope", advice);
            }
            let xml = self.check_xml_type(&source.xml, at.key("xml"));
            let initial = (source.initial.as_ref())
                .map(|it| self.formula_for(Purpose::Initial(xml), it, &[], at.key("initial")));
            if let Some(initial) = &initial {
                self.check_constant_type(initial, source.value_type, at.key("initial"));
            }
            let is_set = start_gives_any || initial.is_some() || source.input.is_some();
            let variable = Variable {
                value_type: source.value_type,
                xml: xml.map(Text::from),
                label: text(&source.label),
                initial,
                input: source.input,
                hidden: source.hidden,
            };
            self.declare(scope, &source.name, variable, is_set, at.key("name"));
        }
    }

    fn declare(
        &mut self,
        scope: NodeId,
        name: &'d str,
        variable: Variable,
        is_set: bool,
        at: At<'d>,
    ) {
        let takes_any_name = self.scope_at(scope).open || self.program.language.is_some();
        if !is_identifier(name) && (name.is_empty() || !takes_any_name) {
            self.error(
                at,
                "invalid-name",
                &format!("{} cannot name a variable", Quoted(name)),
            )
            .suggest(
                "Use letters, digits and `_`, start with a letter, \
                     and avoid the words of expressions, such as `empty`.",
            );
        }
        if self
            .scope_mut(scope)
            .variables
            .insert(name.into(), variable)
            .is_some()
        {
            return self.duplicate("duplicate-name", "variable", name, at);
        }
        self.usages.push(Usage {
            name,
            scope,
            is_set,
            first_read: None,
        });
    }

    pub(super) fn find_variable(&self, name: &str) -> Option<Declared> {
        self.scopes().find_map(|(node, scope)| {
            let slot = scope.variables.get_index_of(name)? as u32;
            Some(Declared { scope: node, slot })
        })
    }

    pub(super) fn variable_names(&self) -> impl Iterator<Item = &str> {
        self.scopes()
            .flat_map(|(_, scope)| scope.variables.keys().map(|name| &**name))
    }

    pub(super) fn is_in_open_scope(&self) -> bool {
        self.scopes().any(|(_, scope)| scope.open)
    }

    pub(super) fn usage(&mut self, variable: Declared) -> &mut Usage<'d> {
        &mut self.usages[self.facts[variable.scope].first_usage + variable.slot as usize]
    }

    /// Notes that any variable in scope may be written here.
    pub(super) fn write_by_name(&mut self) {
        let mut next = self.scope;
        while let Some(scope) = next.filter(|&scope| !self.facts[scope].written_by_name) {
            self.facts[scope].written_by_name = true;
            next = self.facts[scope].scope;
        }
    }

    pub(super) fn check_unset_variables(&mut self) {
        for usage in std::mem::take(&mut self.usages) {
            let may_be_set = usage.is_set || self.facts[usage.scope].written_by_name;
            if let Some((at, span)) = usage.first_read.filter(|_| !may_be_set) {
                let message = format!("{} is read, but nothing sets it", Quoted(usage.name));
                self.warn(at, "unset-variable", &message)
                    .suggest("It is always null. Give it an `initial` value, or write to it.")
                    .span = Some(span);
            }
        }
    }
}
