//! The pieces that the console's screens are made of, beside the designer's [`widgets`](crate::widgets).

use std::sync::Arc;

use gloo::timers::callback::Timeout;
use leptos::prelude::*;
use tabane_runtime::Timestamp;

use super::{Address, Console};
use crate::language::intl;
use crate::widgets::{by_id, div, effect, element, heading, icon, nothing, span};

/// A view that is thrown away and made again, elements and all, whenever a value changes.
pub fn anew<T: Clone + Send + Sync + 'static>(
    value: Memo<T>,
    render: impl Fn(&T) -> AnyView + Send + Sync + 'static,
) -> AnyView {
    let turn = Memo::new(move |last: Option<&Vec<u64>>| {
        value.track();
        value.with_untracked(|_| vec![last.map_or(0, |last| last[0] + 1)])
    });
    by_id(turn, Arc::new(move |_| untrack(|| render(&value.get()))))
}

/// The title of the view, which is also the tab's.
pub fn title(text: &str) -> AnyView {
    let name = format!("{text} · Tabane");
    let console: Console = expect_context();
    effect(move || {
        if console.is_shown.get() {
            document().set_title(&name);
        }
    });
    view! { <h1 tabindex="-1">{text.to_owned()}</h1> }.into_any()
}

/// A view that scrolls, with its title and the buttons beside that.
pub fn screen(name: &str, actions: Vec<AnyView>, mut content: Vec<AnyView>) -> AnyView {
    content.insert(
        0,
        div("masthead", vec![title(name), div("buttons", actions)]),
    );
    div("screen", vec![div("column", content)])
}

/// A view that scrolls, below a link to the one that it belongs to. Its content has its [`title`].
pub fn subpage(parent: &str, address: Address, content: AnyView) -> AnyView {
    page_below(parent, address, "column", content)
}

/// Like [`subpage`], with room for a diagram.
pub fn wide_subpage(parent: &str, address: Address, content: AnyView) -> AnyView {
    page_below(parent, address, "column wide", content)
}

fn page_below(parent: &str, address: Address, class: &'static str, content: AnyView) -> AnyView {
    let up = link(
        "up",
        address,
        vec![icon("chevron"), span("", parent.into())],
    );
    div("screen", vec![div(class, vec![up, content])])
}

/// A framed part of a screen.
pub fn block(name: &str, mut content: Vec<AnyView>) -> AnyView {
    content.insert(0, heading(name.into()));
    element("section", "block", Some(name.into()), content)
}

/// A link whose address follows the signals that it reads.
pub fn live_link(
    class: &'static str,
    address: Signal<Address>,
    is_current: Signal<bool>,
    content: Vec<AnyView>,
) -> AnyView {
    view! {
        <a class=class href=move || address.read().to_string() aria-current=move || is_current.get().then_some("page")>{content}</a>
    }
    .into_any()
}

pub fn link(class: &'static str, address: Address, content: Vec<AnyView>) -> AnyView {
    live_link(class, address.into(), false.into(), content)
}

/// A link that looks like a button, with an icon unless its name is empty.
pub fn link_button(icon_name: &'static str, label: &str, address: Address) -> AnyView {
    let glyph = match icon_name {
        "" => nothing(),
        _ => icon(icon_name),
    };
    link("button", address, vec![glyph, span("", label.into())])
}

/// The screens of a section, each with its address and whether it is the one shown.
pub fn screens(label: &str, screens: Vec<(&str, Address, bool)>) -> AnyView {
    let tab = |(words, address, is_current): (&str, Address, bool)| {
        live_link(
            "",
            address.into(),
            is_current.into(),
            vec![span("", words.into())],
        )
    };
    element(
        "nav",
        "switch",
        Some(label.into()),
        screens.into_iter().map(tab).collect(),
    )
}

/// Like [`screen`], below the links to all the screens of its section. `class` is that of its column.
pub fn among(
    section: &str,
    all: Vec<(&str, Address)>,
    own: &Address,
    class: &'static str,
    actions: Vec<AnyView>,
    content: Vec<AnyView>,
) -> AnyView {
    let name = all.iter().find(|it| it.1 == *own).map_or("", |it| it.0);
    let tabs = (all.iter()).map(|(words, address)| (*words, address.clone(), address == own));
    let mut parts = vec![
        screens(section, tabs.collect()),
        div("masthead", vec![title(name), div("buttons", actions)]),
    ];
    parts.extend(content);
    div("screen", vec![div(class, parts)])
}

/// A control below its caption.
pub fn captioned(caption: &str, control: AnyView) -> AnyView {
    let parts = vec![span("caption", caption.into()), control];
    div("field", vec![element("label", "", None, parts)])
}

/// Names and their values.
pub fn facts(rows: Vec<(String, AnyView)>) -> AnyView {
    let row = |(name, value): (String, AnyView)| {
        let name = element("dt", "", None, vec![span("", name)]);
        div("", vec![name, element("dd", "", None, vec![value])])
    };
    element(
        "dl",
        "particulars",
        None,
        rows.into_iter().map(row).collect(),
    )
}

/// A glyph and a word, in the colour of a class of `states.css`.
pub fn badge(class: &'static str, icon_name: &'static str, text: &str) -> AnyView {
    view! { <span class=format!("state {class}")>{vec![icon(icon_name), span("", text.into())]}</span> }
        .into_any()
}

/// A time in words such as "5 minutes ago", which keep up with the clock. Its tooltip has the date.
pub fn moment(at: Timestamp, phrase: fn(String) -> String) -> AnyView {
    let console: Console = expect_context();
    let words = move || {
        console.minutes.track();
        phrase(intl::relative(at))
    };
    view! { <time datetime=at.to_string() title=intl::time(at)>{words}</time> }.into_any()
}

/// A list to choose from. Each option is a value with its words.
pub fn select(
    label: &str,
    options: Vec<(String, String)>,
    current: Signal<String>,
    choose: impl Fn(String) + 'static,
) -> AnyView {
    let option = |(value, words): (String, String)| {
        let own = value.clone();
        view! { <option value=value prop:selected=move || *current.read() == own>{words}</option> }
            .into_any()
    };
    let (options, choose): (Vec<_>, Box<dyn Fn(String)>) =
        (options.into_iter().map(option).collect(), Box::new(choose));
    view! {
        <select aria-label=label.to_owned() title=label.to_owned() on:change=move |event| choose(event_target_value(&event))>{options}</select>
    }
    .into_any()
}

/// These keep their state in a parameter of the address. Its empty value is the default.
impl Console {
    pub fn tabs(self, label: &str, name: &'static str, tabs: &[(&'static str, &str)]) -> AnyView {
        let current = self.parameter(name);
        let tab = |&(value, words): &(&'static str, &str)| {
            let address = Signal::derive(move || self.address.get().filtered(name, value));
            let is_current = Signal::derive(move || *current.read() == *value);
            live_link("", address, is_current, vec![span("", words.into())])
        };
        element(
            "nav",
            "switch",
            Some(label.into()),
            tabs.iter().map(tab).collect(),
        )
    }

    pub fn filter(
        self,
        label: &str,
        name: &'static str,
        options: Vec<(String, String)>,
    ) -> AnyView {
        select(label, options, self.parameter(name).into(), move |value| {
            self.address.get_untracked().filtered(name, &value).go()
        })
    }

    pub fn search(self, label: &str, name: &'static str) -> AnyView {
        const PAUSE_MILLISECONDS: u32 = 250;
        let (current, field) = (self.parameter(name), NodeRef::<leptos::html::Input>::new());
        let (pending, sent) = (StoredValue::new_local(None), StoredValue::new(None));
        effect(move || {
            // What was sent from here may have been typed on since.
            let (text, sent) = (current.get(), sent.write_value().take());
            if let Some(field) = field.get().filter(|_| sent.as_ref() != Some(&text)) {
                field.set_value(&text);
            }
        });
        let on_input = move |event: web_sys::Event| {
            let text = event_target_value(&event).trim().to_owned();
            pending.set_value(Some(Timeout::new(PAUSE_MILLISECONDS, move || {
                self.address.get_untracked().filtered(name, &text).replace();
                sent.set_value(Some(text));
            })));
        };
        let input = view! { <input type="search" node_ref=field aria-label=label.to_owned() placeholder=label.to_owned() on:input=on_input /> };
        div("finder", vec![icon("search"), input.into_any()])
    }
}
