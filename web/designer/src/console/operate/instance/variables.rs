//! Changing a variable of a running instance.

use std::sync::Arc;

use leptos::prelude::*;
use tabane_model::definition::ValueType;
use tabane_runtime::instances::SetVariables;
use tabane_runtime::{Id, Map, Text, Value, WorkId};

use crate::console::Console;
use crate::console::backend::{Answer, Later};
use crate::console::controls::{anew, captioned, select};
use crate::form::{Control, Form, Input};
use crate::language::t;
use crate::run::case::Case;
use crate::run::words;
use crate::widgets::div;

/// A variable, with the live activity through which its scope is reached.
struct Place {
    name: Text,
    at: Option<WorkId>,
    words: String,
    value: Value,
}

fn places(case: &Case) -> Vec<Place> {
    let mut places = Vec::new();
    for scope in &case.live.scopes {
        let run = case
            .live
            .activities
            .iter()
            .find(|it| it.activity.number == scope.number);
        let at = run.map(|run| run.id).filter(|_| scope.number != 1);
        places.extend(scope.variables.iter().map(|(name, value)| Place {
            name: name.clone(),
            at,
            words: match at {
                Some(_) => format!("{name} ({})", words::title(&case.document, &scope.activity)),
                None => name.to_string(),
            },
            value: value.clone(),
        }));
    }
    places
}

/// One at a time, so that what the process writes to the others meanwhile is not overwritten.
pub fn edit(console: Console, case: &Case) {
    const ANOTHER: &str = "another";
    let (instance, places) = (case.instance.id, Arc::new(places(case)));
    console.open_dialog(t!("Change a variable"), move || {
        let chosen = RwSignal::new(String::from(if places.is_empty() { ANOTHER } else { "0" }));
        let options = places
            .iter()
            .enumerate()
            .map(|(index, it)| (index.to_string(), it.words.clone()));
        let options = options.chain([(ANOTHER.into(), t!("Another variable").into())]);
        let which = select(
            t!("Variable"),
            options.collect(),
            chosen.into(),
            move |it| chosen.set(it),
        );
        let places = places.clone();
        let editor = anew(Memo::new(move |_| chosen.get()), move |chosen| {
            let place = chosen
                .parse()
                .ok()
                .and_then(|index: usize| places.get(index));
            variable_form(console, instance, place)
        });
        div("inputs", vec![captioned(t!("Variable"), which), editor])
    });
}

fn variable_form(console: Console, instance: Id, place: Option<&Place>) -> AnyView {
    let (form, mut input) = (
        Form::default(),
        Input::new("value", t!("Value, as JSON or text"), ValueType::Any),
    );
    input.control = Control::Lines;
    input.text = place.map(|it| input.to_text(&it.value)).unwrap_or_default();
    let (name, at) = (place.map(|it| it.name.clone()), place.and_then(|it| it.at));
    let mut inputs = Vec::from_iter(
        name.is_none()
            .then(|| Input::text("name", t!("Name"), Control::Plain)),
    );
    inputs.push(input);
    let submit = move || {
        let Some(typed) = form.value() else { return };
        let name = name
            .clone()
            .unwrap_or_else(|| untrack(|| form.text("name")).trim().into());
        let variables = Map::from_iter([(name, typed.get("value").cloned().unwrap_or_default())]);
        let saving: Later<Answer> = Box::pin(async move {
            console
                .execute(SetVariables {
                    instance,
                    at,
                    variables,
                })
                .await?;
            console.close_dialog();
            Ok(())
        });
        console.submit(form, saving);
    };
    form.view(
        vec![form.inputs("inputs", inputs)],
        t!("Save"),
        vec![console.cancel_button()],
        Arc::new(submit),
    )
}
