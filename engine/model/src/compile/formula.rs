//! Parsing expressions, templates and places, and binding their names.
//!
//! `given` is the names that the place of use gives, such as `result`.

use tabane_expr::{
    EvalError, Expression, Fact, Language, Name, Place, Purpose, SyntaxError, Value, is_identifier,
    quote,
};

use super::{At, Compiler, Role};
use crate::definition::{self as d, ValueType};
use crate::diagnostic::Quoted;
use crate::program::{Assignment, Binding, Formula, Output, Payload, Target};

/// Stands in for a formula that has an error.
pub fn blank() -> Formula {
    Formula {
        expression: Expression::parse(BLANK).expect("it is a name"),
        bindings: Vec::new(),
    }
}

/// Each diagnostic carries its own copy of a repaired expression.
const LONGEST_REPAIR: usize = 10_000;

/// A name rather than a literal, so that no check of constants takes it for one.
const BLANK: &str = "blank";

impl<'d> Compiler<'d> {
    pub(super) fn formula(&mut self, source: &str, given: &[&str], at: At<'d>) -> Formula {
        self.formula_for(Purpose::Value, source, given, at)
    }

    pub(super) fn formula_for(
        &mut self,
        purpose: Purpose,
        source: &str,
        given: &[&str],
        at: At<'d>,
    ) -> Formula {
        self.resolve(self.parse(source, purpose, given), given, at)
    }

    pub(super) fn condition(&mut self, source: &str, given: &[&str], at: At<'d>) -> Formula {
        let formula = self.formula_for(Purpose::Condition, source, given, at);
        self.check_constant(
            &formula,
            at,
            "Write a comparison, without quotes around it.",
            |value| value.to_bool().map(drop),
        );
        formula
    }

    pub(super) fn template(&mut self, source: &str, at: At<'d>) -> Formula {
        self.formula_for(Purpose::Template, source, &[], at)
    }

    /// A template that gives the name of something.
    pub(super) fn name_template(&mut self, source: &str, at: At<'d>) -> Formula {
        self.check_name(source, at);
        self.template(source, at)
    }

    pub(super) fn optional_formula(
        &mut self,
        source: &Option<String>,
        at: At<'d>,
    ) -> Option<Formula> {
        source.as_ref().map(|source| self.formula(source, &[], at))
    }

    pub(super) fn optional_template(
        &mut self,
        source: &Option<String>,
        at: At<'d>,
    ) -> Option<Formula> {
        source.as_ref().map(|source| self.template(source, at))
    }

    /// A template, if it has parts to evaluate. `${'a'}` has one, though it is constant.
    pub(super) fn computed(&mut self, source: &str, at: At<'d>) -> Option<Formula> {
        let formula = self.template(source, at);
        let constant = formula.expression.constant().and_then(|it| it.as_str());
        (source.contains('{') && constant != Some(source)).then_some(formula)
    }

    fn resolve(
        &mut self,
        parsed: Result<Expression, SyntaxError>,
        given: &[&str],
        at: At<'d>,
    ) -> Formula {
        let formula = self.resolve_with_writes(parsed, given, at);
        if formula.expression.writes() {
            self.error(at, "no-effect", "variables cannot be set here")
                .suggest("Set them in an `assign`, or in an `output`.");
        }
        formula
    }

    fn resolve_with_writes(
        &mut self,
        parsed: Result<Expression, SyntaxError>,
        given: &[&str],
        at: At<'d>,
    ) -> Formula {
        let Some(expression) = self.parsed(parsed, at) else {
            return blank();
        };
        if let Some(mistake) = expression.likely_mistake() {
            self.warn(at, "likely-mistake", &mistake.message)
                .suggest(&sentence(&mistake.suggestion.unwrap_or_default()))
                .span = Some(mistake.span);
        }
        let mut bindings = Vec::with_capacity(expression.names().len());
        for name in expression.names() {
            bindings.push(self.read(name, expression.source(), given, at));
        }
        Formula {
            expression,
            bindings,
        }
    }

    pub(super) fn parsed<T>(&mut self, parsed: Result<T, SyntaxError>, at: At<'d>) -> Option<T> {
        parsed.map_err(|error| self.syntax_error(error, at)).ok()
    }

    fn syntax_error(&mut self, error: SyntaxError, at: At<'d>) {
        let advice = error.suggestion.map(|advice| sentence(&advice));
        let example = match self.program.language {
            Some(_) => "An expression reads like `$order/amount > 1000 and $approved`.",
            None => "An expression reads like `amount > 1000 && approved`.",
        };
        self.error(at, "expression-syntax", &error.message)
            .suggest(advice.as_deref().unwrap_or(example))
            .span = Some(error.span);
    }

    fn read(&mut self, name: &Name, source: &str, given: &[&str], at: At<'d>) -> Binding {
        let binding = self.bind(name, source, given, at);
        if let Binding::Declared(variable) = binding {
            let span = name.spans.first().cloned().unwrap_or_default();
            self.usage(variable).first_read.get_or_insert((at, span));
        }
        binding
    }

    fn bind(&mut self, name: &Name, source: &str, given: &[&str], at: At<'d>) -> Binding {
        if let Some(index) = given.iter().position(|given| **given == *name.text) {
            return Binding::Given(index as u32);
        }
        if let Some(variable) = self.find_variable(&name.text) {
            return Binding::Declared(variable);
        }
        if let Some(fact) = Fact::named(&name.text).filter(|_| self.scope.is_some()) {
            return Binding::Fact(fact);
        }
        if !self.is_in_open_scope() {
            let (guess, advice) = match self.usual_meaning(&name.text, given) {
                Some(advice) => (None, advice),
                None => (
                    self.guess(
                        &name.text,
                        &mut given.iter().copied().chain(self.variable_names()),
                    ),
                    match self.scope {
                        Some(_) => "Declare it in `variables`, or put it in quotes if it is text.",
                        None => "There are no variables here.",
                    },
                ),
            };
            self.bad_name(
                name,
                source,
                ("unknown-variable", "is unknown"),
                guess,
                advice,
                at,
            );
        }
        Binding::Undeclared(name.text.clone())
    }

    /// Advice for a name that other tools provide at a place like this.
    fn usual_meaning(&self, name: &str, given: &[&str]) -> Option<&'static str> {
        let mut around = self.upwards(self.parent?);
        Some(match (name, given) {
            ("item" | "element" | "index", _)
                if around.any(|node| matches!(self.source(node), Some(d::Kind::ForEach(_)))) =>
            {
                "Give the `forEach` an `item` or an `index` of this name."
            }
            ("fault" | "error" | "exception", _)
                if around.any(|node| self.facts[node].role == Role::OnFault) =>
            {
                "Give the fault handler a `variable` of this name."
            }
            ("response" | "output" | "data" | "message", ["result"]) => {
                "What comes back is named `result`."
            }
            ("payload" | "event" | "data" | "result", ["message"]) => {
                "What arrives is named `message`."
            }
            ("Math", _) => "Call the function by itself, as in `max(a, b)`.",
            _ => return None,
        })
    }

    /// Reports a name in an expression, and offers the expression with `guess` in its place.
    pub(super) fn bad_name(
        &mut self,
        name: &Name,
        source: &str,
        (code, complaint): (&'static str, &str),
        guess: Option<String>,
        advice: &str,
        at: At<'d>,
    ) {
        let guess = guess.filter(|guess| is_identifier(guess));
        let diagnostic = self.error(at, code, &format!("{} {complaint}", Quoted(&name.text)));
        diagnostic.offer(guess.as_deref(), advice).span = name.spans.first().cloned();
        diagnostic.replacement = guess
            .filter(|_| source.len() <= LONGEST_REPAIR)
            .map(|guess| {
                let (mut repaired, mut copied) = (String::new(), 0);
                for span in &name.spans {
                    repaired += &source[copied..span.start];
                    repaired += &guess;
                    copied = span.end;
                }
                repaired + &source[copied..]
            });
    }

    pub(super) fn target(&mut self, source: &str, given: &[&str], at: At<'d>) -> Target {
        let mut bindings = Vec::new();
        let Some(place) = self.parsed(Place::parse(source), at) else {
            let place = Place::parse(BLANK).expect("it is a name");
            return Target { place, bindings };
        };
        for name in place.names() {
            bindings.push(match bindings.is_empty() {
                // What is written is a variable, even if a given value has its name.
                true => self.bind(name, source, &[], at),
                false => self.read(name, source, given, at),
            });
        }
        match bindings.first() {
            Some(&Binding::Declared(variable)) => self.usage(variable).is_set = true,
            Some(Binding::Fact(_)) => {
                self.error(at, "expression-syntax", "this cannot be assigned to")
                    .suggest("Name a variable.");
            }
            _ => {}
        }
        Target { place, bindings }
    }

    pub(super) fn assignments(
        &mut self,
        list: &'d [d::Assignment],
        key: &'d str,
        given: &[&str],
        at: At<'d>,
    ) -> Vec<Assignment> {
        let mut assignments = Vec::with_capacity(list.len());
        for (assignment, at) in at.each(key, list) {
            if let Some(language) = self.program.language.clone() {
                assignments.extend(self.foreign_assignment(&*language, assignment, given, at));
                continue;
            }
            let to = self.target(&assignment.to, given, at.key("to"));
            assignments.push(self.assignment(Some(to), &assignment.value, given, at.key("value")));
        }
        assignments
    }

    /// The language works out the whole new value of the variable, so the kernel knows nothing of its places.
    fn foreign_assignment(
        &mut self,
        language: &dyn Language,
        d::Assignment { to, value }: &d::Assignment,
        given: &[&str],
        at: At<'d>,
    ) -> Option<Assignment> {
        let (to_at, value_at) = (at.key("to"), at.key("value"));
        let variable = language.variable_of(to, &|name| self.xml_type(name, &[]));
        let variable = self.parsed(variable, to_at)?;
        let written = self.bind(&variable, to, &[], to_at);
        if let Binding::Declared(variable) = written {
            self.usage(variable).is_set = true;
        }
        let expression =
            language.parse_assignment(to, value, &|name| self.xml_type(name, &[]), &|name| {
                self.xml_type(name, given)
            });
        let expression = self.parsed(expression, value_at)?;
        let mut bindings = vec![written.clone()];
        for name in &expression.names()[1..] {
            bindings.push(self.read(name, value, given, value_at));
        }
        Some(Assignment {
            to: Some(Target {
                place: self.parsed(Place::parse(&quote(&variable.text)), to_at)?,
                bindings: vec![written],
            }),
            value: Formula {
                expression,
                bindings,
            },
            writes: false,
        })
    }

    fn assignment(
        &mut self,
        to: Option<Target>,
        source: &str,
        given: &[&str],
        at: At<'d>,
    ) -> Assignment {
        let value = self.resolve_with_writes(self.parse(source, Purpose::Value, given), given, at);
        let writes = value.expression.writes();
        if writes {
            self.write_by_name();
        }
        Assignment { to, value, writes }
    }

    pub(super) fn assign(&mut self, assign: &'d d::Assign, at: At<'d>) -> Vec<Assignment> {
        let mut assignments = self.assignments(&assign.set, "set", &[], at);
        for (source, at) in at.each("run", &assign.run) {
            assignments.push(self.assignment(None, source, &[], at));
        }
        assignments
    }

    /// Assignments whose values name the fields of the data directly.
    pub(super) fn assignments_over_fields(
        &mut self,
        list: &'d [d::Assignment],
        at: At<'d>,
    ) -> Vec<Assignment> {
        let mut assignments = Vec::with_capacity(list.len());
        for (assignment, at) in at.each("output", list) {
            let to = Some(self.target(&assignment.to, &[], at.key("to")));
            let Some(expression) =
                self.parsed(Expression::parse(&assignment.value), at.key("value"))
            else {
                continue;
            };
            let names = expression.names().iter().map(|name| &name.text);
            if expression.writes() || names.clone().any(|name| Fact::named(name).is_some()) {
                self.error(
                    at.key("value"),
                    "unknown-variable",
                    "only the called instance's variables can be read here",
                )
                .suggest("Have the called process put the value in a variable.");
            }
            let bindings = names.cloned().map(Binding::Field).collect();
            assignments.push(Assignment {
                to,
                value: Formula {
                    expression,
                    bindings,
                },
                writes: false,
            });
        }
        assignments
    }

    pub(super) fn output(
        &mut self,
        list: &'d Option<Vec<d::Assignment>>,
        given: &str,
        at: At<'d>,
    ) -> Output {
        match list {
            Some(list) => Output::Assign(self.assignments(list, "output", &[given], at)),
            None => {
                self.write_by_name();
                Output::ByName
            }
        }
    }

    pub(super) fn payload(
        &mut self,
        payload: &'d Option<d::Payload>,
        at: At<'d>,
    ) -> Option<Payload> {
        Some(match payload.as_ref()? {
            d::Payload::Value(source) => Payload::Value(self.formula(source, &[], at)),
            d::Payload::Fields(sources) => {
                let mut fields = Vec::with_capacity(sources.len());
                for (name, source) in sources {
                    fields.push((
                        name.as_str().into(),
                        self.formula(source, &[], at.key(name)),
                    ));
                }
                Payload::Fields(fields)
            }
        })
    }

    /// If the formula's value is known already, reports now what would fail at run time.
    pub(super) fn check_constant(
        &mut self,
        formula: &Formula,
        at: At<'d>,
        advice: &str,
        check: fn(&Value) -> Result<(), EvalError>,
    ) {
        if let Some(Err(error)) = formula.expression.constant().map(check) {
            self.error(at, "invalid-value", error.message())
                .suggest(advice);
        }
    }

    pub(super) fn check_constant_type(
        &mut self,
        formula: &Formula,
        expected: ValueType,
        at: At<'d>,
    ) {
        if let Some(value) = formula
            .expression
            .constant()
            .filter(|value| !expected.accepts(value))
        {
            let message = format!(
                "the value {} is not of the type `{}`",
                Quoted(&value.to_string()),
                expected.name()
            );
            self.error(at, "type-mismatch", &message).suggest(
                "This is an expression, in which only text has quotes: `5`, `true`, `'text'`.",
            );
        }
    }
}

/// Advice as the expression parser words it, made a sentence.
fn sentence(advice: &str) -> String {
    let mut text = advice.to_owned();
    if let Some(initial) = text.get_mut(..1) {
        initial.make_ascii_uppercase();
    }
    if !text.ends_with(['.', '?']) {
        text.push('.');
    }
    text
}
