//! Reading, checking and writing the file of a scenario.

use tabane_model::{Diagnostic, JsonFile, Position, Severity};
use tabane_runtime::{Period, Value};

use super::format::{Mocks, Scenario, Step, Verb};

const MOST_PROBLEMS: usize = 100;

impl Scenario {
    /// Every diagnostic has a position.
    pub fn read(bytes: &[u8]) -> Result<Self, Vec<Diagnostic>> {
        let file = crate::json::parse(bytes)?;
        let text = tabane_model::decode(bytes)?;
        let scenario: Self =
            serde_json::from_str(&text).map_err(|error| vec![misshapen(&text, &error)])?;
        let mut problems = Problems::default();
        problems.check(&scenario);
        if problems.0.is_empty() {
            return Ok(scenario);
        }
        Err(file.locate(problems.0))
    }

    pub fn to_json(&self) -> String {
        JsonFile::lay_out(
            &serde_json::to_string(self).expect("values are finite, and keys are text"),
        )
    }

    /// Where a step is in the file that it was read from.
    pub fn position_of_step(bytes: &[u8], index: usize) -> Option<Position> {
        let mut probe = Problems::default();
        probe.add("", format!("/steps/{index}"), String::new());
        JsonFile::parse(bytes)
            .ok()?
            .locate(probe.0)
            .first()?
            .position
    }
}

/// The schema of `*.scenario.json`.
#[cfg(feature = "schema")]
pub fn json_schema() -> serde_json::Value {
    schemars::schema_for!(Scenario).to_value()
}

fn misshapen(text: &str, error: &serde_json::Error) -> Diagnostic {
    let described = error.to_string().replace(char::is_control, " ");
    let cause = described
        .rsplit_once(" at line ")
        .map_or(&*described, |(cause, _)| cause);
    let cause = cause
        .replace("struct ", "a ")
        .replace(" field ", " property ");
    let mut problem = Diagnostic::new(Severity::Error, "wrong-type", format!("{cause:.500}"));
    if cause.starts_with("unknown property") {
        let mut names = cause.split('`').skip(1).step_by(2);
        let unknown = names.next().unwrap_or_default();
        problem.code = "unknown-property";
        if let Some(name) = tabane_expr::closest(unknown, names) {
            problem.message = format!("unknown property `{unknown}`");
            problem.suggestion = Some(format!("Use `{name}`?"));
        }
    } else if cause.starts_with("missing property") {
        problem.code = "missing-property";
    }
    // serde_json counts bytes, and positions count characters.
    let line = text.lines().nth(error.line().saturating_sub(1));
    let before = line.into_iter().flat_map(str::char_indices);
    problem.position = Some(Position {
        line: error.line() as u32,
        column: before
            .take_while(|(at, _)| *at < error.column())
            .count()
            .max(1) as u32,
    });
    problem
}

#[derive(Default)]
struct Problems(Vec<Diagnostic>);

impl Problems {
    fn add(&mut self, code: &'static str, pointer: String, message: String) {
        if self.0.len() < MOST_PROBLEMS {
            self.0.push(Diagnostic {
                field: Some(pointer.clone()),
                pointer,
                ..Diagnostic::new(Severity::Error, code, message)
            });
        }
    }

    fn check(&mut self, scenario: &Scenario) {
        if scenario.definitions.is_empty() {
            self.add(
                "empty",
                "/definitions".into(),
                "a scenario needs a definition".into(),
            );
        }
        if scenario.steps.is_empty() {
            self.add("empty", "/steps".into(), "a scenario needs a step".into());
        }
        self.check_mocks("", &scenario.mocks);
        for (index, step) in scenario.steps.iter().enumerate() {
            self.check_step(&format!("/steps/{index}"), step);
        }
    }

    fn check_step(&mut self, place: &str, step: &Step) {
        let (own, others) = match step.action() {
            Some((verb, _)) => verb.properties(),
            None if step.wait.is_some() => ("wait", "instance"),
            None if !step.mocks.is_empty() => ("mocks", "instance"),
            None if step.expect.is_some() => ("expect", "instance"),
            None => {
                let message = "a step needs something to do, such as `start`, `complete` or `wait`, or an `expect`";
                return self.add("missing-property", place.into(), message.into());
            }
        };
        // A property is written exactly if it has been given.
        let written = serde_json::to_string(step).and_then(|text| serde_json::from_str(&text));
        let written: Value = written.unwrap_or_default();
        for name in written
            .as_map()
            .into_iter()
            .flat_map(|fields| fields.keys())
        {
            let mut allowed = others.split(' ').chain([own, "note", "expect"]);
            if !allowed.any(|allowed| allowed == &**name) {
                let message = format!("`{name}` does not go with `{own}` in one step");
                self.add("no-effect", format!("{place}/{name}"), message);
            }
        }
        let has_caller = step.user.is_some() || !step.groups.is_empty();
        let takes_variables = step.message.is_none()
            && matches!(
                step.action(),
                Some((Verb::Start | Verb::Retry | Verb::Skip | Verb::Set, _))
            );
        let is_asserted = |step: &Step| step.expect != Some(Default::default());
        self.check_rules(
            place,
            &[
                (
                    step.fault.is_some() && !step.data.is_null(),
                    "/data",
                    RESULT_OR_FAULT,
                ),
                (
                    step.message.is_some() && has_caller,
                    "/message",
                    "a message is sent by a worker, and has no `user` or `groups`",
                ),
                (
                    takes_variables && !step.data.is_null() && step.data.as_map().is_none(),
                    "/data",
                    "variables are given as an object",
                ),
                (
                    step.fail.is_some() && step.error.is_none(),
                    "/fail",
                    "a failure needs an `error`",
                ),
                (is_negative(&step.wait), "/wait", BACKWARDS),
                (!is_asserted(step), "/expect", "this expects nothing"),
            ],
        );
        self.check_mocks(place, &step.mocks);
    }

    fn check_mocks(&mut self, place: &str, mocks: &Mocks) {
        for (topic, mock) in mocks {
            let Some(mock) = mock else { continue };
            let topic = topic.replace('~', "~0").replace('/', "~1");
            let has_answer = mock.fault.is_some() || !mock.data.is_null();
            self.check_rules(
                &format!("{place}/mocks/{topic}"),
                &[
                    (mock.fault.is_some() && !mock.data.is_null(), "/data", RESULT_OR_FAULT),
                    (is_negative(&mock.delay), "/delay", BACKWARDS),
                    (
                        mock.failures.is_some() && mock.error.is_none(),
                        "/failures",
                        "failures need an `error`",
                    ),
                    (
                        has_answer && mock.error.is_some() && mock.failures.is_none(),
                        "/error",
                        "every attempt fails, so the answer is never given; say how many `failures` come first",
                    ),
                ],
            );
        }
    }

    fn check_rules(&mut self, place: &str, rules: &[(bool, &str, &str)]) {
        for (_, property, message) in rules.iter().filter(|(is_broken, ..)| *is_broken) {
            self.add(
                "invalid-value",
                format!("{place}{property}"),
                (*message).into(),
            );
        }
    }
}

const RESULT_OR_FAULT: &str = "an answer has either `data` or a `fault`";
const BACKWARDS: &str = "time cannot go backwards";

fn is_negative(period: &Option<Period>) -> bool {
    period
        .as_ref()
        .is_some_and(|period| period.approximate_millis() < 0)
}
