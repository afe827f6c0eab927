use std::fmt;
use std::sync::Arc;

use crate::evaluator::{Evaluator, property_name};
use crate::operators::no_property;
use crate::syntax::{self, Kind, Node, Tree};
use crate::{EvalError, Map, Name, SyntaxError, Timestamp, Value};

/// What an assignment writes: a variable, or a part of one such as `order.lines[i].price`.
#[derive(Clone)]
pub struct Place(Arc<Tree>);

impl Place {
    pub fn parse(source: &str) -> Result<Self, SyntaxError> {
        let mut tree = syntax::parse_expression(source)?;
        // Quotes allow any name, as an open scope does.
        if let Kind::Literal(Value::Text(text)) = &tree.root.kind {
            let spans = Vec::from_iter([tree.root.span.clone()]);
            tree.names = vec![Name {
                text: text.clone(),
                spans,
            }];
            tree.root.kind = Kind::Variable(0);
        }
        let mut base = &tree.root;
        while let Kind::Member(parts) = &base.kind {
            base = &parts[0];
        }
        if !matches!(base.kind, Kind::Variable(_)) {
            return Err(
                SyntaxError::new("this cannot be assigned to", base.span.clone())
                    .suggest("name a variable or a part of one, such as `order.lines[0].price`"),
            );
        }
        Ok(Self(tree.into()))
    }

    /// The variable that is written, then those that its indexes read.
    pub fn names(&self) -> &[Name] {
        &self.0.names
    }

    pub fn source(&self) -> &str {
        &self.0.source
    }

    /// Whether it is a whole variable, whose old value `assign` does not need.
    #[inline]
    pub fn is_variable(&self) -> bool {
        matches!(self.0.root.kind, Kind::Variable(_))
    }

    /// The variable's whole new value, with `value` at this place. Missing objects and lists on
    /// the way are created, and an index equal to a list's length appends.
    #[inline]
    pub fn assign(
        &self,
        inputs: &[Option<Value>],
        value: Value,
        now: Timestamp,
    ) -> Result<Value, EvalError> {
        if self.is_variable() {
            return Ok(value);
        }
        self.assign_part(inputs, value, now)
            .map_err(|error| error.within(self.source()))
    }

    fn assign_part(
        &self,
        inputs: &[Option<Value>],
        value: Value,
        now: Timestamp,
    ) -> Result<Value, EvalError> {
        let mut evaluator = Evaluator::new(self.source(), self.names(), inputs, now);
        let mut whole = inputs.first().cloned().flatten().unwrap_or_default();
        *reach(&mut whole, &self.0.root, &mut evaluator)? = value;
        whole.check_limits()?;
        Ok(whole)
    }
}

/// The part of `whole` that `path` names, unshared so that it can be written.
fn reach<'v>(
    whole: &'v mut Value,
    path: &Node,
    evaluator: &mut Evaluator,
) -> Result<&'v mut Value, EvalError> {
    let Kind::Member(parts) = &path.kind else {
        return Ok(whole);
    };
    let base = reach(whole, &parts[0], evaluator)?;
    let key = evaluator.whole(&parts[1])?;
    if base.is_null() {
        *base = match key {
            Value::Int(_) | Value::Float(_) => Vec::new().into(),
            _ => Map::default().into(),
        };
    }
    match base {
        Value::Map(map) => Ok(Arc::make_mut(map).entry(property_name(&key)?).or_default()),
        Value::List(items) => {
            let length = items.len();
            let index = key
                .to_int()
                .ok()
                .and_then(|index| usize::try_from(index).ok());
            let Some(index) = index.filter(|index| *index <= length && !key.is_null()) else {
                return Err(key.is_not(&format!("an index from 0 to {length}")));
            };
            let items = Arc::make_mut(items);
            if index == length {
                items.push(Value::Null);
            }
            Ok(&mut items[index])
        }
        _ => Err(no_property(base, &key)),
    }
}

impl fmt::Debug for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Place(`{}`)", self.source())
    }
}
