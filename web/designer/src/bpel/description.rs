//! The inspector's controls for a process's `xml`: the roles that it serves, its files and its prefixes.

use std::sync::Arc;

use leptos::prelude::*;
use serde_json::{Map, Value};

use super::captions::without_namespaces;
use super::controls::{choose, following, value};
use super::operations::with_role_renamed;
use crate::document::{Document, Node};
use crate::files;
use crate::inspector::controls::Control;
use crate::inspector::fields::{self, Format};
use crate::language::{t, translate};
use crate::widgets::{button, div, dynamic, element, icon_button, span};

fn entries(control: Control) -> Map<String, Value> {
    let value = control.value.read_untracked();
    value.as_object().cloned().unwrap_or_default()
}

/// A map of texts. Each entry has a name, and a value that `draw_value` draws. `follow` renames the uses.
fn named(
    control: Control,
    (stem, noun, label): (&'static str, &'static str, &'static str),
    follow: fn(Document, &str, &str) -> Document,
    draw_value: fn(Control) -> AnyView,
) -> AnyView {
    let item = move |index: usize| {
        let context = format!("{noun} {}", index + 1);
        let name = Memo::new(move |_| {
            let entries = control.value.read();
            let name = entries.as_object().and_then(|it| it.keys().nth(index));
            name.map_or(Value::Null, |name| name.as_str().into())
        });
        let rename = move |typed: Value| {
            let (typed, mut pairs) = (typed.as_str().unwrap_or_default(), Vec::new());
            for (at, (name, value)) in entries(control).into_iter().enumerate() {
                if at != index && name == typed {
                    return Err(t!("Another has this name.").into());
                }
                pairs.push((if at == index { typed.into() } else { name }, value));
            }
            let (studio, pointer) = (control.studio, control.pointer.get_value());
            let renamed = [(&*pointer, Value::Object(pairs.into_iter().collect()))];
            let document = studio.current().set(control.key, &renamed)?.document;
            let old = name.get_untracked();
            let document = follow(document, old.as_str().unwrap_or_default(), typed);
            studio.replace(document, Some((control.key, pointer)));
            Ok(())
        };
        let below = move |label: &'static str, step: &str| {
            let step = step.replace('~', "~0").replace('/', "~1");
            let base = format!("{}/{step}", control.pointer.read_value());
            let field = fields::typed("", label, Format::Code, "").required();
            Control::new(
                control.studio,
                control.key,
                field,
                &base,
                &format!("{noun} {}", index + 1),
            )
        };
        let value = dynamic(move || {
            let name = name.get();
            untrack(|| draw_value(below(label, name.as_str().unwrap_or_default())))
        });
        let remove = icon_button(
            "close",
            t!("Remove {0}", context.to_lowercase()),
            move || {
                let mut entries = entries(control);
                entries.shift_remove(name.get_untracked().as_str().unwrap_or_default());
                control.write(entries.into());
            },
        );
        let header = div("header", vec![span("caption", context), remove]);
        let name = below(t!("Name"), "").typed(Format::Code, Box::new(rename), name);
        div("item", vec![header, name, value])
    };
    let add = button("plus", t!("Add {0}", noun.to_lowercase()), move || {
        let mut entries = entries(control);
        let mut names = (1..).map(|number| format!("{stem}{number}"));
        let name = names.find(|name| !entries.contains_key(name));
        entries.insert(name.unwrap_or_default(), "".into());
        control.write(entries.into());
    });
    control.collection(Box::new(item), add)
}

pub fn served_roles(control: Control) -> AnyView {
    named(
        control,
        ("role", t!("Role"), t!("Port type")),
        with_role_renamed,
        |control| {
            choose(control, |control, document, _, services| {
                let port_types = services.0.services.port_types.keys();
                let written = port_types.map(|name| services.0.written(name));
                let offer =
                    |it: String| value(control, document, without_namespaces(&it), it.into());
                written.map(offer).collect()
            })
        },
    )
}

pub fn namespaces(control: Control) -> AnyView {
    // The validator finds the uses of a prefix that is gone.
    named(
        control,
        ("prefix", t!("Prefix"), t!("Namespace")),
        |it, _, _| it,
        |control| {
            let store = Box::new(move |namespace| control.write_typed(namespace));
            control.typed(Format::Code, store, control.value)
        },
    )
}

/// They are edited by the tools that made them, so they can be downloaded, and replaced by files of their names.
pub fn files(control: Control) -> AnyView {
    let Control { studio, key, .. } = control;
    let paths = |control: Control, _: &Document, _: &Node| {
        let files = control.value.read();
        Vec::from_iter(files.as_object().into_iter().flat_map(Map::keys).cloned())
    };
    let row = move |path: String| {
        let path = Arc::<str>::from(path);
        let (to_save, to_remove) = (path.clone(), path.clone());
        let save = icon_button("save", t!("Download {0}", path), move || {
            let text = entries(control).shift_remove(&*to_save).unwrap_or_default();
            let name = to_save.rsplit('/').next().unwrap_or_default();
            files::download(
                name,
                &tabane_xml::encode(text.as_str().unwrap_or_default(), &[]),
            );
        });
        let remove = icon_button("close", t!("Remove {0}", path), move || {
            let (document, mut files) = (studio.current(), entries(control));
            files.shift_remove(&*to_remove);
            let imports = document[key].fields["xml"]["imports"].as_array();
            let imports = imports
                .into_iter()
                .flatten()
                .filter(|it| **it != *to_remove);
            let imports = ("/xml/imports", imports.cloned().collect());
            let outcome = document.set(key, &[("/xml/files", files.into()), imports]);
            studio.edit_and_tell(outcome, t!("Removed {0}.", to_remove));
        });
        element(
            "li",
            "",
            None,
            vec![span("code", path.to_string()), save, remove],
        )
    };
    let list = following(control, paths, move |paths| {
        element(
            "ul",
            "xml-files",
            None,
            paths.into_iter().map(row).collect(),
        )
    });
    let add = button("open", t!("Add or replace files…"), move || {
        files::choose(studio)
    });
    let caption = span("caption", translate(control.field.label).into());
    div("collection", vec![caption, list, add])
}
