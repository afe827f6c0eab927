//! Short ways to make activities.

use tabane_model::definition::{
    Activity, Assign, Assignment, Case, Edge, Gateway, GatewayType, Kind, Scope, Sequence, Switch,
    Variable,
};
use tabane_xml::Element;

use super::{Translator, documentation, element_id};
use crate::Bpmn;
use crate::file::is_true;

/// The activity that stands for an element.
pub fn shown(element: Element, kind: Kind) -> Activity {
    let origin = match element.is_event_sub_process() {
        true => "eventSubProcess",
        false => element.kind(),
    };
    Activity {
        // Flowable shows a name as it is written, even if it is empty.
        name: element.attribute("name").map(str::to_owned),
        note: documentation(element).map(str::to_owned),
        origin: Some(origin.to_owned()),
        keep_history: element
            .extensions("includeInHistory")
            .any(|it| is_true(it.text().trim())),
        ..Activity::new(element_id(element), kind)
    }
}

pub fn hidden(id: String, kind: Kind) -> Activity {
    Activity {
        hidden: true,
        ..Activity::new(id, kind)
    }
}

/// BPMN compensates only when it is asked to.
pub fn scope(variables: Vec<Variable>, body: Activity) -> Scope {
    Scope {
        variables,
        default_compensation: false,
        body: body.into(),
        ..Scope::default()
    }
}

pub fn variable(name: &str, initial: Option<String>) -> Variable {
    Variable {
        name: name.to_owned(),
        initial,
        ..Variable::default()
    }
}

/// A variable that leaves no history: one of the translation's own, or a transient one. The names of the
/// former start with `$`, which keeps them from workers and from the process's own variables.
pub fn temporary(name: &str) -> Variable {
    Variable {
        hidden: true,
        ..variable(name, None)
    }
}

/// A count or a flag that the translation keeps.
pub fn bookkeeping(name: &str, initial: &str) -> Variable {
    Variable {
        initial: Some(initial.to_owned()),
        ..temporary(name)
    }
}

/// Writes a variable, whatever its name is like.
pub fn write(name: &str, value: impl Into<String>) -> Assignment {
    let to = match tabane_expr::is_identifier(name) {
        true => name.to_owned(),
        false => tabane_expr::quote(name),
    };
    Assignment {
        to,
        value: value.into(),
    }
}

/// Reads a variable, whatever its name is like. One that does not exist is null.
pub fn read(name: &str) -> String {
    format!("execution.getVariable({})", tabane_expr::quote(name))
}

pub fn assign(set: Vec<Assignment>) -> Kind {
    Kind::Assign(Assign {
        set,
        run: Vec::new(),
    })
}

pub fn sequence(steps: Vec<Activity>) -> Kind {
    Kind::Sequence(Sequence { steps })
}

pub fn switch(when: String, body: Activity, otherwise: Option<Activity>) -> Kind {
    Kind::Switch(Switch {
        cases: vec![Case { when, body }],
        otherwise: otherwise.map(Box::new),
    })
}

pub fn gateway(gateway_type: GatewayType) -> Gateway {
    Gateway {
        gateway_type,
        ..Gateway::default()
    }
}

impl<'a> Translator<'a, '_> {
    /// A hidden activity that serves an element.
    pub(super) fn helper(&mut self, element: Element<'a>, role: &str, kind: Kind) -> Activity {
        Activity {
            origin: Some(role.to_owned()),
            ..hidden(self.id_for(element, role), kind)
        }
    }

    /// The same, for one that waits, and so has to be seen.
    pub(super) fn waiting_helper(
        &mut self,
        element: Element<'a>,
        role: &str,
        kind: Kind,
    ) -> Activity {
        Activity {
            hidden: false,
            ..self.helper(element, role, kind)
        }
    }

    /// One activity that runs several in order.
    pub(super) fn in_order(&mut self, element: Element<'a>, mut steps: Vec<Activity>) -> Activity {
        match steps.len() {
            1 => steps.remove(0),
            _ => self.helper(element, "steps", sequence(steps)),
        }
    }

    pub(super) fn with_variables(
        &mut self,
        element: Element<'a>,
        variables: Vec<Variable>,
        body: Activity,
    ) -> Activity {
        if variables.is_empty() {
            return body;
        }
        // Only an open scope may have any name.
        let open = variables
            .iter()
            .any(|it| !tabane_expr::is_identifier(&it.name));
        self.helper(
            element,
            "locals",
            Kind::Scope(Scope {
                open,
                ..scope(variables, body)
            }),
        )
    }

    pub(super) fn hidden_edge(&mut self, from: &str, to: &str) -> Edge {
        Edge {
            id: self.id_after(from, "next"),
            from: from.to_owned(),
            to: to.to_owned(),
            hidden: true,
            ..Edge::default()
        }
    }
}
