//! XPath as the expression language of a definition, bound to its variables as WS-BPEL 2.0 says.
//!
//! XML is stored as text. An element or a value of a complex type is one text, and a message is an object with a
//! text for each part. A value of a simple type is an ordinary value, and a partner is its address.
//! `docs/bpel.md` lists the functions.

mod authoring;
mod compiling;
mod copying;
mod endpoints;
mod faults;
mod forms;
mod functions;
mod keys;
mod mentions;
mod messages;
mod parsing;
mod results;
mod running;
mod sources;
mod stylesheets;
mod vocabulary;

pub use keys::key_kind;
pub use mentions::{Mentions, mentions};
pub use messages::*;
pub use sources::{declare_namespace, quote_query, quote_text, split_declarations};
pub use stylesheets::{LoadedStylesheet, Unusable, load_stylesheet};
pub use vocabulary::Vocabulary;

use std::sync::Arc;

use tabane_expr::{EvalError, Expression, Language, Name, Purpose, SyntaxError, TypeOf, Value};
use tabane_model::XmlSupport;

use compiling::Compiler;
use forms::Form;

pub const BPEL: &str = "http://docs.oasis-open.org/wsbpel/2.0/process/executable";
/// Of our own functions. The prefix `tabane` stands for it.
pub const TABANE: &str = "urn:tabane:xpath";

/// Lets definitions that have `xml` be compiled. A host calls it before it opens a store that may hold one.
pub fn install() {
    let support = XmlSupport {
        open: |xml| Ok(Arc::new(XmlLanguage(Vocabulary::new(xml)?.into()))),
        parse_key: keys::parse_key,
    };
    support.install();
}

#[derive(Debug, Default)]
struct XmlLanguage(Arc<Vocabulary>);

impl Vocabulary {
    /// That of a program's language, if it is this one.
    pub fn of(language: &dyn Language) -> Option<&Self> {
        let language: &dyn std::any::Any = language;
        language.downcast_ref::<XmlLanguage>().map(|it| &*it.0)
    }
}

/// An expression whose XPath steps count as the steps of the usual language do.
fn counted(
    source: &str,
    names: Vec<Name>,
    evaluate: impl Fn(&[Option<Value>]) -> Result<Value, EvalError> + Send + Sync + 'static,
) -> Expression {
    Expression::foreign(source, names, move |inputs| {
        let before = tabane_xpath::steps_taken();
        let result = evaluate(inputs);
        tabane_expr::count_steps((tabane_xpath::steps_taken() - before) as usize);
        result
    })
}

impl Language for XmlLanguage {
    fn parse(
        &self,
        source: &str,
        purpose: Purpose,
        type_of: TypeOf,
    ) -> Result<Expression, SyntaxError> {
        let mut compiler = Compiler::new(&self.0, type_of);
        let compiled = match purpose.is_template() {
            true if !source.contains("${") => {
                return Expression::parse(&tabane_expr::quote(source));
            }
            true => compiler.template(source)?,
            false => compiler.expression(source)?,
        };
        let convert = results::conversion(purpose, &self.0)?;
        let source = match purpose {
            Purpose::Key => &keys::standing_alone(source, &compiled),
            _ => source,
        };
        Ok(counted(source, compiler.names, move |inputs| {
            results::evaluate(&compiled, &convert, inputs)
        }))
    }

    fn variable_of(&self, place: &str, type_of: TypeOf) -> Result<Name, SyntaxError> {
        let mut compiler = Compiler::new(&self.0, type_of);
        let place = compiler.place(place)?;
        Ok(compiler.names.swap_remove(place.target().input))
    }

    fn parse_assignment(
        &self,
        place: &str,
        source: &str,
        type_of_variable: TypeOf,
        type_of: TypeOf,
    ) -> Result<Expression, SyntaxError> {
        let mut compiler = Compiler::new(&self.0, type_of_variable);
        let mut place = compiler.place(place)?;
        let mut names = compiler.names;
        place.put_target_first(&mut names);
        // Their spans lie in the place, and the expression's source is the other text.
        names.iter_mut().for_each(|name| name.spans.clear());
        let split = names.len();

        let mut compiler = Compiler::new(&self.0, type_of);
        let value = compiler.expression(source)?;
        names.append(&mut compiler.names);
        Ok(counted(source, names, move |inputs| {
            let (own, others) = inputs.split_at(split.min(inputs.len()));
            copying::assign(&place, own, &value, others)
        }))
    }

    fn check_type(&self, written: &str) -> Result<(), String> {
        Form::declared(written, &self.0).map(drop)
    }

    fn take_fault_data(&self, written_type: &str) -> Result<Expression, String> {
        let (form, vocabulary) = (Form::declared(written_type, &self.0)?, self.0.clone());
        Ok(Expression::foreign(
            written_type,
            Vec::new(),
            move |inputs| {
                let data = inputs.first().and_then(Option::as_ref);
                Ok(
                    (data.and_then(|data| faults::take(&form, data, &vocabulary)))
                        .unwrap_or_default(),
                )
            },
        ))
    }
}
