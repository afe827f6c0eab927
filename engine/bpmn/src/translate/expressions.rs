//! Expressions. In Flowable every value is a template, and may call a bean, which here becomes a job that
//! runs beforehand.

use tabane_expr::{Expression, Fact, Name, quote, template_as_expression};
use tabane_model::Quoted;
use tabane_model::definition::{Activity, Function, Kind, Payload};
use tabane_xml::Element;

use super::Translator;
use super::beans::{Call, first_call, lone_call};
use super::build::{temporary, write};
use crate::Bpmn;
use crate::file::filled;

/// What a piece of text turns out to be.
pub enum Source {
    /// Its expression.
    Evaluable(String),
    /// Nothing but a call of a bean's method.
    Bean(Call),
    /// It has been reported.
    Refused,
}

pub fn has_parts(text: &str) -> bool {
    text.contains("${") || text.contains("#{")
}

pub fn as_template(expression: &str) -> String {
    ["${", expression, "}"].concat()
}

/// The pieces between the commas that lie outside `${…}`.
pub fn split_at_commas(text: &str) -> Vec<&str> {
    let mut depth = 0_u32;
    let pieces = text.split(|character| {
        match character {
            '{' | '(' => depth += 1,
            '}' | ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        character == ',' && depth == 0
    });
    pieces.filter_map(filled).collect()
}

/// A value that only describes. As in Flowable, it stays as it is written if it cannot be evaluated.
pub fn lenient_template(text: &str) -> String {
    let parsed = Expression::parse_template(text)
        .ok()
        .filter(|it| !it.writes());
    let (Some(parsed), Ok(expression)) = (parsed, template_as_expression(text)) else {
        return as_template(&quote(text));
    };
    let names = parsed
        .names()
        .iter()
        .filter(|name| Fact::named(&name.text).is_none());
    let tests: Vec<_> = names
        .map(|name| format!("execution.hasVariable({})", quote(&name.text)))
        .collect();
    // Functions such as `var:get` are there to read what may not exist.
    if tests.is_empty() || parsed.evaluate(&[], Default::default()).is_ok() {
        return text.to_owned();
    }
    as_template(&format!(
        "{} ? ({expression}) : {}",
        tests.join(" && "),
        quote(text)
    ))
}

/// Whether a script or a condition in this language is in ours. BPMN's default, XPath, is rarely meant.
pub fn is_expression_language(language: &str) -> bool {
    let language = language.to_ascii_lowercase();
    ["juel", "uel", "el"].contains(&language.as_str()) || language.contains("://")
}

/// A test of data objects in XPath, the standard's default language. What is more than that fails to parse.
fn from_xpath(text: &str) -> String {
    let (mut translated, mut quote) = (String::new(), None);
    for character in text.chars() {
        match (quote, character) {
            (None, '\'' | '"') => quote = Some(character),
            (Some(open), _) if open == character => quote = None,
            (None, '=') if !translated.ends_with(['!', '<', '>']) => translated.push('='),
            _ => {}
        }
        translated.push(character);
    }
    let mut pieces: Vec<&str> = translated.split("getDataObject(").collect();
    let last = pieces.len() - 1;
    for piece in &mut pieces[..last] {
        *piece = piece
            .strip_suffix(':')
            .map_or(piece, |it| it.trim_end_matches(char::is_alphanumeric));
    }
    pieces
        .join("execution.getVariable(")
        .replace("true()", "true")
        .replace("false()", "false")
}

impl<'a> Translator<'a, '_> {
    /// Reads a template that may be a job as a whole.
    pub(super) fn classify(&mut self, at: Element<'a>, text: &str) -> Source {
        let text = self.prepared(at, text);
        match lone_call(&text) {
            Some(call) => Source::Bean(call),
            None => (self.evaluable(at, &text)).map_or(Source::Refused, Source::Evaluable),
        }
    }

    fn prepared(&mut self, at: Element<'a>, text: &str) -> String {
        self.calls_in_expression = 0;
        let text = self.with_tasks_fetched(at, text);
        self.with_transients_declared(text)
    }

    fn evaluable(&mut self, at: Element<'a>, written: &str) -> Option<String> {
        let text = self.with_calls_made(at, written)?;
        let expression = template_as_expression(&text).inspect_err(|error| {
            let message = format!("{}, in {}", error.message, Quoted(written));
            let advice = error.suggestion.as_deref().unwrap_or(LANGUAGE);
            self.report.error(at, "expression-syntax", message, advice);
        });
        let expression = expression.ok()?;
        let is_context = |name: &Name| match &*name.text {
            "task" => at.name() == "taskListener",
            name => name == "execution",
        };
        if Expression::parse(&expression).is_ok_and(|it| it.names().iter().any(is_context)) {
            self.refuse_context(at, written);
            return None;
        }
        Some(expression)
    }

    /// Refuses a use of `execution` or `task`.
    pub(super) fn refuse_context(&mut self, at: Element<'a>, written: &str) {
        let is_of_task = at.name() == "taskListener" && written.contains("task");
        let advice = if is_of_task { TASK } else { EXECUTION };
        self.refuse(at, &Quoted(written).to_string(), advice);
    }

    /// A transient variable is an ordinary one that leaves no history, so its name must be written out.
    fn with_transients_declared(&mut self, mut text: String) -> String {
        for quote in ['\'', '"'] {
            let setter = format!(".setTransientVariable({quote}");
            for rest in text.split(&setter).skip(1) {
                self.make_transient(rest.split(quote).next().unwrap_or_default());
            }
            text = text.replace(&setter, &format!(".setVariable({quote}"));
        }
        text.replace(".getTransientVariable(", ".getVariable(")
    }

    /// Replaces each `task:get(id)` by a variable, which the engine's own function fills beforehand.
    fn with_tasks_fetched(&mut self, at: Element<'a>, text: &str) -> String {
        let call = text
            .split_once("task:get(")
            .filter(|(before, _)| has_parts(before));
        let Some((before, (id, after))) =
            call.and_then(|(before, rest)| Some((before, rest.split_once(')')?)))
        else {
            return text.to_owned();
        };
        let name = self.fetched_task(at, "task:get", id);
        self.with_tasks_fetched(at, &[before, &name, after].concat())
    }

    /// The variable that the prelude fills with what one of the engine's functions says of a task.
    pub(super) fn fetched_task(&mut self, at: Element<'a>, function: &str, id: &str) -> String {
        let name = self.unique("$fetchedTask".to_owned());
        let fetch = Function {
            function: function.to_owned(),
            input: Some(Payload::Value(id.to_owned())),
            output: Some(vec![write(&name, "result")]),
        };
        let fetch = self.helper(self.owner_of(at), "fetch", Kind::Function(fetch));
        self.prelude.push(fetch);
        self.temporaries.push(temporary(&name));
        name
    }

    /// The flow node, flow or process that an element is part of.
    pub(super) fn owner_of(&self, element: Element<'a>) -> Element<'a> {
        let mut around = [element].into_iter().chain(element.ancestors());
        around
            .find(|it| it.is_flow_node() || it.kind() == "sequenceFlow")
            .unwrap_or(self.process)
    }

    /// The value of a template that is needed before there is an instance.
    pub(super) fn constant(&mut self, at: Element<'a>, text: &str) -> String {
        let value = Expression::parse_template(text).ok().and_then(|template| {
            let is_key = |name: &Name| Fact::named(&name.text) == Some(Fact::Process);
            let inputs = template
                .names()
                .iter()
                .map(|name| is_key(name).then(|| self.process.id().into()));
            template
                .evaluate(&inputs.collect::<Vec<_>>(), Default::default())
                .ok()
        });
        if value.is_none() {
            self.refuse(
                at,
                &format!("{}, where there are no variables yet,", Quoted(text)),
                "Write the value out.",
            );
        }
        value
            .map(|value| value.to_text().to_string())
            .unwrap_or_default()
    }

    /// The expression for a template.
    pub(super) fn expression(&mut self, at: Element<'a>, text: &str) -> String {
        let text = self.prepared(at, text);
        self.inner_expression(at, &text)
    }

    /// The same, for a part of the one that is being read.
    pub(super) fn inner_expression(&mut self, at: Element<'a>, text: &str) -> String {
        (self.evaluable(at, text)).unwrap_or_else(|| "null".to_owned())
    }

    /// A template that only describes, unless it calls a bean.
    pub(super) fn describing_template(&mut self, at: Element<'a>, text: &str) -> String {
        match first_call(text).is_some_and(|call| call.receiver != "execution") {
            true => self.template(at, text),
            false => lenient_template(text),
        }
    }

    pub(super) fn template(&mut self, at: Element<'a>, text: &str) -> String {
        match has_parts(text) {
            true => as_template(&self.expression(at, text)),
            false => text.to_owned(),
        }
    }

    /// The expression in an element such as `conditionExpression`, which needs no `${…}` around it.
    pub(super) fn formula(&mut self, element: Element<'a>) -> Option<String> {
        let text = filled(element.text())?;
        Some(match element.value("language") {
            Some(language) if !is_expression_language(language) && !has_parts(text) => {
                let topic = self.script_topic(element, language);
                let name = self.temporary_for_result();
                let job = self.job_for_value(element, &topic, "a script", &name, &[]);
                self.prelude.push(job);
                name
            }
            _ if text.starts_with('=') => {
                self.refuse(element, &format!("the FEEL {}", Quoted(text)), LANGUAGE);
                "null".to_owned()
            }
            _ if text.contains("getDataObject(") && !has_parts(text) => {
                self.bare_expression(element, &from_xpath(text))
            }
            _ => self.bare_expression(element, text),
        })
    }

    pub(super) fn bare_expression(&mut self, at: Element<'a>, text: &str) -> String {
        match has_parts(text) {
            true => self.expression(at, text),
            false => self.expression(at, &as_template(text)),
        }
    }

    /// Runs something that reads expressions, and returns the jobs that those need beforehand.
    pub(super) fn with_prelude<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> T,
    ) -> (Vec<Activity>, T) {
        let outer = std::mem::take(&mut self.prelude);
        let value = read(self);
        (std::mem::replace(&mut self.prelude, outer), value)
    }

    /// The same, where nothing can run beforehand.
    pub(super) fn without_prelude<T>(
        &mut self,
        at: Element<'a>,
        read: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let (prelude, value) = self.with_prelude(read);
        if !prelude.is_empty() {
            let advice = "Have a service task put the value in a variable, and use that.";
            self.refuse(at, "a bean or a script in this place", advice);
        }
        value
    }
}

const TASK: &str = "A listener can read fields such as `task.assignee`. One for `create` that reads none can set them.";
const EXECUTION: &str =
    "Expressions can read and set variables and read the instance's ids. For more, use a worker.";
const LANGUAGE: &str =
    "Expressions are in the Jakarta Expression Language, as in ${amount > 1000 && approved}.";
