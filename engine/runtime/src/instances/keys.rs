//! Correlation keys. Unless its set is shared, each is held by one running instance of a process.

use serde::{Deserialize, Serialize};
use tabane_expr::Text;
use tabane_model::Program;
use tabane_model::program::{CorrelationSet, Declared};

use crate::ids::Id;
use crate::repository::Deployed;
use crate::store::{Key, Namespace, join_names};
use crate::transaction::Transaction;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KeyClaim {
    pub instance: Id,
    /// Parallel runs of one scope may hold the same key.
    pub scopes: u32,
}

fn declaration(program: &Program, set: Declared) -> Option<&CorrelationSet> {
    (program[set.scope].as_scope()?.correlation_sets).get(set.slot as usize)
}

pub(crate) fn is_shared(program: &Program, set: Declared) -> bool {
    declaration(program, set).is_some_and(|set| set.shared)
}

/// Names a correlation set in all versions of its process.
pub(crate) fn set_name(program: &Program, set: Declared) -> Text {
    let name = declaration(program, set).map_or("", |set| &set.name);
    join_names(&[&program.id, &program[set.scope].id, name])
}

pub(crate) fn claim_name(set: &str, key: &str) -> Text {
    [set, key].concat().into()
}

/// The name of the claim, which a key of a shared set does not make.
fn claim_of(definition: &Deployed, set: Declared, key: &str) -> Option<Text> {
    let program = &definition.program;
    (!is_shared(program, set)).then(|| claim_name(&set_name(program, set), key))
}

fn claim_key(tenant: &Text, claim: Text) -> Key {
    Key::Named(Namespace::Correlation, tenant.clone(), claim)
}

impl Transaction<'_> {
    pub(crate) fn claimant(&mut self, tenant: &Text, claim: &Text) -> Option<Id> {
        let found = self.get::<KeyClaim>(&claim_key(tenant, claim.clone()));
        found.map(|claim| claim.instance)
    }

    pub(super) fn key_holder(
        &mut self,
        definition: &Deployed,
        set: Declared,
        key: &str,
    ) -> Option<Id> {
        self.claimant(&definition.tenant, &claim_of(definition, set, key)?)
    }

    pub(super) fn claim_key(
        &mut self,
        definition: &Deployed,
        instance: Id,
        set: Declared,
        key: &str,
    ) {
        let Some(name) = claim_of(definition, set, key) else {
            return;
        };
        let key = claim_key(&definition.tenant, name);
        self.edit_or_default(&key, |claim: &mut KeyClaim| {
            *claim = KeyClaim {
                instance,
                scopes: claim.scopes + 1,
            };
        });
    }

    pub(crate) fn release_key(&mut self, definition: &Deployed, set: Declared, key: &str) {
        let Some(name) = claim_of(definition, set, key) else {
            return;
        };
        let key = claim_key(&definition.tenant, name.clone());
        match self.remove::<KeyClaim>(&key) {
            Some(claim) if claim.scopes > 1 => {
                let scopes = claim.scopes - 1;
                self.put(key, KeyClaim { scopes, ..*claim });
            }
            _ => {
                let declared = declaration(&definition.program, set);
                for message in declared.iter().flat_map(|set| &set.messages) {
                    let tenant = definition.tenant.clone();
                    let (message, name) = (message.clone(), name.clone());
                    self.later(move |transaction| {
                        transaction.start_held_back(&tenant, &message, &name)
                    });
                }
            }
        }
    }
}
