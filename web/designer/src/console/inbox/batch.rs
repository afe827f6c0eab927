//! The members of a batch as a table, in which each may get a result of its own or be taken out.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use leptos::prelude::*;
use tabane_runtime::batches::{MemberResults, MemberView, TakeOut};
use tabane_runtime::tasks::TaskDetails;
use tabane_runtime::{Error, Text, Value, WorkId};

use super::input;
use super::task::Part;
use crate::console::backend::Failure;
use crate::console::controls::{anew, badge};
use crate::console::list::{cell, each, table};
use crate::console::values::{self, Names};
use crate::console::{Console, states};
use crate::form::Form;
use crate::language::{intl, t};
use crate::widgets::{button, div, dynamic, element, heading, nothing, span};

const ROWS_AT_ONCE: usize = 100;

#[derive(Clone, Copy)]
pub struct Members {
    console: Console,
    details: Memo<Arc<TaskDetails>>,
    names: Memo<Names>,
    part: Part,
    /// Those that were there when the batch was opened.
    first: StoredValue<HashSet<WorkId>>,
    /// Those that the user has been shown and, if they came later, told of.
    seen: StoredValue<HashSet<WorkId>>,
    is_row_by_row: RwSignal<bool>,
    forms: StoredValue<HashMap<WorkId, Form>>,
}

fn ids(details: &TaskDetails) -> HashSet<WorkId> {
    details.members.iter().map(|member| member.id).collect()
}

fn name(member: &MemberView) -> String {
    let key = member.business_key.as_ref();
    key.map_or_else(|| format!("#{}", member.instance), Text::to_string)
}

/// The fields that some member has a value for. An input that is no object is the field without a name.
fn fields(details: &TaskDetails) -> Vec<Text> {
    let (mut fields, mut known) = (Vec::new(), HashSet::default());
    for member in &details.members {
        let given: Vec<Text> = match member.input.as_map() {
            Some(input) => (input.iter().filter(|(_, value)| !value.is_null()))
                .map(|(name, _)| name.clone())
                .collect(),
            None => vec![Text::default()],
        };
        fields.extend(given.into_iter().filter(|name| known.insert(name.clone())));
    }
    fields
}

impl Members {
    pub fn new(
        console: Console,
        details: Memo<Arc<TaskDetails>>,
        names: Memo<Names>,
        part: Part,
    ) -> Self {
        let first = ids(&details.read_untracked());
        Self {
            console,
            details,
            names,
            part,
            first: StoredValue::new(first.clone()),
            seen: StoredValue::new(first),
            is_row_by_row: RwSignal::default(),
            forms: StoredValue::default(),
        }
    }

    pub fn is_row_by_row(self) -> bool {
        self.is_row_by_row.get()
    }

    /// Whether someone has joined unannounced. The table is live, so they may have come just before the click.
    pub fn notice_newcomers(self) -> bool {
        let present = ids(&self.details.read_untracked());
        let has_newcomers = !present.is_subset(&self.seen.read_value());
        self.seen.set_value(present);
        has_newcomers
    }

    /// The forms of the rows that are there.
    fn row_forms(self) -> Vec<(WorkId, Form)> {
        let forms = self.forms.try_get_value().unwrap_or_default();
        (forms
            .into_iter()
            .filter(|(_, form)| !form.refusal.is_disposed()))
        .collect()
    }

    /// What the rows say, or nothing if one of them cannot be read.
    pub fn results(self) -> Option<MemberResults> {
        let read: Vec<_> = (self.row_forms().into_iter())
            .map(|(id, form)| Some((id, form.value()?)))
            .collect();
        let results: Option<Vec<_>> = read.into_iter().collect();
        Some(
            results?
                .into_iter()
                .filter(|(_, result)| !result.is_null())
                .collect(),
        )
    }

    pub fn show_problems(self, failure: Option<&Failure>) {
        let refusal = failure.map(states::refusal);
        for (id, form) in self.row_forms() {
            form.refusal.set(refusal.as_ref().map(|error| {
                let own = error.fields.iter().filter(|it| it.member == Some(id));
                Error::new(error.code, "").with_fields(own.cloned().collect())
            }));
        }
    }

    pub fn view(self) -> AnyView {
        let fields = Memo::new(move |_| fields(&self.details.read()));
        let most = RwSignal::new(ROWS_AT_ONCE);
        let titles = Signal::derive(move || {
            let mut titles = vec![(t!("Request").to_owned(), "")];
            titles.extend(fields.read().iter().map(|name| (self.title(name), "")));
            titles.extend(self.is_row_by_row().then(|| (t!("Decision").into(), "own")));
            titles.extend((self.part != Part::Watch).then(|| (t!("Actions").into(), "controls")));
            titles
        });
        let shown = move || {
            let details = self.details.read();
            details
                .members
                .iter()
                .take(most.get())
                .map(|it| it.id)
                .collect()
        };
        let rows = each(shown, move |&id| self.row(id, fields));
        let more =
            dynamic(
                move || match self.details.read().members.len().saturating_sub(most.get()) {
                    0 => nothing(),
                    rest => {
                        let label = t!("Show {0} more", intl::number(rest.min(ROWS_AT_ONCE)));
                        div(
                            "buttons",
                            vec![button("", label, move || *most.write() += ROWS_AT_ONCE)],
                        )
                    }
                },
            );
        let can_differ =
            self.part == Part::Complete && !self.details.read_untracked().form.is_empty();
        let toggle = can_differ.then(|| view! {
            <label class="toggle">
                <input type="checkbox" on:change=move |event| self.is_row_by_row.set(event_target_checked(&event)) />
                {t!("Decide row by row")}
            </label>
        });
        let content = vec![
            div(
                "masthead",
                vec![heading(t!("Cases").into()), toggle.into_any()],
            ),
            dynamic(move || self.filling()),
            div("overflow", vec![table(t!("Cases"), titles, rows)]),
            more,
        ];
        element(
            "section",
            "block members",
            Some(t!("Cases").into()),
            content,
        )
    }

    fn title(self, field: &str) -> String {
        match field {
            "" => t!("Details").into(),
            _ => self.names.read().variable(field),
        }
    }

    fn filling(self) -> AnyView {
        let details = self.details.read();
        let (size, Some(batch)) = (details.task.size, &details.task.batch) else {
            return nothing();
        };
        let (key, count, most) = (&batch.key, intl::number(size), intl::number(batch.max));
        span(
            "hint",
            match batch.closed || size >= batch.max {
                true => t!("{0}: {1} of {2}. No more will join.", key, count, most),
                false => t!(
                    "{0}: {1} of {2}. More may join until it is claimed.",
                    key,
                    count,
                    most
                ),
            },
        )
    }

    fn row(self, id: WorkId, fields: Memo<Vec<Text>>) -> AnyView {
        let member = Memo::new(move |_| {
            let details = self.details.read();
            details.members.iter().find(|it| it.id == id).cloned()
        });
        let own_name = member.with_untracked(|it| it.as_ref().map(name).unwrap_or_default());
        let mut first = vec![span("strong", own_name.clone())];
        if !self.first.read_value().contains(&id) {
            first.push(badge("state-waiting", "plus", t!("New")));
        }
        let data = dynamic(move || {
            let input = member.get().map(|it| it.input).unwrap_or_default();
            let value = |field: &Text| {
                let whole = field
                    .is_empty()
                    .then_some(&input)
                    .filter(|it| it.as_map().is_none());
                let value = whole.or(input.get(field)).unwrap_or(&Value::Null);
                cell(&self.title(field), "", values::view(value))
            };
            fields
                .read()
                .iter()
                .map(value)
                .collect::<Vec<_>>()
                .into_any()
        });
        let is_row_by_row = Memo::new(move |_| self.is_row_by_row());
        let decision = anew(is_row_by_row, move |&is_wanted| match is_wanted {
            true => cell("", "own", self.own_inputs(id)),
            false => nothing(),
        });
        let mut cells = vec![cell("", "", div("byline", first)), data, decision];
        if self.part != Part::Watch {
            cells.push(cell("", "controls", self.take_out(id, own_name.clone())));
        }
        element("tr", "", Some(own_name), cells)
    }

    fn own_inputs(self, id: WorkId) -> AnyView {
        let (form, details) = (Form::default(), self.details.get_untracked());
        self.forms.write_value().insert(id, form);
        let inputs = details.form.iter().map(|field| {
            let mut input = input(&self.names.read_untracked(), field, None);
            input.required = false;
            input
        });
        form.inputs("inputs", inputs.collect())
    }

    fn take_out(self, member: WorkId, name: String) -> AnyView {
        let (console, from) = (self.console, self.details.read_untracked().task.id);
        let take_out = move || {
            let news = t!("{0} now has a task of its own.", name);
            console.act(async move {
                console.execute(TakeOut { from, member }).await?;
                console.tell(news);
                Ok(())
            })
        };
        let is_alone = Memo::new(move |_| self.details.read().members.len() < 2);
        crate::widgets::any_button(
            "",
            t!("Take out").into(),
            true,
            Some(is_alone),
            Arc::new(take_out),
        )
    }
}
