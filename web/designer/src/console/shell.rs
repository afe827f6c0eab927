//! What is around every screen: the navigation, the state of the connection, notices and the dialog.

use gloo::events::EventListener;
use gloo::timers::callback::{Interval, Timeout};
use leptos::ev;
use leptos::prelude::*;

use super::backend::{Failure, is_on_server};
use super::controls::{self, anew, live_link};
use super::{Address, Console, Notice, SECTIONS, Section, account, admin, session, states};
use crate::language::t;
use crate::widgets::{
    after_render, banner, button, closest, div, dynamic, effect, effect_with, element, find, icon,
    icon_button, nothing, on_window, prose, span,
};
use crate::{bar, dialog, page};

const NOTICE_MILLISECONDS: u32 = 6_000;

pub fn view(console: Console) -> AnyView {
    let designer = RwSignal::new("#".to_owned());
    follow_address(console, designer);
    console.watch_session();
    let session = console.session;
    let caller = Memo::new(move |_| session.caller.get());
    let is_signed_out = Memo::new(move |_| console.is_signed_out());
    let inside = anew(caller, move |caller| match caller {
        Some(_) => signed_in(console, designer),
        None => element(
            "main",
            "",
            None,
            vec![dynamic(move || match session.trouble.get() {
                Some(failure) => states::failed(console, &failure),
                None => states::loading(),
            })],
        ),
    });
    let entrance = anew(is_signed_out, move |&is_signed_out| match is_signed_out {
        true => session::sign_in_view(console),
        false => nothing(),
    });
    effect(move || {
        if is_signed_out.get() {
            console.close_dialog();
        }
    });
    view! {
        <div class="app console" data-theme=bar::theme() hidden=move || !console.is_shown.get()
            aria-busy=move || console.is_busy.get().to_string()>
            <div class="inside" hidden=move || is_signed_out.get()>{inside}</div>
            {vec![entrance, notices(console), dialog::view(console.dialog)]}
        </div>
    }
    .into_any()
}

/// The designer stays behind the console, and `designer` keeps the address that it had.
fn follow_address(console: Console, designer: RwSignal<String>) {
    let follow = move || {
        let address = Address::parse(&page::fragment());
        let is_shown = address.is_some();
        (document().body()).map(|body| body.toggle_attribute_with_force("data-console", is_shown));
        if let Some(address) = address {
            if address.path != console.address.read_untracked().path {
                console.close_dialog();
                focus_on_title();
            }
            console.address.set(address);
        }
        if is_shown != console.is_shown.get_untracked() {
            console.is_shown.set(is_shown);
            console.close_dialog();
            page::open_designer().inspect(|studio| studio.close_popups());
            console.refresh();
        }
    };
    follow();
    on_window(ev::hashchange, move |event| {
        let before = js_sys::Reflect::get(&event, &"oldURL".into()).ok();
        let before = before.and_then(|it| it.as_string()).unwrap_or_default();
        if !console.is_shown.get_untracked() {
            designer.set(before.find('#').map_or("#", |at| &before[at..]).into());
        }
        follow();
    });
    // The designer listens on the window, and must not act on what is done here.
    for kind in ["keydown", "paste", "contextmenu", "dragover", "drop"] {
        let keep = move |event: &web_sys::Event| {
            if console.is_shown.get_untracked() {
                event.stop_propagation();
            }
        };
        EventListener::new(&document(), kind, keep).forget();
    }
    // The browser's own undo reaches fields that are hidden.
    on_window(ev::beforeinput, move |event| {
        if console.is_shown.get_untracked() && closest(&event, ".console").is_none() {
            event.prevent_default();
        }
    });
    let catch_up = move |_: &web_sys::Event| {
        if console.is_shown.get_untracked() && !document().hidden() {
            console.refresh();
        }
    };
    EventListener::new(&document(), "visibilitychange", catch_up).forget();
    EventListener::new(&window(), "online", catch_up).forget();
    Interval::new(30_000, move || console.minutes.notify()).forget();
}

/// If what had the focus has gone with the last view, reading starts again at the new one's title.
fn focus_on_title() {
    after_render(|| {
        after_render(|| {
            if find(".console .inside main :focus").is_none() {
                find(".console .inside h1").map(|title| title.focus());
            }
        })
    });
}

fn signed_in(console: Console, designer: RwSignal<String>) -> AnyView {
    // The page's own engine has one user, and nobody to administer.
    let exists = |it: &&Section| is_on_server() || it.path != admin::ADMINISTER.path;
    let allowed =
        move || (SECTIONS.iter().filter(exists)).filter(move |it| console.has_any(it.roles));
    let current = Memo::new(move |_| console.address.read().path.first().cloned());
    let entry = move |class, path: &'static str, icon_name, words: String| {
        let is_current = Signal::derive(move || current.read().as_deref() == Some(path));
        let content = vec![icon(icon_name), span("label", words)];
        live_link(class, Address::new(path).into(), is_current, content)
    };
    let section = |it: &Section| entry("", it.path, it.icon, (it.title)().into());
    let user = match is_on_server() {
        true => session::sign_in_name(&console.caller()),
        false => t!("In this browser").into(),
    };
    let to_designer = console.has_any(&[tabane_runtime::Role::Deployer]).then(|| {
        view! { <a class="button" href=move || designer.get()>{vec![icon("rename"), span("label", t!("Designer").into())]}</a> }
    });
    let content = anew(current, move |path| match path.as_deref() {
        None => {
            let first = allowed().next().map_or(account::PATH, |it| it.path);
            Address::new(first).replace();
            nothing()
        }
        Some(account::PATH) => account::view(console),
        Some(path) => (allowed().find(|it| it.path == path))
            .map_or_else(states::not_found, |it| (it.view)(console)),
    });
    let brand = vec![icon("tabane"), span("", "Tabane".into())];
    view! {
        <header class="top">
            {controls::link("brand", Address::default(), brand)}
            {element("nav", "sections", Some(t!("Sections").into()), allowed().map(section).collect())}
            {to_designer}
            {entry("button", account::PATH, "task", user)}
        </header>
        {connection(console)}
        <main>{content}</main>
    }
    .into_any()
}

fn connection(console: Console) -> AnyView {
    dynamic(move || {
        let text = match console.session.trouble.get() {
            None | Some(Failure::SignedOut) => return nothing(),
            Some(Failure::Unreachable) => t!(
                "The server cannot be reached, so what you see may be out of date. Reconnecting…"
            )
            .into(),
            Some(failure) => states::explain(&failure),
        };
        banner(
            text,
            vec![button("", t!("Try again"), move || console.refresh())],
        )
    })
}

fn notices(console: Console) -> AnyView {
    let dismiss = move || console.notice.set(None);
    effect_with(move |_: Option<Option<Timeout>>| {
        let fades = console.notice.get().is_some_and(|it| !it.is_failure);
        fades.then(|| Timeout::new(NOTICE_MILLISECONDS, dismiss))
    });
    let content = dynamic(move || {
        let Some(Notice { text, is_failure }) = console.notice.get() else {
            return nothing();
        };
        let text = div("text", vec![prose(&text)]);
        let headline = div(
            "headline",
            vec![text, icon_button("close", t!("Dismiss"), dismiss)],
        );
        div(
            if is_failure {
                "notice failed"
            } else {
                "notice"
            },
            vec![headline],
        )
    });
    view! { <div class="notices" role="status" aria-label=t!("Notices")>{content}</div> }.into_any()
}
