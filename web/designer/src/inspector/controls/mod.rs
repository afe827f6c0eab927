//! The control for each kind of [`Input`].

mod form;
mod nested;
mod suggestions;

use std::sync::Arc;

use leptos::prelude::*;
use serde_json::Value;
use wasm_bindgen::JsCast;
use web_sys::HtmlInputElement;

use super::fields::{Field, Format, Input};
use super::{problems_at, text};
use crate::Studio;
use crate::document::{Document, Key, Role};
use crate::language::{t, translate};
use crate::widgets::{div, dynamic, nothing, span};
pub use nested::push;
use suggestions::Suggestions;

/// One field of one node.
#[derive(Clone, Copy)]
pub struct Control {
    pub studio: Studio,
    pub key: Key,
    pub field: Field,
    pub pointer: StoredValue<String>,
    /// What the field belongs to, such as "Variable 2". It leads the accessible name.
    pub context: StoredValue<String>,
    pub value: Memo<Value>,
    /// What its text has to do with variables.
    pub role: Role,
}

pub fn control(studio: Studio, key: Key, field: Field, base: &str, context: &str) -> AnyView {
    let control = Control::new(studio, key, field, base, context);
    let value = control.value;
    match field.input {
        Input::Typed(format) if control.role == Role::Declaration => {
            control.typed(format, control.renaming(), value)
        }
        Input::Form(fields) => control.form(fields),
        Input::Typed(format) => control.typed(
            format,
            Box::new(move |value| control.write_typed(value)),
            value,
        ),
        Input::Check(default) => control.checkbox(default, move |on| {
            control.write(if on == default {
                Value::Null
            } else {
                on.into()
            })
        }),
        Input::Select(options) => control.choice(options),
        Input::Reference => control.reference(),
        Input::List(noun, template, fields) => control.list(translate(noun), template, fields),
        Input::Optional(template, fields) => control.optional(template, fields),
        Input::OneOf(forms) => control.one_of(forms),
        Input::Map => control.map(),
        Input::Custom(draw) => draw(control),
    }
}

impl Control {
    pub fn new(studio: Studio, key: Key, field: Field, base: &str, context: &str) -> Self {
        let pointer = StoredValue::new(format!("{base}{}", field.path));
        let value = Memo::new(move |_| {
            studio.read(key, |_, node| {
                node.fields
                    .pointer(&pointer.read_value())
                    .cloned()
                    .unwrap_or_default()
            })
        });
        Self {
            studio,
            key,
            field,
            pointer,
            context: StoredValue::new(context.into()),
            value,
            role: untrack(|| {
                studio.read(key, |_, node| Some(Role::of(node, &pointer.read_value())))
            })
            .unwrap_or(Role::Plain),
        }
    }

    fn set(self, fields: &[(&str, Value)], typing: bool) -> Result<(), String> {
        let change = self.studio.current().set(self.key, fields)?;
        self.studio.replace(
            change.document,
            typing.then(|| (self.key, self.pointer.get_value())),
        );
        Ok(())
    }

    pub fn write(self, value: Value) {
        self.set(&[(&self.pointer.get_value(), value)], false)
            .unwrap_or_else(|reason| self.studio.tell(reason));
    }

    pub fn write_typed(self, value: Value) -> Result<(), String> {
        self.set(&[(&self.pointer.get_value(), value)], true)
    }

    /// Renames a variable with its uses. Each key starts again from the version before the typing, so that no
    /// name on the way can take the uses of another variable.
    fn renaming(self) -> Box<dyn Fn(Value) -> Result<(), String> + Send + Sync> {
        let versions = StoredValue::new(None::<[Arc<Document>; 2]>);
        Box::new(move |name| {
            let (studio, pointer, current) =
                (self.studio, self.pointer.get_value(), self.studio.draft());
            let typed_on = versions
                .get_value()
                .filter(|[_, last]| Arc::ptr_eq(last, &current));
            let first = typed_on.map_or(current, |[first, _]| first);
            let (change, outcome) = match first.rename_variable(
                self.key,
                &pointer,
                name.as_str().unwrap_or_default(),
            ) {
                Ok(change) => (change, Ok(())),
                Err(reason) => (first.unchanged(self.key), Err(reason)),
            };
            studio.replace(change.document, Some((self.key, pointer)));
            if !change.side_effects.is_empty() {
                studio.tell(change.side_effects.join(" "));
            }
            versions.set_value(Some([first, studio.draft()]));
            outcome
        })
    }

    /// The name by which the control is found: its label, after its context.
    fn name(self, label: &str) -> String {
        match self.context.read_value().as_str() {
            "" => label.into(),
            context => format!("{context} {}", label.to_lowercase())
                .trim_end()
                .into(),
        }
    }

    fn place(self) -> String {
        format!("{}{}", self.key.0, self.pointer.read_value())
    }

    fn problems(self) -> AnyView {
        let (pointer, is_lines) = (
            self.pointer.get_value(),
            matches!(self.field.input, Input::Typed(Format::Lines)),
        );
        if self.field.path.is_empty()
            && !matches!(self.field.input, Input::Typed(_) | Input::Reference)
        {
            return nothing();
        }
        let shows_own_value = matches!(self.field.input, Input::OneOf(_));
        let is_here = move |at: &str| {
            at == pointer
                || is_lines
                    && at
                        .strip_prefix(&pointer)
                        .is_some_and(|rest| rest.starts_with('/'))
        };
        // A value that is one expression has its problems under that expression.
        problems_at(
            self.studio,
            self.key,
            Box::new(move |at| is_here(at) && !(shows_own_value && self.value.read().is_string())),
        )
    }

    fn labelled(self, class: &'static str, input: AnyView, refusal: AnyView) -> AnyView {
        let label =
            view! { <label>{vec![span("caption", translate(self.field.label).into()), input]}</label> }
                .into_any();
        view! { <div class=class data-field=self.place()>{vec![label, refusal, self.problems()]}</div> }.into_any()
    }

    pub fn children(self, fields: &[Field], pointer: &str, context: &str) -> Vec<AnyView> {
        untrack(|| {
            fields
                .iter()
                .map(|field| control(self.studio, self.key, *field, pointer, context))
                .collect()
        })
    }

    /// A text box for `shown`. What cannot be stored stays in the box, with the reason, until the caret leaves.
    pub fn typed(
        self,
        format: Format,
        store: Box<dyn Fn(Value) -> Result<(), String> + Send + Sync>,
        shown: Memo<Value>,
    ) -> AnyView {
        let required = self.field.required;
        let (typed, refusal) = (RwSignal::new(None::<String>), RwSignal::new(None::<String>));
        // Text that means the stored value is left as it was typed, so that the caret stays put.
        let content = move || {
            let is_current = |text: &String| {
                refusal.read().is_some()
                    || text::to_value(format, text, required)
                        .is_ok_and(|value| value == *shown.read())
            };
            typed
                .get()
                .filter(is_current)
                .unwrap_or_else(|| text::to_text(format, &shown.read()))
        };
        let suggestions = Suggestions::new(self);
        let on_input = move |event: web_sys::Event| {
            let text = event_target_value(&event);
            refusal.set(
                text::to_value(format, &text, required)
                    .and_then(&store)
                    .err(),
            );
            typed.set(Some(text));
            suggestions.update(&event, false);
        };
        let on_blur = move |_| {
            suggestions.close();
            self.studio
                .history
                .try_update_untracked(|history| history.end_typing());
            if let Some(Some(reason)) = refusal.try_get_untracked() {
                self.studio.tell(t!(
                    "{0} was not changed. {1}",
                    translate(self.field.label),
                    reason
                ));
                refusal.set(None);
                typed.set(None);
            }
        };
        let is_invalid = move || {
            let is_here = |problem: &crate::problems::Problem| {
                problem.is_error
                    && problem.key == self.key
                    && problem.pointer == *self.pointer.read_value()
            };
            (refusal.read().is_some() || self.studio.problems.read().list.iter().any(is_here))
                .to_string()
        };
        let hint = match self.field.path {
            "/name" if self.field.hint.is_empty() => untrack(|| {
                self.studio
                    .read(self.key, |document, node| document.title(node))
            }),
            _ => translate(self.field.hint).into(),
        };
        // Expressions get a text area too, which grows to show all of a long one.
        let is_long = matches!(format, Format::Paragraph | Format::Lines | Format::Code);
        let input = leptos::html::custom(if is_long { "textarea" } else { "input" })
            .attr(
                "class",
                if format == Format::Code {
                    "code"
                } else if is_long {
                    "multiline"
                } else {
                    ""
                },
            )
            .attr("rows", is_long.then_some("1"))
            .attr("aria-label", self.name(translate(self.field.label)))
            .attr("aria-invalid", is_invalid)
            .attr("placeholder", hint)
            .attr("autocomplete", "off")
            .attr(
                "spellcheck",
                if format == Format::Paragraph {
                    "true"
                } else {
                    "false"
                },
            )
            .attr(
                "aria-autocomplete",
                suggestions.can_open().then_some("list"),
            )
            .attr("aria-controls", move || suggestions.list_id())
            .attr("aria-activedescendant", move || suggestions.active_id())
            .prop("value", content)
            .on(leptos::ev::keydown, move |event| suggestions.press(&event))
            .on(leptos::ev::input, on_input)
            .on(leptos::ev::blur, on_blur);
        let refusal = dynamic(move || {
            refusal.get().map_or_else(nothing, |reason| {
                view! { <p class="refusal" role="alert">{reason}</p> }.into_any()
            })
        });
        let input = div("entry", vec![input.into_any(), suggestions.view()]);
        self.labelled("field", input, refusal)
    }

    fn checkbox(self, default: bool, toggle: impl Fn(bool) + 'static + Send) -> AnyView {
        let toggle: Box<dyn Fn(bool) + Send> = Box::new(toggle);
        let is_on = move || {
            self.value
                .with(|value| value.as_bool().unwrap_or(default || !value.is_null()))
        };
        let on_change = move |event: web_sys::Event| {
            toggle(
                event
                    .target()
                    .is_some_and(|input| input.unchecked_ref::<HtmlInputElement>().checked()),
            )
        };
        let input = view! { <input type="checkbox" aria-label=self.name(translate(self.field.label)) prop:checked=is_on on:change=on_change /> };
        self.labelled("field check", input.into_any(), nothing())
    }

    /// `options` gives the labels, and which of them is chosen.
    pub fn select(
        self,
        options: Memo<(Vec<String>, usize)>,
        choose: Box<dyn Fn(usize) + Send>,
    ) -> AnyView {
        let option = move |(index, label): (usize, String)| {
            let is_chosen = move || options.read().1 == index;
            view! { <option value=index.to_string() prop:selected=is_chosen>{label}</option> }
                .into_any()
        };
        let labels = Memo::new(move |_| options.read().0.clone());
        let input = view! {
            <select aria-label=self.name(translate(self.field.label)) on:change=move |event| _ = event_target_value(&event).parse().map(&choose)>
                {dynamic(move || labels.get().into_iter().enumerate().map(option).collect::<Vec<_>>().into_any())}
            </select>
        };
        self.labelled("field", input.into_any(), nothing())
    }

    fn choice(self, options: &'static [(&'static str, &'static str)]) -> AnyView {
        let shown = Memo::new(move |_| {
            let chosen = options
                .iter()
                .position(|(value, _)| self.value.read().as_str() == Some(value));
            (
                options
                    .iter()
                    .map(|(_, label)| translate(label).into())
                    .collect(),
                chosen.unwrap_or(0),
            )
        });
        self.select(
            shown,
            Box::new(move |index| {
                self.write(if index == 0 && !self.field.required {
                    Value::Null
                } else {
                    options[index].0.into()
                })
            }),
        )
    }

    fn reference(self) -> AnyView {
        let targets = Memo::new(move |_| {
            let mut targets: Vec<(Value, String)> = self.studio.read(self.key, |document, node| {
                document
                    .candidates(node, self.field.path)
                    .into_iter()
                    .map(|other| (other.id().into(), document.full_title(other)))
                    .collect()
            });
            if !self.field.required {
                targets.insert(0, (Value::Null, translate(self.field.hint).into()));
            }
            let current = self.value.get();
            if !targets.iter().any(|(id, _)| *id == current) {
                let label = current
                    .as_str()
                    .filter(|id| !id.is_empty())
                    .unwrap_or(t!("Choose…"))
                    .to_owned();
                targets.insert(0, (current, label));
            }
            targets
        });
        let shown = Memo::new(move |_| {
            let targets = targets.read();
            (
                targets.iter().map(|(_, label)| label.clone()).collect(),
                targets
                    .iter()
                    .position(|(id, _)| *id == *self.value.read())
                    .unwrap_or(0),
            )
        });
        self.select(
            shown,
            Box::new(move |index| self.write(targets.get_untracked().swap_remove(index).0)),
        )
    }
}
