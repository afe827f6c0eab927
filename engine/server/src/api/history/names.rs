//! The names of BPMN elements that are templates, such as `Check ${product}`.

use std::collections::HashMap;

use tabane_expr::Expression;
use tabane_model::Program;
use tabane_model::program::NodeId;
use tabane_runtime::history::HistoryEvent;
use tabane_runtime::{Text, Timestamp, Value};

pub struct Names {
    templates: HashMap<NodeId, Expression>,
    /// What was last written to each variable that they read, in whatever scope.
    values: HashMap<Text, Option<Value>>,
}

impl Names {
    pub fn new(program: &Program) -> Self {
        let templates = program.iter().filter_map(|(id, node)| {
            let name = node.origin.as_ref().and(node.name.as_ref())?;
            let template = name
                .contains('{')
                .then(|| Expression::parse_template(name.trim()))?;
            Some((id, template.ok()?))
        });
        let templates: HashMap<_, _> = templates.collect();
        let names = templates.values().flat_map(Expression::names);
        let values = names.map(|name| (name.text.clone(), None)).collect();
        Self { templates, values }
    }

    pub fn take(&mut self, event: &HistoryEvent) {
        if let HistoryEvent::Variable { name, value, .. } = event
            && let Some(latest) = self.values.get_mut(name)
        {
            *latest = Some(value.clone());
        }
    }

    /// There is none for a name that is plain text, or cannot be evaluated.
    pub fn evaluate(&self, node: NodeId, at: Timestamp) -> Option<Text> {
        let template = self.templates.get(&node)?;
        let inputs: Vec<_> = template
            .names()
            .iter()
            .map(|name| self.values[&name.text].clone())
            .collect();
        Some(template.evaluate(&inputs, at).ok()?.to_text())
    }
}
