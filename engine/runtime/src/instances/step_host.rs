//! What the kernel may ask while it runs one instance.

use tabane_expr::{Fact, Text, TimeZones, Value};
use tabane_kernel::{Fault, FunctionOutcome, Host, Part, PartId};
use tabane_model::program::Declared;

use super::Parent;
use crate::ids::Id;
use crate::repository::Deployed;
use crate::tasks::{FIND_TASK, GET_TASK};
use crate::transaction::Transaction;

pub(super) struct StepHost<'t, 'a> {
    pub transaction: &'t mut Transaction<'a>,
    pub instance: Id,
    pub definition: &'t Deployed,
    pub parent: Option<Parent>,
    pub business_key: &'t Option<Text>,
}

impl Host for StepHost<'_, '_> {
    fn load(&mut self, id: PartId) -> Option<Part> {
        self.transaction.load_part(self.instance, id)
    }

    fn store(&mut self, id: PartId, part: Option<Part>) {
        self.transaction.store_part(self.instance, id, part);
    }

    fn is_key_taken(&mut self, set: Declared, key: &str) -> bool {
        self.transaction
            .key_holder(self.definition, set, key)
            .is_some_and(|holder| holder != self.instance)
    }

    fn has_function(&self, name: &str) -> bool {
        matches!(name, GET_TASK | FIND_TASK) || self.transaction.environment.has_function(name)
    }

    fn call(&mut self, name: &str, input: Value) -> FunctionOutcome {
        match name {
            GET_TASK | FIND_TASK => {
                match (self.transaction).describe_task(&self.definition.tenant, &input) {
                    FunctionOutcome::Failed(_) if name == FIND_TASK => {
                        FunctionOutcome::Returned(Value::Null)
                    }
                    outcome => outcome,
                }
            }
            _ => self.transaction.call_function(name, input),
        }
    }

    fn zones(&self) -> &dyn TimeZones {
        self.transaction.environment.zones()
    }

    fn is_called(&self) -> bool {
        self.parent.is_some()
    }

    fn would_caller_take(&mut self, fault: &Fault) -> bool {
        self.transaction.would_caller_take(self.parent, fault)
    }

    fn fact(&mut self, fact: Fact, activity: u64) -> Value {
        let Deployed {
            id,
            tenant,
            version,
            program,
        } = self.definition;
        let text = match fact {
            Fact::Version => return Value::Int((*version).into()),
            Fact::ActivityInstance => Some(self.instance.work(activity).to_string().into()),
            Fact::Instance => Some(self.instance.to_string().into()),
            Fact::RootInstance => {
                let root = self.transaction.outermost_caller(self.parent);
                Some(root.unwrap_or(self.instance).to_string().into())
            }
            Fact::BusinessKey => self.business_key.clone(),
            Fact::Definition => Some(format!("{}:{version}:{id}", program.id).into()),
            Fact::Tenant => Some(tenant.clone()),
            Fact::User => self.transaction.caller.user.clone(),
            Fact::ServerUrl => self.transaction.environment.server_url(),
            Fact::Variables | Fact::ActivityId | Fact::ActivityName | Fact::Process => None,
        };
        text.map_or(Value::Null, Value::Text)
    }
}
