//! Choosing among the faults that a partner's operation declares, each with a form for its message.

use leptos::prelude::*;
use tabane_runtime::Fault;

use super::form::Form;
use super::payload::{self, Input};
use super::{Run, words};
use crate::document::{Document, Node};
use crate::language::t;
use crate::widgets::{div, element, span};
use crate::xml::DeclaredFault;

#[derive(Clone, Copy)]
pub struct Declared {
    faults: StoredValue<Vec<(DeclaredFault, Form)>>,
    /// One past the last stands for a fault that is not declared.
    chosen: RwSignal<usize>,
}

impl Declared {
    /// Also gives the view, which is just `undeclared` if the node has no operation with faults.
    pub fn new(
        run: Run,
        document: &Document,
        node: &Node,
        current: Option<&Fault>,
        undeclared: AnyView,
    ) -> (Self, AnyView) {
        let (mut faults, mut labels, mut forms) = (Vec::new(), Vec::new(), Vec::new());
        let mut first = None;
        if let Some(xml) = document.xml_tools() {
            for fault in xml.faults(document, node) {
                let parts = fault.parts.iter().cloned();
                let mut inputs: Vec<_> = parts.map(|part| Input::of_part(xml, part)).collect();
                if let Some(current) = current.filter(|it| *it.name == fault.name) {
                    payload::fill(&mut inputs, &mut [], &current.data);
                    first = Some(faults.len());
                }
                let form = Form::new(run);
                labels.push(words::fault_name(&fault.name).to_owned());
                forms.push(form.inputs("inputs compact", inputs));
                faults.push((fault, form));
            }
        }
        let first = first.or(current.map(|_| faults.len())).unwrap_or(0);
        let (faults, chosen) = (StoredValue::new(faults), RwSignal::new(first));
        let declared = Self { faults, chosen };
        if forms.is_empty() {
            return (declared, undeclared);
        }
        labels.push(t!("One that is not declared").into());
        forms.push(undeclared);
        let option = |(index, label): (usize, String)| {
            view! { <option selected=index == first value=index.to_string()>{label}</option> }
                .into_any()
        };
        let options: Vec<_> = labels.into_iter().enumerate().map(option).collect();
        let choose = move |event| chosen.set(event_target_value(&event).parse().unwrap_or(0));
        let select = view! { <select class="filled" aria-label=t!("Fault") on:change=choose>{options}</select> };
        let label = vec![span("caption", t!("Fault").into()), select.into_any()];
        let mut content = vec![div("field", vec![element("label", "", None, label)])];
        for (index, form) in forms.into_iter().enumerate() {
            content
                .push(view! { <div hidden=move || chosen.get() != index>{form}</div> }.into_any());
        }
        (declared, content.into_any())
    }

    /// The declared fault that is chosen, if one is. There is nothing at all if its form cannot be read.
    pub fn fault(self) -> Option<Option<Fault>> {
        let faults = self.faults.read_value();
        let Some((fault, form)) = faults.get(self.chosen.get_untracked()) else {
            return Some(None);
        };
        let mut data = form.value()?.as_map().cloned().unwrap_or_default();
        data.extend(fault.marks.as_map().cloned().unwrap_or_default());
        Some(Some(Fault {
            name: fault.name.as_str().into(),
            message: None,
            data: data.into(),
        }))
    }
}
