//! What the result of an expression is turned into, for each place of use.

use std::sync::Arc;

use tabane_expr::{EvalError, Period, Purpose, SyntaxError, Value};
use tabane_xpath::Error;
use typed_arena::Arena;

use crate::compiling::Compiled;
use crate::copying::{Source, fresh};
use crate::faults::{BAD_VALUE, INITIALIZATION, NO_VALUE, to_fault};
use crate::forms::Form;
use crate::running::{Run, holding};
use crate::{TYPE_FIELD, Vocabulary};

pub type Convert = Box<dyn Fn(&Run) -> Result<Value, Error> + Send + Sync>;

pub fn conversion(purpose: Purpose, vocabulary: &Vocabulary) -> Result<Convert, SyntaxError> {
    Ok(match purpose {
        Purpose::Value => Box::new(value),
        Purpose::FaultData => Box::new(fault_data),
        Purpose::Condition => Box::new(|run| Ok(run.evaluate()?.to_boolean().into())),
        Purpose::Count => Box::new(count),
        Purpose::Template | Purpose::Key => Box::new(text),
        Purpose::Duration => Box::new(|run| {
            let duration = text(run)?;
            Period::parse(&duration.to_text()).map_err(invalid)?;
            Ok(duration)
        }),
        Purpose::Date => Box::new(|run| Ok(text(run)?.to_timestamp().map_err(invalid)?.into())),
        Purpose::Initial(written) => {
            let form = written.map_or(Ok(Form::Loose), |it| Form::declared(it, vocabulary));
            let form = form.map_err(|problem| SyntaxError::new(problem, 0..0))?;
            Box::new(move |run| initial(&form, run))
        }
    })
}

pub fn evaluate(
    compiled: &Compiled,
    convert: &Convert,
    inputs: &[Option<Value>],
) -> Result<Value, EvalError> {
    let trees = Arena::new();
    let result = convert(&Run::new(compiled, inputs, &trees)).map_err(to_fault)?;
    result.check_limits().map(|()| result)
}

fn invalid(problem: impl ToString) -> Error {
    Error::raised(BAD_VALUE, problem.to_string())
}

fn text(run: &Run) -> Result<Value, Error> {
    Ok(run.evaluate()?.to_string().into())
}

fn count(run: &Run) -> Result<Value, Error> {
    let object = run.evaluate()?;
    let number = object.to_number();
    if f64::from(number as u32) != number {
        let found = object.to_string();
        return Err(invalid(format!("\"{found:.60}\" is not an unsignedInt")));
    }
    Ok(Value::Int(number as i64))
}

/// Data as it leaves the instance.
fn value(run: &Run) -> Result<Value, Error> {
    let Some(index) = run.compiled.whole else {
        return Ok(match Source::selected(run)? {
            Some(Source::Element(element)) => element.to_xml().into(),
            Some(Source::Scalar(value)) => value,
            _ => Value::Null,
        });
    };
    let (reference, services) = (run.reference(index), &run.compiled.vocabulary.services);
    match (&reference.form, run.stored(index)) {
        (Form::Message(message), stored) => {
            let stored = stored.cloned().unwrap_or(Value::Map(Arc::default()));
            let mut parts = services.messages[message].parts.iter();
            match parts.find(|part| stored.get(&part.name).is_none()) {
                Some(part) => Err(Error::raised(
                    NO_VALUE,
                    format!("{}.{} has no value yet", reference.written, part.name),
                )),
                None => Ok(stored),
            }
        }
        // A partner that has been given no address is called at the one of its WSDL.
        (Form::Partner(port_type), None) if let Some((port, _)) = services.port(port_type) => {
            Ok(port.address.as_str().into())
        }
        _ => run.value(index).cloned(),
    }
}

fn fault_data(run: &Run) -> Result<Value, Error> {
    let mut data = value(run)?;
    let form = run.compiled.whole.map(|index| &run.reference(index).form);
    match (form, &mut data) {
        (Some(Form::Message(name)), Value::Map(parts)) => {
            Arc::make_mut(parts).insert(TYPE_FIELD.into(), name.to_string().into());
        }
        // Handlers and callers read text as XML, so plain text needs an element around it.
        (
            Some(Form::Xml {
                is_bare: true,
                holder,
                ..
            }),
            plain,
        ) => {
            *plain = holding(holder, &plain.to_text()).element().to_xml().into();
        }
        _ => {}
    }
    Ok(data)
}

fn initial(form: &Form, run: &Run) -> Result<Value, Error> {
    let copied = Source::selected(run).and_then(|source| {
        source.map_or(Ok(Value::Null), |it| {
            fresh(form, it, &run.compiled.vocabulary)
        })
    });
    copied.map_err(|error| Error::raised(INITIALIZATION, error.to_string()))
}
