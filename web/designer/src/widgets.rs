//! Small pieces that every panel uses. They return `AnyView`, which keeps the download small.

use std::sync::Arc;

use gloo::timers::callback::Timeout;
use leptos::ev::EventDescriptor;
use leptos::prelude::*;
use leptos::svg;
use wasm_bindgen::prelude::wasm_bindgen;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{
    Element, HtmlElement, HtmlInputElement, HtmlTextAreaElement, ScrollIntoViewOptions,
    ScrollLogicalPosition,
};

pub use crate::keyed::keyed;

pub type Action = Arc<dyn Fn() + Send + Sync>;

/// One of the symbols in `www/icons.svg`.
pub fn icon(name: &'static str) -> AnyView {
    let symbol = svg::path().attr("d", crate::layout::svg::icon_path(name));
    svg::svg()
        .attr("class", "icon")
        .attr("viewBox", "0 0 24 24")
        .attr("aria-hidden", "true")
        .child(symbol)
        .into_any()
}

/// A button with words, and with an icon unless its name is empty.
pub fn button(
    icon_name: &'static str,
    label: impl Into<String>,
    action: impl Fn() + Send + Sync + 'static,
) -> AnyView {
    any_button(icon_name, label.into(), true, None, Arc::new(action))
}

/// A button that is just an icon. The label is its tooltip and its accessible name.
pub fn icon_button(
    icon_name: &'static str,
    label: impl Into<String>,
    action: impl Fn() + Send + Sync + 'static,
) -> AnyView {
    any_button(icon_name, label.into(), false, None, Arc::new(action))
}

pub fn any_button(
    icon_name: &'static str,
    label: String,
    shows_label: bool,
    disabled: Option<Memo<bool>>,
    action: Action,
) -> AnyView {
    let tooltip = (!shows_label).then(|| label.clone());
    view! {
        <button
            type="button"
            class=if shows_label { "button" } else { "button icon-only" }
            title=tooltip.clone()
            aria-label=tooltip
            disabled=move || disabled.is_some_and(|disabled| disabled.get())
            on:click=move |_| action()
        >
            {(!icon_name.is_empty()).then(|| icon(icon_name))}
            {shows_label.then(|| span("label", label))}
        </button>
    }
    .into_any()
}

pub fn span(class: &'static str, text: String) -> AnyView {
    view! { <span class=class>{text}</span> }.into_any()
}

/// Words that screen readers get as the description of what holds them, and not as a part of its name.
pub fn aside(class: &'static str, text: String) -> AnyView {
    view! { <span class=class aria-hidden="true">{text}</span> }.into_any()
}

/// A button that is named by its content.
pub fn tile(class: &'static str, content: Vec<AnyView>, action: Action) -> AnyView {
    view! { <button type="button" class=class on:click=move |_| action()>{content}</button> }
        .into_any()
}

pub fn div(class: &'static str, children: Vec<AnyView>) -> AnyView {
    view! { <div class=class>{children}</div> }.into_any()
}

/// Any element, with an accessible name if it is given one.
pub fn element(
    tag: &'static str,
    class: &'static str,
    label: Option<String>,
    children: Vec<AnyView>,
) -> AnyView {
    leptos::html::custom(tag)
        .attr("class", class)
        .attr("aria-label", label)
        .child(children)
        .into_any()
}

/// A drawing of [`crate::layout::svg`], which has escaped the user's text.
pub fn picture(svg: String) -> AnyView {
    view! { <div class="picture" inner_html=svg></div> }.into_any()
}

pub fn heading(text: String) -> AnyView {
    element("h2", "", None, vec![span("", text)])
}

/// A button that leads to one of several things, and says whether that is the current one.
pub fn choice(
    class: &'static str,
    label: String,
    is_current: bool,
    content: Vec<AnyView>,
    action: Action,
) -> AnyView {
    view! {
        <button type="button" class=class aria-label=label aria-current=is_current.then_some("true") on:click=move |_| action()>
            {content}
        </button>
    }
    .into_any()
}

/// A warning across the page, and what can be done about it.
pub fn banner(text: String, actions: Vec<AnyView>) -> AnyView {
    let content = vec![icon("warning"), span("text", text), div("actions", actions)];
    view! { <div class="banner" role="alert">{content}</div> }.into_any()
}

/// A message of the engine, with the parts between backticks set as code.
pub fn prose(text: &str) -> AnyView {
    // A `::first-letter` rule for this makes Chromium restyle the whole page after every edit.
    let text = crate::document::capitalize(text.into());
    let parts = text.split('`').enumerate();
    let parts: Vec<_> = parts
        .map(|(index, part)| span(if index % 2 == 1 { "code" } else { "" }, part.into()))
        .collect();
    view! { <span class="prose">{parts}</span> }.into_any()
}

/// A view that is drawn again whenever a signal that it reads has changed.
pub fn dynamic(render: impl Fn() -> AnyView + Send + Sync + 'static) -> AnyView {
    fn erased(render: Box<dyn Fn() -> AnyView + Send + Sync>) -> AnyView {
        render.into_any()
    }
    erased(Box::new(render))
}

/// Runs now, and again whenever a signal that it reads has changed. All effects share one copy of Leptos's code.
pub fn effect(action: impl FnMut() + 'static) {
    fn erased(action: Box<dyn FnMut()>) {
        Effect::new(action);
    }
    erased(Box::new(action));
}

/// Like [`effect`], for an action that is handed what it gave the last time.
pub fn effect_with<T: 'static>(mut action: impl FnMut(Option<T>) -> T + 'static) {
    let mut last = None;
    effect(move || last = Some(action(last.take())));
}

/// Hears an event of the window for as long as the page lives.
pub fn on_window<E: EventDescriptor>(kind: E, action: impl Fn(E::EventType) + 'static)
where
    E::EventType: JsCast,
{
    fn erased(name: &str, action: Box<dyn Fn(web_sys::Event)>) {
        window_event_listener_untyped(name, action);
    }
    erased(
        &kind.name(),
        Box::new(move |event| action(event.unchecked_into())),
    );
}

pub fn nothing() -> AnyView {
    ().into_any()
}

/// Each item is made once, and discarded when its id leaves the list.
pub fn by_id(ids: Memo<Vec<u64>>, render: Arc<dyn Fn(u64) -> AnyView + Send + Sync>) -> AnyView {
    view! { <For each=move || ids.get() key=|id| *id children=move |id| render(id) /> }.into_any()
}

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = CSSStyleSheet)]
    type StyleSheet;
    #[wasm_bindgen(constructor, js_class = CSSStyleSheet)]
    fn new() -> StyleSheet;
}

/// Adds a style sheet after the page's own. The server's content security policy would refuse a `style` element.
pub fn add_style(rules: &str) {
    let sheet = StyleSheet::new();
    call(&sheet, "replaceSync", &[rules.into()]);
    let adopted = js_sys::Reflect::get(&document(), &"adoptedStyleSheets".into());
    call(&adopted.unwrap_or_default(), "push", &[sheet.into()]);
}

pub fn find(selector: &str) -> Option<HtmlElement> {
    find_in(&document().document_element()?, selector)
}

pub fn find_in(scope: &Element, selector: &str) -> Option<HtmlElement> {
    Some(scope.query_selector(selector).ok()??.unchecked_into())
}

/// Calls a method that has no binding here. Gives nothing if it is missing or throws.
pub fn call(target: &JsValue, method: &str, arguments: &[JsValue]) -> Option<JsValue> {
    let method: js_sys::Function = js_sys::Reflect::get(target, &method.into())
        .ok()?
        .dyn_into()
        .ok()?;
    method.apply(target, &arguments.iter().collect()).ok()
}

/// Scrolls a list, and nothing around it, no further than it takes to show one of its items.
pub fn scroll_to_show(list: &Element, top: i32, height: i32) {
    let lowest = top + height - list.client_height();
    list.set_scroll_top(list.scroll_top().max(lowest).min(top));
}

/// The nearest element around an event's target that matches a selector.
pub fn closest(event: &web_sys::Event, selector: &str) -> Option<Element> {
    event
        .target()?
        .dyn_into::<Element>()
        .ok()?
        .closest(selector)
        .ok()?
}

/// Runs once the page shows the signals that have been set so far, and before the next input event.
pub fn after_render(action: impl FnOnce() + 'static) {
    fn erased(action: Box<dyn FnOnce()>) {
        leptos::task::spawn_local(async move {
            leptos::task::tick().await;
            action();
        });
    }
    erased(Box::new(action));
}

/// A view that is drawn only after the next frame, which then comes sooner.
pub fn deferred(render: impl Fn() -> AnyView + Send + Sync + 'static) -> AnyView {
    let is_due = RwSignal::new(false);
    request_animation_frame(move || _ = Timeout::new(0, move || _ = is_due.try_set(true)).forget());
    dynamic(move || {
        if is_due.get() {
            untrack(&render)
        } else {
            nothing()
        }
    })
}

/// Focuses the first of these selectors that matches, once it has been drawn.
pub fn focus_soon(selectors: &[String]) {
    let selectors = selectors.to_vec();
    after_render(move || {
        _ = selectors
            .iter()
            .find_map(|selector| find(selector))
            .map(focus)
    });
}

/// Focuses an element, unfolding what it is in, and selects its text.
pub fn focus(element: HtmlElement) {
    if let Ok(Some(section)) = element.closest("details") {
        section.set_attribute("open", "").ok();
    }
    element.focus().ok();
    element.dyn_ref().map(HtmlInputElement::select);
    if !element.class_list().contains("whole-text") {
        element.dyn_ref().map(HtmlTextAreaElement::select);
    }
}

/// Scrolls no further than it takes to show an element, once it has been drawn.
pub fn reveal_soon(selector: &'static str) {
    after_render(move || {
        let options = ScrollIntoViewOptions::new();
        options.set_block(ScrollLogicalPosition::Nearest);
        options.set_inline(ScrollLogicalPosition::Nearest);
        find(selector)
            .inspect(|element| element.scroll_into_view_with_scroll_into_view_options(&options));
    });
}
