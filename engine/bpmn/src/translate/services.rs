//! Service and script tasks. What needs a JVM becomes a job on a topic named after it.

use tabane_expr::{Expression, Period, quote};
use tabane_model::Quoted;
use tabane_model::definition::{
    Activity, Assign, FaultHandler, Invoke, Kind, Payload, Receive, Retry, Throw,
};
use tabane_xml::Element;

use super::beans::{BEAN, Call, output_taking};
use super::build::{assign, scope, write};
use super::data::{object, payload};
use super::expressions::{Source, as_template, has_parts, is_expression_language};
use super::{Topic, Translator, element_id};
use crate::Bpmn;
use crate::file::filled;
use crate::report::position;

const IMPLEMENTATIONS: [&str; 4] = ["class", "delegateExpression", "expression", "type"];

/// All variables in scope, and some more.
pub fn variables_with(fields: &[(&str, String)]) -> Payload {
    Payload::Value(match fields.is_empty() {
        true => "execution.variables".to_owned(),
        false => format!("merge(execution.variables, {})", object(fields)),
    })
}

impl<'a> Translator<'a, '_> {
    pub(super) fn has_implementation(&self, element: Element<'a>) -> bool {
        IMPLEMENTATIONS
            .iter()
            .any(|name| element.setting(name).is_some())
    }

    /// Whether it starts with a job anyway, so that `async` adds nothing.
    pub(super) fn is_job(&self, element: Element<'a>) -> bool {
        let has_listeners = element.extensions("executionListener").next().is_some();
        let is_delegated = ["class", "delegateExpression"]
            .iter()
            .any(|name| element.setting(name).is_some());
        is_delegated && !has_listeners
    }

    /// A job for `owner`. Unless `stands_for` is empty, its topic goes into the migration report.
    pub(super) fn job(
        &mut self,
        owner: Element<'a>,
        at: Element<'a>,
        topic: &str,
        stands_for: &'static str,
    ) -> Box<Invoke> {
        if !stands_for.is_empty() {
            let (topic, position) = (topic.to_owned(), position(at.position()));
            self.topics.push(Topic {
                topic,
                stands_for,
                element: element_id(owner),
                position,
            });
        }
        Box::new(Invoke {
            topic: topic.to_owned(),
            retry: self.retry(owner),
            ..Invoke::default()
        })
    }

    fn retry(&mut self, element: Element<'a>) -> Retry {
        let Some(cycle) = self.extensions(element, "failedJobRetryTimeCycle").pop() else {
            return Retry::default();
        };
        let parts = cycle
            .text()
            .trim()
            .strip_prefix('R')
            .and_then(|it| it.split_once('/'));
        match parts.and_then(|(count, pause)| {
            Some((
                count.parse::<u32>().ok()?,
                Period::parse(pause).ok().and(Some(pause))?,
            ))
        }) {
            Some((count, pause)) => Retry {
                attempts: Some(count.max(1)),
                delay: Some(pause.to_owned()),
                factor: Some(1.0),
                max_delay: None,
            },
            None => {
                self.refuse(
                    cycle,
                    &format!("the retry cycle {}", Quoted(cycle.text().trim())),
                    "Write one such as R5/PT1M.",
                );
                Retry::default()
            }
        }
    }

    /// The topic for a class or a delegate bean, and what it stands for.
    pub(super) fn delegate(
        &self,
        class: Option<&str>,
        bean: Option<&str>,
    ) -> Option<(String, &'static str)> {
        let bean = bean.map(|text| {
            text.trim_start_matches(['$', '#', '{'])
                .trim_end_matches('}')
                .trim()
        });
        let class = class.map(|name| (name.to_owned(), "a Java class"));
        class.or(bean.map(|name| (name.to_owned(), "a delegate bean")))
    }

    pub(super) fn script_topic(&self, at: Element<'a>, language: &str) -> String {
        let owner = Some(self.owner_of(at)).filter(|&it| it != self.process);
        let owner = owner.map(|it| [".", it.id()].concat()).unwrap_or_default();
        format!(
            "{}:{}{owner}",
            language.to_ascii_lowercase(),
            self.process.id()
        )
    }

    /// The text of a `flowable:field`, and whether it is a template.
    pub(super) fn field_text(&self, field: Element<'a>) -> (&'a str, bool) {
        let inner = |name| {
            field
                .children()
                .find(|it| it.name() == name)
                .map(|it| it.text().trim())
        };
        match field
            .attribute("expression")
            .or_else(|| inner("expression"))
        {
            Some(template) => (template, true),
            None => (
                field
                    .attribute("stringValue")
                    .or_else(|| inner("string"))
                    .unwrap_or_default(),
                false,
            ),
        }
    }

    /// The name and the expression of each field.
    pub(super) fn fields(&mut self, fields: Vec<Element<'a>>) -> Vec<(&'a str, String)> {
        let named = fields.into_iter().filter_map(|field| {
            let value = match self.field_text(field) {
                (template, true) => self.expression(field, template),
                (text, false) => quote(text),
            };
            Some((field.value("name")?, value))
        });
        named.collect()
    }

    fn result_variable(&mut self, element: Element<'a>) -> Option<&'a str> {
        let name = self.any_setting(element, &["resultVariable", "resultVariableName"])?;
        let is_local = self.is_set(element, "useLocalScopeForResultVariable");
        if self.is_set(element, "storeResultVariableAsTransient") {
            self.make_transient(name);
        } else if is_local {
            self.make_local(name);
        }
        Some(name)
    }

    /// `source` has the settings: the task, a global task, or a message event's definition.
    pub(super) fn service(
        &mut self,
        node: Element<'a>,
        source: Element<'a>,
        activity: Activity,
    ) -> Activity {
        let [class, bean, expression, type_name] =
            IMPLEMENTATIONS.map(|name| self.setting(source, name));
        let (topic, stands_for) = match (type_name, expression) {
            (Some("http"), _) => return self.http(node, activity),
            (Some("external-worker" | "external"), _) => {
                return self.external_worker(node, source, activity);
            }
            (Some("case" | "send-event"), _) => {
                self.refuse(
                    source,
                    "a case or an event of Flowable's other engines",
                    "Use an external worker task.",
                );
                return activity;
            }
            (Some(type_name), _) => (type_name.to_owned(), "a task type of Flowable's"),
            (_, Some(text)) if class.or(bean).is_none() => {
                return self.evaluated(node, source, text, activity);
            }
            _ => self
                .delegate(class, bean)
                .unwrap_or_else(|| self.unimplemented(node, source)),
        };
        self.delegated(node, source, (&topic, stands_for), None, activity)
    }

    fn unimplemented(&mut self, node: Element<'a>, source: Element<'a>) -> (String, &'static str) {
        let operation = source.value("operationRef").map(|it| {
            self.file
                .find(it)
                .and_then(|it| it.value("name"))
                .unwrap_or(it)
        });
        match (
            self.any_setting(source, &["decisionRef", "rules"]),
            operation,
        ) {
            (Some(decision), _) => (format!("decision:{decision}"), "a decision"),
            (_, Some(operation)) => (operation.to_owned(), "a web service's operation"),
            _ => (element_id(node), "a task that names no implementation"),
        }
    }

    fn evaluated(
        &mut self,
        node: Element<'a>,
        source: Element<'a>,
        text: &str,
        mut activity: Activity,
    ) -> Activity {
        let expression = match self.classify(source, text) {
            Source::Evaluable(expression) => expression,
            Source::Bean(call) => {
                return self.delegated(node, source, (&call.topic, BEAN), Some(&call), activity);
            }
            Source::Refused => "null".to_owned(),
        };
        let is_constant = Expression::parse(&expression).is_ok_and(|it| it.constant().is_some());
        activity.kind = match self.result_variable(source) {
            Some(name) => assign(vec![write(name, expression)]),
            None if is_constant => Kind::Empty,
            None => Kind::Assign(Assign {
                set: Vec::new(),
                run: vec![expression],
            }),
        };
        self.until_triggered(node, activity)
    }

    /// The worker's variable `result` goes to the result variable, and its others to their own names.
    fn delegated(
        &mut self,
        node: Element<'a>,
        source: Element<'a>,
        (topic, stands_for): (&str, &'static str),
        call: Option<&Call>,
        mut activity: Activity,
    ) -> Activity {
        let mut job = self.job(node, source, topic, stands_for);
        let fields = self.extensions(source, "field");
        let mut fields = self.fields(fields);
        fields.extend(call.map(|call| self.arguments(source, call)));
        job.input = (!fields.is_empty()).then(|| variables_with(&fields));
        job.output = (self.result_variable(source))
            .and_then(|name| output_taking("result", name, "result.result"));
        job.batch = self.batch(node);
        activity.kind = Kind::Invoke(job);
        activity = self.with_mapped_exceptions(node, activity);
        self.until_triggered(node, activity)
    }

    /// A worker reports an exception as an error that has the class's name as its code.
    fn with_mapped_exceptions(&mut self, node: Element<'a>, activity: Activity) -> Activity {
        let mut handlers = Vec::new();
        for mapping in self.extensions(node, "mapException") {
            let (Some(class), Some(code)) = (filled(mapping.text()), mapping.value("errorCode"))
            else {
                self.disregard(
                    mapping,
                    "a `mapException` for any exception",
                    "Have the worker report the error itself.",
                );
                continue;
            };
            let throw = Kind::Throw(Throw {
                fault: code.to_owned(),
                ..Throw::default()
            });
            handlers.push(FaultHandler {
                id: self.id_for(node, "exception"),
                origin: Some("mapException".to_owned()),
                fault: Some(class.to_owned()),
                body: Some(self.helper(node, "error", throw)),
                ..FaultHandler::default()
            });
        }
        if handlers.is_empty() {
            return activity;
        }
        let mut guard = self.helper(node, "mapping", Kind::Scope(scope(Vec::new(), activity)));
        guard.handlers.on_fault = handlers;
        guard
    }

    fn until_triggered(&mut self, node: Element<'a>, activity: Activity) -> Activity {
        if !self.is_set(node, "triggerable") {
            return activity;
        }
        let receive = Kind::Receive(Receive {
            message: element_id(node),
            ..Receive::default()
        });
        let wait = self.waiting_helper(node, "trigger", receive);
        self.in_order(node, vec![activity, wait])
    }

    fn external_worker(
        &mut self,
        node: Element<'a>,
        source: Element<'a>,
        mut activity: Activity,
    ) -> Activity {
        let Some(topic) = self.setting(source, "topic") else {
            self.lacks(source, "topic");
            return activity;
        };
        let topic = self.template(source, topic);
        let mut job = self.job(node, source, &topic, "");
        let inputs = self.extensions(source, "externalWorkerInParameter");
        job.input = payload(
            inputs
                .into_iter()
                .filter_map(|it| self.mapping(it))
                .collect(),
        );
        if self.is_set(source, "doNotIncludeVariables") {
            job.input.get_or_insert(Payload::Value("{}".to_owned()));
        }
        for output in self.extensions(source, "externalWorkerOutParameter") {
            match (output.value("source"), output.value("target")) {
                (Some(source), Some(target)) => {
                    job.output
                        .get_or_insert_default()
                        .push(write(target, format!("result[{}]", quote(source))));
                }
                _ => self.lacks(output, "source and target"),
            }
        }
        job.batch = self.batch(node);
        activity.kind = Kind::Invoke(job);
        activity.origin = activity
            .origin
            .map(|it| it.replace("serviceTask", "externalWorkerServiceTask"));
        activity
    }

    pub(super) fn script(
        &mut self,
        node: Element<'a>,
        source: Element<'a>,
        activity: Activity,
    ) -> Activity {
        let text = source.child("script").and_then(|it| filled(it.text()));
        let language = source
            .value("scriptFormat")
            .or(source.value("scriptLanguage"));
        self.setting(source, "autoStoreVariables");
        match (text, language) {
            (Some(text), _) if language.map_or(has_parts(text), is_expression_language) => {
                let text = if has_parts(text) || self.is_flowable() {
                    text.to_owned()
                } else {
                    as_template(text)
                };
                self.evaluated(node, source, &text, activity)
            }
            _ => {
                let topic = self.script_topic(node, language.unwrap_or("script"));
                self.delegated(node, source, (&topic, "a script"), None, activity)
            }
        }
    }
}
