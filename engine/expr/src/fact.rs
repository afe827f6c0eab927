//! Names that are not variables: what an expression may know of the place where it runs.

/// A property of Flowable's `execution`, or `authenticatedUserId`. Whoever evaluates gives its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fact {
    /// An object of all variables in scope.
    Variables,
    ActivityInstance,
    ActivityId,
    ActivityName,
    Instance,
    /// The instance that no other one called.
    RootInstance,
    BusinessKey,
    Definition,
    Process,
    Version,
    Tenant,
    /// Whoever gave the command that is running.
    User,
    /// Where others reach the server, if there is one.
    ServerUrl,
}

const NAMES: [(&str, Fact); 18] = [
    ("execution.variables", Fact::Variables),
    ("execution.id", Fact::ActivityInstance),
    ("execution.currentActivityId", Fact::ActivityId),
    ("execution.activityId", Fact::ActivityId),
    ("execution.currentActivityName", Fact::ActivityName),
    ("execution.processInstanceId", Fact::Instance),
    ("execution.rootProcessInstanceId", Fact::RootInstance),
    ("execution.processInstanceBusinessKey", Fact::BusinessKey),
    ("execution.processBusinessKey", Fact::BusinessKey),
    ("execution.businessKey", Fact::BusinessKey),
    ("execution.processDefinitionId", Fact::Definition),
    ("execution.processDefinitionKey", Fact::Process),
    ("execution.definitionKey", Fact::Process),
    ("execution.processDefinitionVersion", Fact::Version),
    ("execution.tenantId", Fact::Tenant),
    ("execution.serverUrl", Fact::ServerUrl),
    ("currentTenantId", Fact::Tenant),
    ("authenticatedUserId", Fact::User),
];

impl Fact {
    /// The fact that one of an expression's names stands for.
    pub fn named(name: &str) -> Option<Self> {
        let found = NAMES.iter().find(|(known, _)| *known == name);
        found.map(|(_, fact)| *fact)
    }
}
