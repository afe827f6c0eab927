//! The process, and the ways in which it starts.

use tabane_model::definition::{
    Activity, Failure, FormField, HistoryLevel, Kind, Presence, StartEvent, Trigger,
};

use super::Exporter;
use super::canvas::Lead;
use super::data::listed;
use super::graphs::own_start;
use super::scopes::Handler;
use super::tag::Tag;
use super::work::form_property;
use crate::translate::read_variable;

/// The first step, if its message creates the instance.
fn opening(activity: &Activity) -> Option<&Activity> {
    match &activity.kind {
        _ if !activity.handlers.is_empty() => None,
        Kind::Sequence(sequence) => opening(sequence.steps.first()?),
        Kind::Receive(receive) => receive.start.then_some(activity),
        Kind::Pick(pick) => pick.start.then_some(activity),
        _ => None,
    }
}

impl<'d> Exporter<'d> {
    /// `root` is the process as a scope with its handlers.
    pub(super) fn process(&mut self, root: &'d Activity) -> Tag {
        let (definition, id) = (self.definition, &root.id);
        let mut process = self
            .named("process", id, &definition.name, true)
            .with("isExecutable", "true");
        process
            .attributes
            .retain(|it| it.0 != "name" || definition.name.is_some());
        process.notes.extend(definition.note.clone());
        process.extensions.extend(match definition.history {
            HistoryLevel::Full => None,
            HistoryLevel::Activities => Some(Tag::holding("flowable:historyLevel", "activity")),
            HistoryLevel::Tasks => Some(Tag::holding("flowable:historyLevel", "task")),
            HistoryLevel::Instance => Some(Tag::holding("flowable:historyLevel", "instance")),
            HistoryLevel::None => Some(Tag::holding("flowable:historyLevel", "none")),
        });
        self.omit_if(
            !definition.persistent,
            id,
            "persistent",
            "instances are stored",
        );
        self.omit_if(
            definition.expression_errors == Failure::Fault,
            id,
            "expressionErrors",
            "they are incidents",
        );
        let is_unaddressed = !definition.unaddressed_messages.is_empty();
        self.omit_if(
            is_unaddressed,
            id,
            "unaddressedMessages",
            "these messages need an address",
        );
        self.omit_scope_settings(id, &definition.scope);
        self.omit_defaults(root, Some(&definition.scope));

        self.context.can_be_canceled = !definition.handlers.on_event.is_empty();
        let canvas = self.on_new_canvas([Some(id), None], &mut |this| this.fill_process(root));
        process.children = canvas.into_children();
        process
            .maybe(
                "flowable:candidateStarterUsers",
                self.people(id, "starterUsers", &definition.starter_users),
            )
            .maybe(
                "flowable:candidateStarterGroups",
                self.people(id, "starterGroups", &definition.starter_groups),
            )
            .maybe(
                "tabane:uncaughtFaults",
                (definition.uncaught_faults == Failure::Fault).then_some("fault"),
            )
    }

    fn fill_process(&mut self, root: &'d Activity) {
        let (definition, id) = (self.definition, &root.id);
        let scope = &definition.scope;
        self.declare(id, &scope.variables);
        let mut leads = match opening(&scope.body) {
            Some(first) => self.open_with(first),
            None => {
                let start = self.start_for(id, &scope.body);
                let start = self.with_start_form(start);
                vec![self.opened(start)]
            }
        };
        let timers = definition.start_timers.iter().map(|timer| StartEvent {
            trigger: Trigger::Timer(timer.clone()),
            at: None,
        });
        let (mut elsewhere, usual) = (Vec::new(), own_start(&scope.body).map(|it| &it.id));
        for event in timers.chain(definition.start_events.iter().cloned()) {
            let start = self.helper("startEvent", id, "start");
            let start = self.triggered(start, id, &event.trigger);
            let lead = self.opened(start);
            match event.at.filter(|at| Some(at) != usual) {
                Some(at) => elsewhere.push((lead, at)),
                None => leads.push(lead),
            }
        }
        let lead = self.merge(id, leads);
        self.work(
            root,
            scope,
            &Vec::from_iter(Handler::all(&definition.handlers)),
            lead,
        );
        for (lead, at) in elsewhere {
            let is_here = |entry: &String| self.canvas.nodes.iter().any(|it| it.get("id") == entry);
            match self.entries.get(&*at).cloned().filter(is_here) {
                Some(entry) => self.connect(lead, &entry),
                None => {
                    self.omit(&at, "", "an instance that should begin here ends at once, since no flow can reach it");
                    self.finish(lead, id);
                }
            }
        }
    }

    fn opened(&mut self, start: Tag) -> Lead {
        let (definition, lead) = (self.definition, self.step(start).exit);
        self.initialise(lead, &definition.id, &definition.scope.variables, true)
    }

    /// Draws the first step as message start events. Their fields are the instance's first variables.
    fn open_with(&mut self, first: &'d Activity) -> Vec<Lead> {
        let mut leads = Vec::new();
        let mut open = |this: &mut Self, start, id: &str, output: &Option<Vec<_>>, body| {
            this.omit_if(
                output.is_some(),
                id,
                "output",
                "the message's fields also become variables of their own names",
            );
            let writes = this.over_fields(
                id,
                "message",
                output.as_deref().unwrap_or_default(),
                &mut read_variable,
            );
            let start = this.with_start_form(start);
            let lead = this.opened(start);
            let lead = this.then_write(lead, id, &writes);
            leads.push(this.after(lead, body));
        };
        match &first.kind {
            Kind::Receive(receive) => {
                self.omit_correlation(&first.id, &receive.correlate);
                let start = self.element("startEvent", first);
                let start =
                    self.triggered(start, &first.id, &Trigger::Message(receive.message.clone()));
                open(self, start, &first.id, &receive.output, None);
            }
            Kind::Pick(pick) => {
                for branch in &pick.branches {
                    let id = &branch.id;
                    self.omit_correlation(id, &branch.correlate);
                    self.omit_if(
                        branch.variable.is_some(),
                        id,
                        "variable",
                        "each field goes to the variable of its name",
                    );
                    let start = self.named("startEvent", id, &branch.name, branch.origin.is_none());
                    let start = self.triggered(start, id, &branch.trigger);
                    open(self, start, id, &branch.output, branch.body.as_ref());
                }
            }
            _ => {}
        }
        self.opening = Some(&first.id);
        leads
    }

    fn with_start_form(&mut self, mut start: Tag) -> Tag {
        let definition = self.definition;
        let inputs = definition
            .scope
            .variables
            .iter()
            .filter(|it| it.input.is_some());
        start.extensions.extend(inputs.clone().map(|variable| {
            form_property(&FormField {
                name: variable.name.clone(),
                value_type: variable.value_type,
                label: variable.label.clone(),
                required: variable.input == Some(Presence::Required),
                ..FormField::default()
            })
        }));
        let required = inputs.filter(|it| it.input == Some(Presence::Required));
        if let Some(names) = listed(required.map(|it| &it.name)) {
            self.omit(
                &definition.id,
                "variables",
                &format!("a start may leave out {names}"),
            );
        }
        start.maybe("flowable:formKey", definition.form_key.as_deref())
    }
}
