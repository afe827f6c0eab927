//! The card of a message or a signal.

use std::sync::Arc;

use leptos::prelude::*;
use tabane_runtime::waits::{EventKind, Wait};
use tabane_runtime::{Map, Text};
use tabane_sim::scenario::Step;

use super::{card, free_inputs};
use crate::document::{Document, Node};
use crate::language::t;
use crate::run::form::Form;
use crate::run::session::Aim;
use crate::run::{Run, payload};
use crate::widgets::span;

/// Sends the message or the signal that a node waits for. With no wait, the message starts an instance.
pub fn message(
    run: Run,
    document: &Document,
    node: &Node,
    name: &str,
    waiting: Option<(&Wait, &Map)>,
) -> AnyView {
    let (form, wait) = (Form::new(run), waiting.map(|(wait, _)| wait));
    let is_signal = wait.is_some_and(|wait| wait.kind == EventKind::Signal);
    let name = wait
        .and_then(|wait| wait.name.clone())
        .unwrap_or_else(|| name.into());
    let (instance, keys) = wait.map_or((None, &[][..]), |wait| (Some(wait.instance), &wait.keys));
    let variables = waiting
        .map(|(_, variables)| variables.clone())
        .unwrap_or_default();
    let content = free_inputs(
        form,
        t!("Data"),
        payload::arriving(document, node, "message", &variables, keys),
    );
    let title = format!(
        "{} {name}",
        if is_signal {
            t!("Signal")
        } else {
            t!("Message")
        }
    );
    let hint = match (is_signal, instance) {
        (true, _) => t!(
            "For {0}, and all else that listens",
            document.full_title(node)
        ),
        (_, Some(_)) => t!("For {0}", document.full_title(node)),
        (_, None) => t!("Starts an instance").into(),
    };
    let aim = wait
        .filter(|_| !is_signal)
        .map(|wait| Aim::at(wait.instance, wait.id));
    let process = Text::from(document.root().id());
    let submit = move || {
        form.send(aim, &|data| {
            let mut step = Step {
                data,
                ..Step::default()
            };
            match instance {
                _ if is_signal => step.signal = Some(name.clone()),
                Some(_) => step.send = Some(name.clone()),
                None => (step.start, step.message) = (Some(process.clone()), Some(name.clone())),
            }
            step
        });
    };
    let content = vec![
        span("hint", hint),
        form.view(content, t!("Send"), Vec::new(), Arc::new(submit)),
    ];
    card(
        if is_signal { "signal" } else { "receive" },
        title.clone(),
        title,
        content,
    )
}
