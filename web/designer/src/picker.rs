//! A searchable list in a dialog. It serves as palette, menu and chooser of targets.

use std::sync::Arc;

use gloo::timers::callback::Timeout;
use leptos::html::Dialog;
use leptos::prelude::*;
use web_sys::KeyboardEvent;

use crate::Studio;
use crate::language::t;
use crate::widgets::{
    Action, aside, closest, div, dynamic, effect_with, icon, nothing, prose, scroll_to_show, span,
};

const ROW_HEIGHT: i32 = 36;
const MOST_SHOWN: usize = 100;

#[derive(Clone)]
pub struct Picker {
    pub title: String,
    pub choices: Arc<Vec<Choice>>,
    pub reader: Option<Reader>,
}

/// Makes choices of what is typed.
#[derive(Clone)]
pub struct Reader {
    /// What can be typed, with code between backticks.
    pub help: &'static str,
    #[expect(clippy::type_complexity, reason = "it is one plain function")]
    pub read: Arc<dyn Fn(&str) -> Vec<Choice> + Send + Sync>,
    /// What Shift+Enter does after the choice.
    pub go_on: Option<fn(Studio)>,
}

#[derive(Clone)]
pub struct Choice {
    pub icon: &'static str,
    pub label: String,
    /// Shown after the label.
    pub hint: String,
    /// Another name that finds it.
    pub alias: &'static str,
    pub action: Action,
}

impl Choice {
    pub fn new(
        icon: &'static str,
        label: impl Into<String>,
        hint: impl Into<String>,
        action: impl Fn() + Send + Sync + 'static,
    ) -> Self {
        Self {
            icon,
            label: label.into(),
            hint: hint.into(),
            alias: "",
            action: Arc::new(action),
        }
    }

    /// Lower is better.
    fn rank(&self, query: &str) -> Option<usize> {
        let label = self.label.to_lowercase();
        let tests = [
            label == query || self.alias.eq_ignore_ascii_case(query),
            label.starts_with(query),
            label.contains(query),
            self.hint.to_lowercase().contains(query) || self.alias.contains(query),
        ];
        if query.is_empty() {
            Some(0)
        } else {
            tests.iter().position(|passed| *passed)
        }
    }
}

impl Studio {
    pub fn offer(self, title: String, choices: Vec<Choice>) {
        self.offer_or_read(title, choices, None);
    }

    pub fn offer_or_read(self, title: String, choices: Vec<Choice>, reader: Option<Reader>) {
        self.picker.set(Some(Picker {
            title,
            choices: Arc::new(choices),
            reader,
        }));
    }
}

pub(crate) fn dialog(studio: Studio) -> AnyView {
    let element = NodeRef::<Dialog>::new();
    let (query, active) = (RwSignal::new(String::new()), RwSignal::new(0_usize));
    // It stays in the hidden dialog for a moment, as taking it down would delay the frame that shows the choice.
    let shown = RwSignal::new(None::<Picker>);
    let title = move || shown.read().as_ref().map(|picker| picker.title.clone());
    let matches = move || -> Vec<Choice> {
        let Some(Picker {
            choices, reader, ..
        }) = shown.get()
        else {
            return Vec::new();
        };
        let typed = query.get();
        let query = typed.trim().to_lowercase();
        let read = reader
            .filter(|_| !query.is_empty())
            .map(|reader| (reader.read)(typed.trim()));
        let ranks: Vec<_> = choices.iter().map(|choice| choice.rank(&query)).collect();
        let of_rank = |rank| {
            choices
                .iter()
                .zip(&ranks)
                .filter(move |(_, found)| **found == Some(rank))
        };
        (0..4)
            .flat_map(of_rank)
            .map(|(choice, _)| choice.clone())
            .take(MOST_SHOWN)
            .chain(read.unwrap_or_default())
            .collect()
    };
    let close = move || {
        element.get_untracked().inspect(|dialog| dialog.close());
        studio.picker.set(None);
    };
    let choose = move |index: usize, goes_on: bool| {
        if let Some(choice) = untrack(matches).get(index) {
            let reader = studio
                .picker
                .get_untracked()
                .and_then(|picker| picker.reader);
            let before = studio.draft();
            close();
            (choice.action)();
            if goes_on && !Arc::ptr_eq(&before, &studio.draft()) {
                reader
                    .and_then(|reader| reader.go_on)
                    .inspect(|go_on| go_on(studio));
            }
        }
    };
    effect_with(move |_: Option<Option<Timeout>>| {
        let dialog = element.get()?;
        if let Some(picker) = studio.picker.get() {
            shown.set(Some(picker));
            query.set(String::new());
            active.set(0);
            // A modal dialog would make the browser restyle the whole page, twice. This one covers it instead.
            dialog.show();
            studio.focus(&[".picker input"]);
            None
        } else {
            dialog.close();
            Some(Timeout::new(100, move || shown.set(None)))
        }
    });
    let on_key = move |event: KeyboardEvent| {
        event.stop_propagation();
        let count = untrack(matches).len().max(1);
        match event.key().as_str() {
            _ if event.is_composing() => return,
            "ArrowDown" => active.update(|index| *index = (*index + 1) % count),
            "ArrowUp" => active.update(|index| *index = (*index + count - 1) % count),
            "Enter" => choose(active.get_untracked(), event.shift_key()),
            "Escape" => close(),
            "Tab" => {}
            _ => return,
        }
        event.prevent_default();
        if event.key().starts_with("Arrow") {
            let top = active.get_untracked() as i32 * ROW_HEIGHT;
            studio
                .find(".picker [role=listbox]")
                .inspect(|list| scroll_to_show(list, top, ROW_HEIGHT + 12));
        }
    };
    let option = move |(index, choice): (usize, Choice)| {
        view! {
            <div
                role="option"
                id=format!("choice-{index}")
                aria-description=choice.hint.clone()
                aria-selected=move || (active.get() == index).to_string()
            >
                {vec![icon(choice.icon), span("label", choice.label.clone()), aside("hint", choice.hint.clone())]}
            </div>
        }
        .into_any()
    };
    let help = dynamic(move || match shown.get().and_then(|picker| picker.reader) {
        Some(reader) => div("help", vec![prose(reader.help)]),
        None => nothing(),
    });
    let on_click = move |event: web_sys::MouseEvent| {
        let clicked = closest(&event, "[role=option]")
            .and_then(|option| option.id().strip_prefix("choice-")?.parse().ok());
        match clicked {
            Some(index) => choose(index, event.shift_key()),
            None if closest(&event, ".picker > .box").is_none() => close(),
            None => {}
        }
    };
    view! {
        <dialog
            class="picker"
            node_ref=element
            aria-modal="true"
            aria-label=title
            on:click=on_click
            on:keydown=on_key
        >
            <div class="box">
                <h2>{title}</h2>
                <input
                    role="combobox"
                    aria-label=t!("Search")
                    aria-expanded="true"
                    aria-controls="choices"
                    aria-activedescendant=move || format!("choice-{}", active.get())
                    placeholder=t!("Search")
                    autocomplete="off"
                    prop:value=move || query.get()
                    on:input=move |event| {
                        query.set(event_target_value(&event));
                        active.set(0);
                    }
                />
                <div role="listbox" id="choices" aria-label=t!("Choices") data-empty=t!("Nothing matches.") tabindex="-1">
                    {dynamic(move || matches().into_iter().enumerate().map(option).collect::<Vec<_>>().into_any())}
                </div>
                {help}
            </div>
        </dialog>
    }
    .into_any()
}
