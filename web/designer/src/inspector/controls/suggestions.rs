//! The list of completions under a text box.

use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Event, HtmlTextAreaElement, KeyboardEvent};

use super::Control;
use crate::commands::shortcut;
use crate::document::Role;
use crate::inspector::completion::{Completion, Suggestion, complete};
use crate::language::t;
use crate::widgets::{after_render, dynamic, nothing, scroll_to_show, span};

const ROW_HEIGHT: i32 = 40;

#[derive(Clone, Copy)]
pub struct Suggestions {
    control: Control,
    /// What is offered, and the index of the one that Enter takes.
    state: RwSignal<(Completion, usize)>,
}

fn utf16_length(text: &str) -> u32 {
    text.encode_utf16().count() as u32
}

impl Suggestions {
    pub fn new(control: Control) -> Self {
        Self {
            control,
            state: RwSignal::default(),
        }
    }

    pub fn can_open(self) -> bool {
        !matches!(self.control.role, Role::Plain | Role::Declaration)
    }

    pub fn close(self) {
        self.state
            .try_maybe_update(|state| (!std::mem::take(state).0.suggestions.is_empty(), ()));
    }

    /// Offers what fits the text box that an event came from. An `input` has the same methods as a text area.
    pub fn update(self, event: &Event, asked: bool) {
        let Control {
            studio,
            key,
            pointer,
            ..
        } = self.control;
        if self.can_open() {
            let input = event_target::<HtmlTextAreaElement>(event);
            let (text, units) = (
                input.value(),
                input.selection_start().ok().flatten().unwrap_or(0),
            );
            let caret = String::from_utf16_lossy(
                &text.encode_utf16().take(units as usize).collect::<Vec<_>>(),
            )
            .len();
            let caret = text.floor_char_boundary(caret);
            self.state.set((
                complete(
                    &studio.current(),
                    key,
                    &pointer.read_value(),
                    &text,
                    caret,
                    asked,
                ),
                0,
            ));
        }
    }

    fn accept(self, index: usize) {
        let Some(input) = self.control.studio.find(".entry > :focus") else {
            return;
        };
        let (input, (completion, _)) = (
            input.unchecked_into::<HtmlTextAreaElement>(),
            self.state.get_untracked(),
        );
        let text = input.value();
        if let Some((before, after)) = text
            .get(..completion.word.start)
            .zip(text.get(completion.word.end..))
        {
            let before = format!("{before}{}", completion.suggestions[index].text);
            input.set_value(&format!("{before}{after}"));
            input
                .set_selection_range(utf16_length(&before), utf16_length(&before))
                .ok();
            Event::new("input")
                .and_then(|event| input.dispatch_event(&event))
                .ok();
        }
        self.close();
    }

    pub fn press(self, event: &KeyboardEvent) {
        let (length, active) = self
            .state
            .with_untracked(|(completion, active)| (completion.suggestions.len(), *active));
        let go_to = |index: usize| {
            self.state.write().1 = index % length;
            after_render(move || {
                let list = self.control.studio.find(".suggestions");
                list.inspect(|list| {
                    scroll_to_show(list, (index % length) as i32 * ROW_HEIGHT, ROW_HEIGHT + 8)
                });
            });
        };
        match shortcut(event).as_str() {
            "Ctrl+Space" => self.update(event, true),
            _ if length == 0 || event.is_composing() => return,
            "Down" => go_to(active + 1),
            "Up" => go_to(active + length - 1),
            "Enter" | "Tab" => self.accept(active),
            "Escape" => self.close(),
            "Left" | "Right" | "Home" | "End" => return self.close(),
            _ => return,
        }
        event.prevent_default();
        event.stop_propagation();
    }

    /// While the list is open.
    pub fn list_id(self) -> Option<String> {
        let is_open = !self.state.read().0.suggestions.is_empty();
        is_open.then(|| format!("suggestions-{}", self.control.key.0))
    }

    pub fn active_id(self) -> Option<String> {
        Some(format!("{}-{}", self.list_id()?, self.state.read().1))
    }

    pub fn view(self) -> AnyView {
        if !self.can_open() {
            return nothing();
        }
        dynamic(move || {
            let (Some(id), (completion, active)) = (self.list_id(), self.state.get()) else {
                return nothing();
            };
            let keep_focus = |event: web_sys::MouseEvent| event.prevent_default();
            let option = |(index, Suggestion { label, hint, .. }): (usize, Suggestion)| {
                view! {
                    <div role="option" id=format!("{id}-{index}") aria-selected=(index == active).to_string() on:click=move |_| self.accept(index)>
                        {vec![span("code", label), span("hint", hint)]}
                    </div>
                }
                .into_any()
            };
            let options: Vec<_> = completion
                .suggestions
                .into_iter()
                .enumerate()
                .map(option)
                .collect();
            view! { <div class="suggestions" role="listbox" aria-label=t!("Suggestions") tabindex="0" id=id.clone() on:mousedown=keep_focus>{options}</div> }.into_any()
        })
    }
}
