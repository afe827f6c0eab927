//! The inspector's controls for what WSDL and XSD files offer: operations, types and faults.

use leptos::prelude::*;
use serde_json::Value;
use tabane_wsdl::Operation;
use tabane_xmlexpr::{ADDRESS_FIELD, fault_name, message_name};

use super::captions::without_namespaces;
use super::operations;
use super::services::{Services, is_soap_call, written_type};
use crate::document::{Document, Kind, Node, Outcome, Role};
use crate::inspector::controls::{Control, control as draw};
use crate::inspector::fields::{self, Field, Format, table};
use crate::language::t;
use crate::widgets::{div, dynamic, nothing, span};

/// A scope has a list for each variable, so longer ones would hold up the page.
const MOST_LISTED_TYPES: usize = 200;

/// One line of a list to choose from.
pub struct Offer<'a> {
    label: String,
    is_current: bool,
    edit: Box<dyn FnOnce() -> Outcome + 'a>,
}

pub type Lister = for<'a> fn(Control, &'a Document, &'a Node, &'a Services) -> Vec<Offer<'a>>;

fn offer<'a>(label: String, is_current: bool, edit: impl FnOnce() -> Outcome + 'a) -> Offer<'a> {
    let edit = Box::new(edit);
    Offer {
        label,
        is_current,
        edit,
    }
}

/// An offer to give the control's own field a value.
pub fn value<'a>(
    control: Control,
    document: &'a Document,
    label: String,
    value: Value,
) -> Offer<'a> {
    let pointer = control.pointer.get_value();
    let held = document[control.key].fields.pointer(&pointer);
    let is_current = *held.unwrap_or(&Value::Null) == value;
    offer(label, is_current, move || {
        document.set(control.key, &[(&pointer, value)])
    })
}

/// What is there now is listed even if nothing offers it.
pub fn choose(control: Control, list: Lister) -> AnyView {
    let with_offers = move |document: &Document, then: &mut dyn FnMut(Vec<Offer>)| {
        let services = Services::of(document);
        let (Some(node), services) = (document.get(control.key), services.as_ref()) else {
            return;
        };
        let mut offers = services.map_or(Vec::new(), |it| list(control, document, node, it));
        if !offers.iter().any(|offer| offer.is_current) {
            let held = node.fields.pointer(&control.pointer.read_value());
            let label = held.and_then(Value::as_str).filter(|it| !it.is_empty());
            let label = without_namespaces(label.unwrap_or(t!("Choose…")));
            offers.insert(0, offer(label, true, || Ok(document.unchanged(node.key))));
        }
        then(offers)
    };
    let shown = Memo::new(move |_| {
        let mut shown = Default::default();
        with_offers(&control.studio.shown(), &mut |offers| {
            let chosen = offers.iter().position(|offer| offer.is_current);
            let labels = offers.into_iter().map(|offer| offer.label).collect();
            shown = (labels, chosen.unwrap_or(0));
        });
        shown
    });
    let pick = move |index: usize| {
        with_offers(&control.studio.current(), &mut |offers| {
            let chosen = offers.into_iter().nth(index);
            chosen.map(|offer| control.studio.edit((offer.edit)()));
        })
    };
    control.select(shown, Box::new(pick))
}

/// A view that is made anew only when what `read` gives has changed.
pub fn following<T: Clone + Default + PartialEq + Send + Sync + 'static>(
    control: Control,
    read: fn(Control, &Document, &Node) -> T,
    render: impl Fn(T) -> AnyView + Send + Sync + 'static,
) -> AnyView {
    let Control { studio, key, .. } = control;
    let state =
        Memo::new(move |_| studio.read(key, |document, node| read(control, document, node)));
    dynamic(move || {
        let state = state.get();
        untrack(|| render(state))
    })
}

pub fn xml_type(control: Control) -> AnyView {
    let services = Services::of(&control.studio.current());
    if services.is_some_and(|it| it.types().len() > MOST_LISTED_TYPES) {
        return completed(control);
    }
    choose(control, |control, document, node, services| {
        let mut types = services.types();
        let mut none = t!("None: a plain value");
        if node.kind == Kind::Fault {
            types.retain(|it| it.starts_with("message ") || it.starts_with("element "));
            none = t!("Any data");
        }
        let typed = |it: String| value(control, document, without_namespaces(&it), it.into());
        let none = value(control, document, none.into(), Value::Null);
        [none]
            .into_iter()
            .chain(types.into_iter().map(typed))
            .collect()
    })
}

/// What only a variable without an XML type has a use for.
pub fn plain_settings(control: Control) -> AnyView {
    let is_plain = |control: Control, _: &Document, _: &Node| {
        let settings = control.value.read();
        let is_set = |field: &Field| settings.pointer(field.path).is_some();
        settings["xml"].is_null() || table::PLAIN_VARIABLE.iter().any(is_set)
    };
    following(control, is_plain, move |is_plain| {
        let fields = if is_plain {
            &table::PLAIN_VARIABLE[..]
        } else {
            &[]
        };
        let (pointer, context) = (control.pointer.get_value(), control.context.get_value());
        control.children(fields, &pointer, &context).into_any()
    })
}

pub fn correlation_set(control: Control) -> AnyView {
    choose(control, |control, document, node, _| {
        let scopes = document.ancestry(node.key);
        let sets = scopes.flat_map(|scope| scope.items("correlationSets"));
        let names = sets.filter_map(|set| set["name"].as_str());
        let offer = |name: &str| value(control, document, name.into(), name.into());
        names.map(offer).collect()
    })
}

/// Any name, with those that are known as completions.
pub fn completed(control: Control) -> AnyView {
    let role = Role::Expression;
    let store = Box::new(move |name| control.write_typed(name));
    Control { role, ..control }.typed(Format::Code, store, control.value)
}

fn served_offers<'a>(
    control: Control,
    document: &'a Document,
    node: &'a Node,
    services: &'a Services,
) -> Vec<Offer<'a>> {
    let (at, mut offers) = ((document, services, node.key), Vec::new());
    for served @ (link, operation) in services.served_operations() {
        let label = format!("{link} · {}", operation.name);
        let is_its = message_name(link, &operation.name) == node.text("message");
        if node.kind != Kind::Reply {
            let take = move || operations::take(at, link, operation);
            offers.push(offer(label, is_its, take));
        } else if operation.output.is_some() {
            let is_current = is_its && node.text("fault").is_empty();
            let answer = move |fault| move || operations::answer(at, served, fault);
            offers.push(offer(label.clone(), is_current, answer(None)));
            for (index, (name, _)) in operation.faults.iter().enumerate() {
                let is_current = is_its && node.text("fault") == fault_name(name);
                let label = t!("{0} · fault {1}", label, name.local);
                offers.push(offer(label, is_current, answer(Some(index))));
            }
        }
    }
    let is_other = !offers.iter().any(|offer| offer.is_current);
    let other = value(
        control,
        document,
        t!("None: a message by name").into(),
        "".into(),
    );
    offers.push(offer(other.label, is_other, other.edit));
    offers
}

pub fn served_operation(control: Control) -> AnyView {
    let by_name = |control: Control, document: &Document, node: &Node| {
        let services = Services::of(document);
        let offers = services
            .as_ref()
            .map(|it| served_offers(control, document, node, it));
        let is_by_name = offers.is_none_or(|it| it.last().is_some_and(|it| it.is_current));
        is_by_name.then_some(node.kind == Kind::Reply)
    };
    let names = following(control, by_name, move |is_reply| match is_reply {
        None => nothing(),
        Some(true) => div(
            "nested",
            control.children(&[table::MESSAGE, table::REPLY_FAULT], "", ""),
        ),
        Some(false) => div("nested", control.children(&[table::MESSAGE], "", "")),
    });
    div("optional", vec![choose(control, served_offers), names])
}

pub fn called_operation(control: Control) -> AnyView {
    let operation = choose(control, |_, document, node, services| {
        let (at, mut offers) = ((document, services, node.key), Vec::new());
        let current = services.called(node);
        for variable in document.variables_at(node.key, "") {
            let written = written_type(document, &variable);
            let Some(port_type) = written.and_then(|it| services.partner(it)) else {
                continue;
            };
            let name = variable.name;
            let is_its = node.fields["input"][ADDRESS_FIELD] == format!("${name}");
            for operation in &port_type.operations {
                let is_current = is_its && current.is_some_and(|it| std::ptr::eq(it, operation));
                let call = move || operations::call(at, (name, port_type), operation);
                offers.push(offer(
                    format!("{name} · {}", operation.name),
                    is_current,
                    call,
                ));
            }
        }
        let is_other = !offers.iter().any(|offer| offer.is_current);
        let as_job = [("/topic", node.id().into()), ("/input", Value::Null)];
        let as_job = move || document.set(node.key, &as_job);
        offers.push(offer(t!("None: a job by topic").into(), is_other, as_job));
        offers
    });
    let parts = |_, document: &Document, node: &Node| {
        let address = node.fields["input"][ADDRESS_FIELD].as_str()?;
        let variables = document.variables_at(node.key, "");
        let partner = (variables.iter()).find(|it| address.strip_prefix('$') == Some(it.name))?;
        let services = Services::of(document).filter(|_| is_soap_call(node))?;
        services.partner(written_type(document, partner)?)?;
        let Operation { input, .. } = services.called(node)?;
        let parts = services.message(input)?.parts.iter();
        Some(parts.map(|part| part.name.clone()).collect::<Vec<_>>())
    };
    let input = following(control, parts, move |parts| {
        let Some(parts) = parts else {
            return div(
                "nested",
                control.children(&[table::TOPIC, table::INPUT], "", ""),
            );
        };
        let part = |name: String| {
            let field = fields::typed("", "", Format::Code, "$variable.part").required();
            let (pointer, label) = (format!("/input/{name}"), t!("Part {0}", name));
            let entry = draw(control.studio, control.key, field, &pointer, &label);
            div("field", vec![span("caption", label), entry])
        };
        div("nested", parts.into_iter().map(part).collect())
    });
    div("optional", vec![operation, input])
}
