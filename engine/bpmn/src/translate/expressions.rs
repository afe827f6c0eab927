//! Expressions. In Flowable every value is a template, and may call a bean, which here becomes a job that
//! runs beforehand.

use tabane_expr::{Expression, Fact, Name, SyntaxError, quote, template_as_expression};
use tabane_model::Quoted;
use tabane_model::definition::{Activity, Function, Kind, Payload};
use tabane_xml::Element;

use super::Translator;
use super::build::{temporary, write};
use crate::Bpmn;
use crate::file::filled;

/// What a piece of text turns out to be.
pub enum Source {
    /// Its expression.
    Evaluable(String),
    /// A call of the bean's method of this name.
    Bean(String),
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
    /// Reads a template.
    pub(super) fn classify(&mut self, at: Element<'a>, text: &str) -> Source {
        let text = self.with_tasks_fetched(at, text);
        let text = &self.with_transients_declared(text);
        let expression = match template_as_expression(text) {
            Ok(expression) => expression,
            Err(error) => return self.classify_error(at, text, error),
        };
        let parsed = Expression::parse(&expression);
        let names = parsed.as_ref().map(Expression::names).unwrap_or_default();
        match names.iter().position(|name| &*name.text == "execution") {
            None => Source::Evaluable(expression),
            // Only a bean can be given the execution itself.
            Some(1..) if expression.contains('(') && !expression.contains("execution.") => {
                Source::Bean(expression.split('(').next().unwrap_or_default().to_owned())
            }
            Some(_) => {
                self.refuse(at, &Quoted(text).to_string(), EXECUTION);
                Source::Refused
            }
        }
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
        let name = self.unique("fetchedTask".to_owned());
        let fetch = Function {
            function: "task:get".to_owned(),
            input: Some(Payload::Value(id.to_owned())),
            output: Some(vec![write(&name, "result")]),
        };
        let fetch = self.helper(self.owner_of(at), "fetch", Kind::Function(fetch));
        self.prelude.push(fetch);
        self.temporaries.push(temporary(&name));
        self.with_tasks_fetched(at, &[before, &name, after].concat())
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

    fn classify_error(&mut self, at: Element<'a>, text: &str, error: SyntaxError) -> Source {
        let callee = error.unknown_callee.clone().map(|span| &text[span]);
        match callee.and_then(|callee| callee.split_once('.')) {
            Some(("execution" | "task" | "variableContainer", _)) => {
                self.refuse(at, &Quoted(callee.unwrap_or(text)).to_string(), EXECUTION)
            }
            Some(_) => return Source::Bean(callee.unwrap_or(text).to_owned()),
            None => {
                let message = format!("{}, in {}", error.message, Quoted(text));
                let advice = error.suggestion.as_deref().unwrap_or(LANGUAGE);
                self.report.error(at, "expression-syntax", message, advice);
            }
        }
        Source::Refused
    }

    /// The expression for a template.
    pub(super) fn expression(&mut self, at: Element<'a>, text: &str) -> String {
        match self.classify(at, text) {
            Source::Evaluable(expression) => expression,
            Source::Bean(method) => self.ask_worker(at, &method, "a bean's method"),
            Source::Refused => "null".to_owned(),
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
                self.ask_worker(element, &topic, "a script")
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

    /// Adds a job to the prelude, and returns the variable that holds the `result` that its worker gives.
    fn ask_worker(&mut self, at: Element<'a>, topic: &str, stands_for: &'static str) -> String {
        let (owner, name) = (self.owner_of(at), self.unique("resultOfCall".to_owned()));
        let mut job = self.job(owner, at, topic, stands_for);
        job.output = Some(vec![write(&name, "result.result")]);
        let job = self.waiting_helper(owner, "call", Kind::Invoke(job));
        self.prelude.push(job);
        self.temporaries.push(temporary(&name));
        name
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

const EXECUTION: &str =
    "Expressions can read and set variables and read the instance's ids. For more, use a worker.";
const LANGUAGE: &str =
    "Expressions are in the Jakarta Expression Language, as in ${amount > 1000 && approved}.";
