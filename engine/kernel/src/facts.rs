//! The values of `execution.…` in expressions.

use tabane_expr::{Fact, Value};

use crate::activation::Slot;
use crate::step::{Outcome, Step};

impl Step<'_> {
    #[cold]
    pub(crate) fn fact(&mut self, from: Slot, fact: Fact) -> Outcome<Value> {
        let (program, record) = (self.program, self.arena.get(from)?.record);
        let node = &program[program.shown(record.node)];
        Ok(match fact {
            Fact::Variables => self.variables_in_scope(from)?.into(),
            Fact::ActivityId => node.element_id().into(),
            Fact::ActivityName => {
                let element = program.find(node.element_id());
                let name = element.and_then(|element| program[element].name.clone());
                name.map_or(Value::Null, Value::Text)
            }
            Fact::Process => program.id.clone().into(),
            _ => self.arena.host.fact(fact, record.number),
        })
    }
}
