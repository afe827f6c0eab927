//! The draft as the text of its file. Whatever can be read becomes the draft as it is typed.
//!
//! The text area's own letters are invisible. The lines in view are drawn under it, in colour.

use std::sync::Arc;

use gloo::timers::callback::Timeout;
use leptos::html::Textarea;
use leptos::prelude::*;
use tabane_model::{Diagnostic, Position};
use web_sys::KeyboardEvent;

use super::highlight;
use crate::Studio;
use crate::commands::shortcut;
use crate::document::{Document, explain};
use crate::language::t;
use crate::widgets::{button, call, div, dynamic, effect, icon, nothing, on_window, prose, span};

const LINE_HEIGHT: usize = 20;
/// A text of more bytes is read only once the typing pauses.
const LONG: usize = 30_000;

#[derive(Clone, Copy)]
struct Source {
    studio: Studio,
    element: NodeRef<Textarea>,
    text: RwSignal<String>,
    /// The version that the text stands for, or last stood for.
    draft: StoredValue<Option<Arc<Document>>>,
    /// Why the text cannot be read.
    errors: RwSignal<Vec<Diagnostic>>,
    /// The text has changed since it was last read.
    waiting: StoredValue<Option<Timeout>, LocalStorage>,
}

impl Source {
    fn is_unread(self) -> bool {
        !self.errors.read().is_empty()
    }

    fn take_draft(self) {
        let draft = self.studio.draft();
        self.text.set(draft.to_file());
        self.draft.set_value(Some(draft));
    }

    fn apply(self) {
        let (studio, draft) = (self.studio, self.studio.draft());
        let text = self.text.get_untracked();
        let read = match draft.notation() {
            Some(file) => file.retyped(&text).map(Ok),
            None => tabane_model::read(text.as_bytes()).map(|definition| {
                Document::from_definition(&definition).map(|document| document.with_keys_of(&draft))
            }),
        };
        let document = match read {
            Ok(document) => document,
            Err(errors) => return self.errors.set(errors),
        };
        match document {
            Ok(document) if document.to_stored() == draft.to_stored() => {}
            Ok(document) => {
                let (process, selection) = (document.root().key, studio.selection.get_untracked());
                let selection = document.get(selection).map_or(process, |node| node.key);
                studio.replace(document, Some((process, "source".into())));
                studio.select(selection);
            }
            Err(reasons) => return studio.tell(reasons.join(" ")),
        }
        self.draft.set_value(Some(studio.draft()));
        self.errors.set(Vec::new());
    }

    fn typed(self, text: String) {
        let is_long = text.len() > LONG;
        self.text.set(text);
        if is_long {
            self.waiting
                .set_value(Some(Timeout::new(250, move || self.catch_up())));
        } else {
            self.apply();
        }
    }

    fn catch_up(self) {
        // Dropping the timeout cancels it. wasm-bindgen keeps a closure alive while it runs.
        if self
            .waiting
            .try_update_value(Option::take)
            .flatten()
            .is_some()
        {
            self.apply();
        }
    }

    fn scroll_to(self, line: usize) {
        if let Some(element) = self.element.get_untracked() {
            let (top, room) = ((line * LINE_HEIGHT) as i32, element.client_height());
            if !(0..room - 40).contains(&(top - element.scroll_top())) {
                element.set_scroll_top(top - room / 3);
            }
        }
    }

    fn go_to(self, Position { line, column }: Position) {
        let text = self.text.read_untracked();
        let start: usize = text
            .split_inclusive('\n')
            .take(line as usize - 1)
            .map(str::len)
            .sum();
        let before = text[..start]
            .chars()
            .chain(text[start..].chars().take(column as usize - 1));
        let caret = before.map(char::len_utf16).sum::<usize>() as u32;
        if let Some(element) = self.element.get_untracked() {
            element.set_selection_range(caret, caret).ok();
            self.scroll_to(line as usize);
        }
    }

    /// A new line starts as far in as the one before.
    fn press(self, event: &KeyboardEvent) {
        let Some(element) = self
            .element
            .get_untracked()
            .filter(|_| shortcut(event) == "Enter" && !event.is_composing())
        else {
            return;
        };
        let caret = element.selection_start().ok().flatten().unwrap_or(0) as usize;
        let before = String::from_utf16_lossy(
            &element
                .value()
                .encode_utf16()
                .take(caret)
                .collect::<Vec<_>>(),
        );
        let line = before.rsplit('\n').next().unwrap_or_default();
        let text = format!("\n{}", &line[..line.len() - line.trim_start().len()]);
        // Unlike setting the value, this keeps the browser's undo.
        if call(
            &document(),
            "execCommand",
            &["insertText".into(), false.into(), text.into()],
        )
        .is_some_and(|done| done.is_truthy())
        {
            event.prevent_default();
        }
    }

    fn editor(self) -> AnyView {
        let studio = self.studio;
        let scrolled = RwSignal::new((0, 0));
        let selected_line = Memo::new(move |_| {
            if let Some(file) = studio.notation() {
                return file.line_of(studio.selection.get());
            }
            let id = studio.read(studio.selection.get(), |document, node| {
                document
                    .ancestry(node.key)
                    .find(|node| node.kind.has_id())
                    .map(|node| node.fields["id"].to_string())
            })?;
            let wanted = format!("\"id\": {id}");
            self.text
                .read()
                .lines()
                .position(|line| line.contains(&wanted))
        });
        effect(move || {
            studio.selection.track();
            if self.element.get().is_some() && studio.find(".source textarea:focus").is_none() {
                // The text may reach the text area later than this, and would put the caret at its end.
                crate::widgets::after_render(move || {
                    let line = selected_line.try_get_untracked().flatten().unwrap_or(0) as u32 + 1;
                    self.go_to(Position { line, column: 1 });
                });
            }
        });
        let first = Memo::new(move |_| scrolled.get().1 as usize / LINE_HEIGHT);
        let lines = dynamic(move || {
            let (text, errors) = (self.text.read(), self.errors.read());
            let screen = window()
                .inner_height()
                .ok()
                .and_then(|height| height.as_f64())
                .unwrap_or_default() as usize;
            let line = |(index, line): (usize, &str)| {
                let class = match errors.iter().any(|error| {
                    error
                        .position
                        .is_some_and(|at| at.line as usize == index + 1)
                }) {
                    true => "line wrong",
                    false if selected_line.get() == Some(index) => "line chosen",
                    false => "line",
                };
                // A text that has been pasted as one line is too long to colour.
                let pieces = match studio.current().notation() {
                    _ if line.len() >= 2000 => vec![("", line)],
                    Some(_) => highlight::xml_pieces(line),
                    None => highlight::pieces(line),
                };
                let pieces = pieces
                    .into_iter()
                    .map(|(class, text)| span(class, text.into()));
                div(
                    class,
                    vec![
                        span("number", (index + 1).to_string()),
                        div("letters", pieces.collect()),
                    ],
                )
            };
            text.split('\n')
                .enumerate()
                .skip(first.get())
                .take(screen / LINE_HEIGHT + 1)
                .map(line)
                .collect::<Vec<_>>()
                .into_any()
        });
        let on_scroll = move |event: web_sys::Event| {
            let element = event_target::<web_sys::Element>(&event);
            scrolled.set((element.scroll_left(), element.scroll_top()));
        };
        let offset = move || {
            scrolled.with(|(x, y)| format!("--left:{x}px;--top:{}px", *y as usize % LINE_HEIGHT))
        };
        view! {
            <div class="editor code">
                <div class="lines" aria-hidden="true" style=offset>{lines}</div>
                <textarea
                    class="whole-text"
                    aria-label=t!("Source")
                    spellcheck="false"
                    wrap="off"
                    node_ref=self.element
                    aria-invalid=move || self.is_unread().to_string()
                    prop:value=move || self.text.get()
                    on:input=move |event| self.typed(event_target_value(&event))
                    on:keydown=move |event| self.press(&event)
                    on:blur=move |_| self.catch_up()
                    on:scroll=on_scroll
                ></textarea>
            </div>
        }
        .into_any()
    }

    fn refusal(self) -> AnyView {
        let Some(error) = self.errors.read().first().cloned() else {
            return nothing();
        };
        let discard = move || {
            self.errors.set(Vec::new());
            self.take_draft();
            self.studio.focus_centre();
        };
        let words = vec![
            prose(&explain(&error)),
            span(
                "hint",
                t!("The draft stays as it last could be read.").into(),
            ),
        ];
        let mut parts = vec![icon("error"), div("text", words)];
        parts.extend(error.position.map(|at| {
            button("", t!("Go there"), move || {
                self.go_to(at);
                self.studio.focus_centre();
            })
        }));
        parts.push(button("", t!("Discard"), discard));
        div("unread", parts)
    }
}

pub fn view(studio: Studio) -> AnyView {
    let source = Source {
        studio,
        element: NodeRef::new(),
        text: RwSignal::default(),
        draft: StoredValue::default(),
        errors: studio.source_errors,
        waiting: StoredValue::new_local(None),
    };
    let is_shown = super::is_shown(studio);
    effect(move || {
        let draft = studio.document.get();
        let is_current = source
            .draft
            .get_value()
            .is_some_and(|known| Arc::ptr_eq(&known, &draft));
        let is_another_process = source
            .draft
            .get_value()
            .is_some_and(|known| known.root().key != draft.root().key);
        if is_another_process && untrack(|| source.is_unread()) {
            source.errors.set(Vec::new());
        }
        if is_shown.get() && !is_current && !untrack(|| source.is_unread()) {
            source.take_draft();
        }
    });
    on_window(leptos::ev::beforeunload, move |event| {
        source.catch_up();
        if untrack(|| source.is_unread()) {
            event.prevent_default();
        }
    });
    dynamic(move || match is_shown.get() {
        true => {
            let refusal = view! { <div role="status">{dynamic(move || source.refusal())}</div> };
            div(
                "source",
                vec![untrack(|| source.editor()), refusal.into_any()],
            )
        }
        false => nothing(),
    })
}
