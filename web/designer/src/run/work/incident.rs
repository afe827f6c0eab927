//! The card of an incident.

use std::sync::Arc;

use leptos::prelude::*;
use tabane_runtime::incidents::Incident;
use tabane_sim::scenario::Step;

use super::card;
use crate::document::Node;
use crate::language::t;
use crate::run::case::Case;
use crate::run::form::{Form, refused};
use crate::run::session::Aim;
use crate::run::{Run, payload};
use crate::widgets::button;

pub fn incident(run: Run, case: &Case, node: &Node, incident: &Incident) -> AnyView {
    let (aim, form) = (Aim::at(case.instance.id, incident.id), Form::new(run));
    let activity = StoredValue::new(incident.activity.clone());
    let content = vec![form.folded(
        t!("Change variables"),
        payload::variables(&case.document, node, &case.instance.variables),
    )];
    let repair = move |skips: bool| {
        form.send(Some(aim), &|data| Step {
            skip: skips.then(|| activity.get_value()),
            retry: (!skips).then(|| activity.get_value()),
            data,
            ..Step::default()
        });
    };
    let skip = Vec::from_iter(
        (node.key != case.document.root().key)
            .then(|| button("", t!("Skip"), move || repair(true))),
    );
    let title = t!("Incident in {0}", case.document.title(node));
    let form = form.view(content, t!("Retry"), skip, Arc::new(move || repair(false)));
    card(
        "warning",
        title.clone(),
        title,
        vec![refused(&incident.message), form],
    )
}
