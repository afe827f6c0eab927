//! Flowable's HTTP task, as a job on the topic `http`.

use tabane_expr::quote;
use tabane_model::Quoted;
use tabane_model::definition::{Activity, Assignment, Case, Kind, Switch, Throw};
use tabane_xml::Element;

use super::build::{temporary, write};
use super::data::payload;
use super::expressions::{has_parts, split_at_commas};
use super::{Table, Translator, element_id};
use crate::Bpmn;
use crate::file::{filled, is_true};

const STATUS: &str = "$httpStatusCode";

/// The fields of a task that have not been heeded yet.
struct Fields<'a>(Table<&'a str, Element<'a>>);

impl<'a> Translator<'a, '_> {
    fn http_value(&mut self, fields: &mut Fields<'a>, name: &str) -> Option<String> {
        let field = fields.0.remove(name)?;
        Some(self.fields(vec![field]).pop()?.1)
    }

    /// A field that shapes the definition, and so cannot be worked out later.
    fn http_constant(&mut self, fields: &mut Fields<'a>, name: &str) -> Option<&'a str> {
        let field = fields.0.remove(name)?;
        let (text, is_template) = self.field_text(field);
        if is_template && has_parts(text) {
            self.refuse(
                field,
                &format!("an expression in `{name}`"),
                "Write the value out.",
            );
        }
        filled(text)
    }

    fn http_flag(&mut self, fields: &mut Fields<'a>, name: &str) -> bool {
        self.http_constant(fields, name).is_some_and(is_true)
    }

    fn http_statuses(
        &mut self,
        node: Element<'a>,
        fields: &mut Fields<'a>,
        name: &str,
    ) -> Vec<&'a str> {
        let patterns = self
            .http_constant(fields, name)
            .map(split_at_commas)
            .unwrap_or_default();
        for pattern in patterns
            .iter()
            .filter(|it| statuses(&[it]).next().is_none())
        {
            let what = format!("{} in `{name}`", Quoted(pattern));
            self.disregard(
                node,
                &what,
                "Write a status from 300 to 599, or a class such as 5XX.",
            );
        }
        patterns
    }

    pub(super) fn http(&mut self, node: Element<'a>, mut activity: Activity) -> Activity {
        let named = self.extensions(node, "field").into_iter();
        let fields = &mut Fields(
            named
                .filter_map(|it| Some((it.value("name")?, it)))
                .collect(),
        );
        let mut job = self.job(node, node, "http", "");
        let timeout = self
            .http_constant(fields, "requestTimeout")
            .and_then(|text| {
                let millis = text.parse::<i32>().ok();
                if millis.is_none() {
                    let message =
                        "`requestTimeout` is not a whole number of milliseconds".to_owned();
                    self.report.error(node, "invalid-value", message, "");
                }
                millis
            });
        job.timeout = timeout
            .filter(|&it| it > 0)
            .map(|millis| format!("PT{}S", f64::from(millis) / 1000.0));
        let handled = self.http_statuses(node, fields, "handleStatusCodes");
        let prefix = self
            .http_constant(fields, "resultVariablePrefix")
            .map_or_else(|| element_id(node), str::to_owned);

        let request = self.http_request(node, fields, &handled);
        let mut output = self.http_output(fields, &prefix);
        if self.http_flag(fields, "saveRequestVariables") {
            let saved = [
                ("url", "RequestUrl"),
                ("method", "RequestMethod"),
                ("body", "RequestBody"),
            ];
            output.extend(saved.iter().filter_map(|(field, suffix)| {
                let (_, value) = request.iter().find(|(name, _)| name == field)?;
                Some(write(&[&prefix, *suffix].concat(), value))
            }));
        }
        if request.iter().any(|(name, _)| *name == "tolerant") {
            output.push(write(&format!("{prefix}ErrorMessage"), "result.error"));
        }
        if !handled.is_empty() {
            output.push(write(STATUS, "result.status"));
        }
        (job.input, job.output, job.batch) = (payload(request), Some(output), self.batch(node));
        activity.kind = Kind::Invoke(job);
        for (name, field) in fields.0.drain() {
            self.disregard(field, &format!("the field {}", Quoted(name)), "");
        }
        self.with_handled_statuses(node, activity, &handled)
    }

    fn http_request(
        &mut self,
        node: Element<'a>,
        fields: &mut Fields<'a>,
        handled: &[&str],
    ) -> Vec<(&'static str, String)> {
        let mut request = Vec::new();
        for (name, field) in [
            ("url", "requestUrl"),
            ("method", "requestMethod"),
            ("body", "requestBody"),
        ] {
            request.extend(self.http_value(fields, field).map(|value| (name, value)));
        }
        if request.first().is_none_or(|(name, _)| *name != "url") {
            self.lacks(node, "field requestUrl");
        }
        let has_body = request.iter().any(|(name, _)| *name == "body");
        let headers = fields.0.remove("requestHeaders");
        request.push(("headers", self.http_headers(headers, has_body)));
        let failing = self.http_statuses(node, fields, "failStatusCodes");
        let failing = statuses(&failing).filter(|status| !matches_any(handled, *status));
        request.push(("failOn", format!("{:?}", failing.collect::<Vec<_>>())));
        if self.http_flag(fields, "ignoreException") {
            request.push(("tolerant", "true".to_owned()));
        }
        if self.http_flag(fields, "disallowRedirects") {
            request.push(("followRedirects", "false".to_owned()));
        }
        request
    }

    /// The lines are told apart before any value is filled in, so that a value cannot add a header.
    fn http_headers(&mut self, field: Option<Element<'a>>, has_body: bool) -> String {
        let mut headers = Vec::from_iter(
            has_body.then(|| "'content-type': 'text/plain; charset=UTF-8'".to_owned()),
        );
        let Some(field) = field else {
            return format!("{{{}}}", headers.join(", "));
        };
        let (text, is_template) = self.field_text(field);
        for line in text.lines().filter_map(filled) {
            match line.split_once(':').filter(|(name, _)| !has_parts(name)) {
                Some((name, value)) => {
                    let value = if is_template {
                        self.expression(field, value.trim())
                    } else {
                        quote(value.trim())
                    };
                    headers.push(format!(
                        "{}: {value}",
                        quote(&name.trim().to_ascii_lowercase())
                    ));
                }
                None => self.refuse(
                    field,
                    "a header whose name is not written out",
                    "Write each line as Name: value.",
                ),
            }
        }
        format!("{{{}}}", headers.join(", "))
    }

    fn http_output(&mut self, fields: &mut Fields<'a>, prefix: &str) -> Vec<Assignment> {
        let is_json = self.http_flag(fields, "saveResponseVariableAsJson");
        let body = if is_json {
            "empty result.body ? null : parseJson(result.body)"
        } else {
            "result.body"
        };
        let named = self
            .http_constant(fields, "responseVariableName")
            .map(str::to_owned);
        let mut saved = vec![(
            named.unwrap_or_else(|| format!("{prefix}ResponseBody")),
            body,
        )];
        if self.http_flag(fields, "saveResponseParameters") {
            let headers = r"empty result.headers ? null : join(map(keys(result.headers), name -> name += ': ' += result.headers[name]), '\n')";
            saved.push((format!("{prefix}ResponseStatusCode"), "result.status"));
            saved.push((format!("{prefix}ResponseHeaders"), headers));
        }
        if self.http_flag(fields, "saveResponseParametersTransient") {
            saved.iter().for_each(|(name, _)| self.make_transient(name));
        }
        saved
            .iter()
            .map(|(name, value)| write(name, *value))
            .collect()
    }

    /// A handled status is the error `HTTP404`, and so on.
    fn with_handled_statuses(
        &mut self,
        node: Element<'a>,
        call: Activity,
        handled: &[&str],
    ) -> Activity {
        let mut cases = Vec::new();
        for status in statuses(handled) {
            let throw = Kind::Throw(Throw {
                fault: format!("HTTP{status}"),
                ..Throw::default()
            });
            cases.push(Case {
                when: format!("{STATUS} == {status}"),
                body: self.helper(node, "status", throw),
            });
        }
        if cases.is_empty() {
            return call;
        }
        let test = self.helper(
            node,
            "statuses",
            Kind::Switch(Switch {
                cases,
                otherwise: None,
            }),
        );
        let steps = self.in_order(node, vec![call, test]);
        self.with_variables(node, vec![temporary(STATUS)], steps)
    }
}

/// Patterns are like `404` or `5XX`.
fn matches_any(patterns: &[&str], status: u16) -> bool {
    let (exact, class) = (status.to_string(), format!("{}XX", status / 100));
    patterns
        .iter()
        .any(|it| *it == exact || it.eq_ignore_ascii_case(&class))
}

fn statuses(patterns: &[&str]) -> impl Iterator<Item = u16> {
    (300..600).filter(|&status| matches_any(patterns, status))
}
