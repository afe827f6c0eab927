//! How each of the draft's services answers: by hand, or by a mock.

use std::collections::BTreeMap;
use std::sync::Arc;

use leptos::prelude::*;
use tabane_model::definition::ValueType;
use tabane_runtime::{Fault, Map, Period, Text, Value};
use tabane_sim::scenario::{Mock, Step};
use tabane_xmlexpr::SOAP_TOPIC;

use super::faults::Declared;
use super::form::Form;
use super::payload::{self, Input};
use super::{Run, facts, words, work};
use crate::document::{Document, Key, Kind, Node};
use crate::inspector::text::iso_duration;
use crate::language::{self, t, translate};
use crate::widgets::{choice, div, dynamic, element, nothing, span};

const MOST_TOPICS: usize = 50;

#[derive(Clone, Copy, PartialEq)]
enum Way {
    ByHand,
    Returns,
    Faults,
    Fails,
}

impl Way {
    const ALL: [(Self, &str); 4] = [
        (Self::ByHand, "By hand"),
        (Self::Returns, "Return"),
        (Self::Faults, "Fault"),
        (Self::Fails, "Fail"),
    ];

    fn of(mock: Option<&Mock>) -> Self {
        match mock {
            None => Self::ByHand,
            Some(mock) if mock.error.is_some() => Self::Fails,
            Some(mock) if mock.fault.is_some() => Self::Faults,
            Some(_) => Self::Returns,
        }
    }
}

/// Calls of partners share one topic, and each has an answer of its own.
pub fn is_for_itself(document: &Document, node: &Node) -> bool {
    document.has_xml && node.text("topic") == SOAP_TOPIC
}

/// That of the mock which answers for a node.
pub fn key(document: &Document, node: &Node, topic: &str) -> Text {
    match is_for_itself(document, node) {
        true => Mock::key_for(topic, node.id()),
        false => topic.into(),
    }
}

pub fn view(run: Run) -> AnyView {
    // The topics of the jobs on show are among them, since a template's is known only then.
    let topics = Memo::new(move |_| {
        let (document, mut topics) = (run.studio.shown(), BTreeMap::<Text, Key>::new());
        let services = document
            .nodes()
            .filter(|node| matches!(node.kind, Kind::Invoke | Kind::Function));
        let named = services.map(|node| {
            (
                node.text(if node.kind == Kind::Invoke {
                    "topic"
                } else {
                    "function"
                }),
                node,
            )
        });
        let constant = named.filter(|(topic, _)| !topic.is_empty() && !topic.contains('{'));
        topics.extend(
            constant
                .take(MOST_TOPICS)
                .map(|(topic, node)| (key(&document, node, topic), node.key)),
        );
        let snapshot = run.snapshot.read();
        for job in snapshot
            .case
            .iter()
            .flat_map(|case| &case.jobs)
            .map(|it| &it.job)
        {
            let node = words::node(&document, &job.activity);
            (topics.entry(key(&document, node, &job.topic))).or_insert(node.key);
        }
        for (topic, _) in snapshot.mocks.iter().filter(|(_, mock)| mock.is_some()) {
            topics.entry(topic.clone()).or_insert(document.root().key);
        }
        topics
    });
    dynamic(move || {
        let rows = topics
            .get()
            .into_iter()
            .map(|(topic, key)| row(run, topic, key));
        facts::facts(t!("Service mocks").into(), rows.collect())
    })
}

/// Such as "Fails 2 times, after 5 seconds".
fn summary(mock: Option<&Mock>) -> String {
    let Some(mock) = mock else {
        return t!("By hand").into();
    };
    let what = match (&mock.error, mock.failures, &mock.fault) {
        (Some(_), Some(failures), _) => t!(
            "Fails {0}",
            crate::document::count(failures.get() as usize, t!("time"))
        ),
        (Some(_), ..) => t!("Always fails").into(),
        (.., Some(fault)) => t!("Raises {0}", words::fault_name(&fault.name)),
        _ => t!("Returns").into(),
    };
    match &mock.delay {
        Some(delay) => t!("{0}, after {1}", what, language::period(delay)),
        None => what,
    }
}

fn row(run: Run, topic: Text, key: Key) -> AnyView {
    let document = run.studio.current();
    let (class, name) = match document.get(key).filter(|it| is_for_itself(&document, it)) {
        Some(node) => ("name", document.title(node)),
        None => ("name code", topic.to_string()),
    };
    let (label, name) = (t!("Mock {0}", name), span(class, name));
    let topic = StoredValue::new(topic);
    let mock = Memo::new(move |_| {
        run.snapshot
            .read()
            .mocks
            .get(&*topic.read_value())
            .cloned()
            .flatten()
    });
    // What the user has chosen and not yet applied.
    let chosen = RwSignal::new(None);
    let way = Memo::new(move |_| chosen.get().unwrap_or_else(|| Way::of(mock.get().as_ref())));
    let ways = Way::ALL.map(|(one, label)| {
        let label = translate(label);
        let choose = move || {
            chosen.set(Some(one).filter(|_| one != Way::ByHand));
            if one == Way::ByHand {
                let mocks = [(topic.get_value(), None)].into();
                run.perform(
                    None,
                    Step {
                        mocks,
                        ..Step::default()
                    },
                    None,
                );
            }
        };
        dynamic(move || {
            choice(
                "button",
                label.into(),
                way.get() == one,
                vec![span("", label.into())],
                Arc::new(choose),
            )
        })
    });
    let editor = dynamic(move || {
        let (document, way, mock) = (
            run.studio.current(),
            way.get(),
            mock.get().unwrap_or_default(),
        );
        match document.get(key).filter(|_| way != Way::ByHand) {
            Some(node) => editor(run, &document, node, topic.get_value(), way, &mock),
            None => nothing(),
        }
    });
    let state = dynamic(move || span("value", summary(mock.get().as_ref())));
    let content = vec![
        element("summary", "", None, vec![name, state]),
        div("work", vec![div("ways", ways.into()), editor]),
    ];
    element(
        "li",
        "mock",
        Some(label),
        vec![element("details", "", None, content)],
    )
}

fn editor(
    run: Run,
    document: &Document,
    node: &Node,
    topic: Text,
    way: Way,
    mock: &Mock,
) -> AnyView {
    let (form, result) = (Form::new(run), Form::new(run));
    let input = |name, label, text: Option<String>, placeholder: &str| Input {
        text: text.unwrap_or_default(),
        placeholder: placeholder.into(),
        ..Input::new(name, label, ValueType::String)
    };
    let mut inputs = vec![input(
        "delay",
        t!("Delay"),
        mock.delay.as_ref().map(Period::describe),
        t!("Such as 5 minutes"),
    )];
    let fault = mock.fault.as_ref();
    let mut undeclared = Vec::new();
    match way {
        Way::Faults => undeclared.extend([
            input(
                "name",
                t!("Fault name"),
                Some(
                    fault
                        .map_or(work::handled_fault(document, node), |it| &it.name)
                        .into(),
                ),
                "",
            ),
            input(
                "message",
                t!("Reason"),
                fault
                    .and_then(|it| it.message.as_deref())
                    .map(str::to_owned),
                "",
            ),
        ]),
        Way::Fails => inputs.extend([
            input(
                "message",
                t!("Reason"),
                Some(mock.error.as_deref().unwrap_or("It did not work").into()),
                "",
            ),
            input(
                "failures",
                t!("Failures"),
                mock.failures.map(|count| count.to_string()),
                t!("Every attempt"),
            ),
        ]),
        _ => {}
    }
    let mut content = vec![form.inputs("inputs compact", inputs)];
    let mut declared = None;
    if way == Way::Faults {
        let undeclared = form.inputs("inputs compact", undeclared);
        let (faults, choice) = Declared::new(run, document, node, fault, undeclared);
        content = vec![div("inputs compact", vec![content.into_any(), choice])];
        declared = Some(faults);
    } else {
        let (mut read, mut others) =
            payload::arriving(document, node, "result", &Map::default(), &[]);
        payload::fill(&mut read, &mut others, &mock.data);
        content.extend(work::free_inputs(result, t!("Result"), (read, others)));
    }
    let apply = move || {
        let Some((value, data)) = form.value().zip(result.value()) else {
            return;
        };
        let Some(declared) = declared.map_or(Some(None), Declared::fault) else {
            return;
        };
        let mock = read(way, &value, data, declared);
        form.refuse(mock.as_ref().err().copied());
        if let Ok(mock) = mock {
            let mocks = [(topic.clone(), Some(mock))].into();
            run.perform(
                None,
                Step {
                    mocks,
                    ..Step::default()
                },
                None,
            );
        }
    };
    form.view(content, t!("Apply"), Vec::new(), Arc::new(apply))
}

fn read(
    way: Way,
    value: &Value,
    data: Value,
    declared: Option<Fault>,
) -> Result<Mock, &'static str> {
    let mut mock = Mock {
        data,
        ..Mock::default()
    };
    if let Some(text) = payload::text(value, "delay") {
        let delay = Period::parse(&iso_duration(&text).unwrap_or(text.to_string())).ok();
        let delay =
            delay.filter(|delay| (0..=365 * words::DAY).contains(&delay.approximate_millis()));
        mock.delay = Some(delay.ok_or(t!(
            "The delay is a duration of up to a year, such as 5 minutes."
        ))?);
    }
    if let Some(text) = payload::text(value, "failures") {
        mock.failures = Some(
            text.trim()
                .parse()
                .map_err(|_| t!("Failures are a whole number from 1."))?,
        );
    }
    let fault = declared.unwrap_or_else(|| work::fault(value));
    match way {
        Way::Faults if fault.name.is_empty() => return Err(t!("A fault needs a name.")),
        Way::Faults => mock.fault = Some(fault),
        Way::Fails => {
            mock.error = Some(fault.message.unwrap_or_default());
            mock.data = mock.failures.map(|_| mock.data.clone()).unwrap_or_default();
        }
        _ => {}
    }
    Ok(mock)
}
