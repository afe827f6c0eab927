//! Every request, as made by those who may not.

use tabane_runtime::Result;

use super::prelude::*;
use Role::{Admin, Deployer, Operator, User, Worker};

type Ask = Box<dyn for<'a> Fn(&'a Client) -> LocalBoxFuture<'a, Result<Json>>>;

/// What a request gives a user who has nothing to do with its subject, and what it gives another tenant.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Reach {
    /// It names something of this tenant, which they do not find.
    Named,
    /// It is a list, in which they find nothing.
    Listed,
    /// It concerns nothing that exists, or only the caller's own tenant.
    Own,
}

struct Row {
    name: &'static str,
    /// Those with which it is not forbidden. An admin has them all.
    roles: &'static [Role],
    reach: Reach,
    ask: Ask,
}

macro_rules! rows {
    ($($roles:tt $reach:ident $way:ident $name:ident $fields:tt)*) => {
        vec![$(Row {
            name: stringify!($name),
            roles: &$roles,
            reach: Reach::$reach,
            ask: {
                let fields = json!($fields);
                Box::new(move |by| rows!(@$way by, $name, fields.clone()))
            },
        }),*]
    };
    (@run $by:ident, $type:ident, $fields:expr) => { $by.run(parse::<$type>($fields)) };
    (@get $by:ident, $type:ident, $fields:expr) => { $by.get(parse::<$type>($fields)) };
    (@list $by:ident, $type:ident, $fields:expr) => {
        Box::pin($by.list(parse::<$type>($fields), json!({})).map_ok(Json::from))
    };
    (@call $by:ident, $method:ident, $fields:expr) => { Box::pin($by.$method($fields).map_ok(Json::from)) };
}

/// A tenant with one of everything, and a request for each thing that can be done with it.
async fn table(w: &World) -> Vec<Row> {
    use futures_util::TryFutureExt;
    let deployment = deploy!(w, "p", [step!("flow", "all", { "branches": [
        task!("t", { "batch": { "key": "1", "max": 5 } }), job!("leased"), job!("failed"), job!("ready"),
        step!("wait", "w", { "timer": { "after": "P1D" } }), step!("receive", "r", { "message": "m" })
    ] })], { "starterGroups": ["staff"] });
    let (definition, deployment) = (&deployment["definitions"][0]["id"], &deployment["id"]);
    let (instance, task) = (start!(w.staff("kim"), "p"), w.task("t").await);
    let (job, incident) = (
        w.take("leased").await["job"]["id"].take(),
        w.break_job("failed").await,
    );
    let timer = list!(w, WaitQuery { "kind": "timer" })[0]["id"].take();
    let message = run!(w, SendMessage { "name": "m", "businessKey": "later" })["id"].take();
    let draft = run!(w, SaveDraft { "name": "d", "content": "" })["id"].take();
    run!(w, SaveUser { "id": "kim" });
    run!(w, Group { "id": "staff" });

    rows! {
        [Deployer] Own call deploy { "id": "new", "body": task!("t") }
        [Deployer] Named call delete_deployment { "deployment": deployment }
        [Deployer, Operator] Named get GetDeployment { "deployment": deployment }
        [Deployer, Operator] Named get GetResource { "deployment": deployment, "name": "p.tabane.json" }
        [Deployer, Operator] Named get GetSource { "definition": definition }
        [Deployer, Operator] Listed list DeploymentQuery { "name": null }
        [Deployer, Operator] Named run SuspendDefinition { "process": "p", "suspended": true }
        [Deployer, Operator, User] Named get GetDefinition { "process": "p" }
        [Deployer, Operator, User] Listed list DefinitionQuery { "process": "p" }
        [Deployer] Named run SaveDraft { "draft": draft, "revision": 1, "name": "d", "content": "" }
        [Deployer] Named run DeleteDraft { "draft": draft }
        [Deployer] Named get GetDraft { "draft": draft }
        [Deployer] Listed list DraftQuery {}

        [Operator] Named run StartInstance { "process": "p" }
        [Operator] Named call work_in_progress { "process": "p", "key": 1 }
        [Operator] Listed call count_work { "process": "p" }
        [Operator, User] Named get GetInstance { "instance": instance }
        [Operator, User] Named get GetActivities { "instance": instance }
        [Operator, User] Named get GetHistory { "instance": instance }
        [Operator, User] Listed list InstanceQuery { "startedBy": "kim" }
        [Operator] Named run TerminateInstance { "instance": instance }
        [Operator] Named run SuspendInstance { "instance": instance, "suspended": true }
        [Operator] Named run SetVariables { "instance": instance, "variables": { "x": 1 } }
        [Operator] Named run MoveInstance { "instance": instance, "to": "t" }
        [Operator] Named run SkipActivity { "activity": task }
        [Operator] Named run SkipActivity { "activity": job }
        [Operator] Named run RetryIncident { "incident": incident }
        [Operator] Named run FireTimer { "timer": timer }
        [Operator] Named run Migrate { "instances": [instance] }
        [Operator] Named get Migrate { "instances": [instance] }
        [Operator] Listed list IncidentQuery { "instance": instance }
        [Operator] Listed list WaitQuery { "instance": instance }
        [Operator] Own call purge { "endedBefore": w.after("P1D") }

        [Operator, User] Named get GetTask { "task": task }
        [Operator, User] Listed list TaskQuery { "candidateGroup": "staff" }
        [Operator, User] Named run ClaimTask { "task": task }
        [Operator, User] Named run ReleaseTask { "task": task }
        [Operator, User] Named run DelegateTask { "task": task, "to": "x" }
        [Operator, User] Named run ResolveTask { "task": task }
        [Operator, User] Named run CompleteTask { "task": task }
        [Operator, User] Named run CompleteTasks { "completions": [{ "task": task }] }
        [Operator, User] Named run UpdateTask { "task": task, "priority": 1 }
        [Operator, User] Named run CancelTask { "task": task }
        [Operator, User] Named run AddComment { "task": task, "text": "x" }
        [Operator, User] Named run CreateTask { "name": "x", "parent": task }
        [Operator, User] Named run TakeOut { "from": task, "member": instance }

        [Operator, Worker] Listed call acquire { "topic": "ready", "worker": "x" }
        [Operator, Worker] Named get GetJob { "job": job }
        [Operator, Worker] Listed list JobQuery { "instance": instance }
        [Operator, Worker] Named run CompleteJob { "job": job, "worker": "w" }
        [Operator] Named run CompleteJob { "job": job }
        [Operator, Worker] Named run FailJob { "job": job, "worker": "w", "message": "x" }
        [Operator, Worker] Named run ExtendLease { "job": job, "worker": "w" }
        [Operator, Worker] Named run ReleaseJob { "job": job, "worker": "w" }
        [Operator, Worker] Named run SendMessage { "name": "m", "instance": instance }
        [Operator, Worker] Named get GetMessage { "message": message }
        [Operator] Listed list MessageQuery {}
        [Operator, Worker] Own run SendSignal { "name": "s" }

        [Admin] Own run SaveUser { "id": "new" }
        [Admin] Own run Group { "id": "new" }
        [Admin] Named run SetMembership { "user": "kim", "group": "staff", "member": true }
        [Admin] Named run DeleteUser { "user": "kim" }
        [Admin] Named run DeleteGroup { "group": "staff" }
        [Operator] Named get GetUser { "user": "kim" }
        [Operator] Named get GetGroup { "group": "staff" }
        [Operator] Listed list UserQuery {}
        [Operator] Listed list GroupQuery {}
    }
}

impl Row {
    async fn assert_refused(&self, by: &Client, code: ErrorCode) {
        let outcome = by.refusal_of((self.ask)(by)).await.map(|error| error.code);
        assert_eq!(outcome, Ok(code), "{} by {:?}", self.name, by.caller);
    }

    async fn assert_out_of_reach(&self, by: &Client) {
        match self.reach {
            Reach::Named => self.assert_refused(by, ErrorCode::NotFound).await,
            Reach::Listed => assert_eq!((self.ask)(by).await, Ok(json!([])), "{}", self.name),
            Reach::Own => {}
        }
    }
}

pub async fn each_request_needs_its_role(w: &World) {
    for row in table(w).await {
        let others = [Deployer, Operator, Worker, User]
            .into_iter()
            .filter(|role| !row.roles.contains(role));
        for roles in [Vec::new(), others.collect()] {
            row.assert_refused(&w.with_roles("x", &roles), ErrorCode::Forbidden)
                .await;
        }
    }
}

pub async fn a_stranger_finds_nothing(w: &World) {
    let stranger = w.user("stranger", &["visitors"]);
    for row in table(w)
        .await
        .iter()
        .filter(|row| row.roles.contains(&User))
    {
        row.assert_out_of_reach(&stranger).await;
    }
}

pub async fn another_tenant_finds_nothing(w: &World) {
    let foreign_admin = w.elsewhere().with_roles("kim", &[Admin]);
    for row in table(w).await {
        row.assert_out_of_reach(&foreign_admin).await;
    }
}

/// Without this, the cases above could pass with requests that find nothing for anyone.
pub async fn each_role_suffices_for_what_it_is_listed_for(w: &World) {
    let rows = table(w).await;
    for row in rows
        .iter()
        .filter(|row| row.name.starts_with("Get") || row.name.ends_with("Query"))
    {
        for &role in row.roles {
            let mut by = w.with_roles("kim", &[role]);
            by.caller.groups = w.staff("kim").caller.groups;
            // A worker sees only the messages that they sent.
            by.caller.user.take_if(|_| role == Worker);
            let output = (row.ask)(&by).await;
            assert!(
                output.as_ref().is_ok_and(|it| *it != json!([])),
                "{} as {role:?}: {output:?}",
                row.name
            );
        }
    }
}

pub async fn administrators_cannot_lock_themselves_out(w: &World) {
    run!(w, SaveUser { "id": "kim", "roles": ["admin"] });
    let kim = w.with_roles("kim", &[Admin]);
    refuse!(kim, InvalidState, DeleteUser { "user": "kim" });
    refuse!(kim, InvalidState, SaveUser { "id": "kim", "roles": ["user"] });
    run!(kim, SaveUser { "id": "kim", "roles": ["admin"], "firstName": "Kim" });
    run!(w.with_roles("lee", &[Admin]), DeleteUser { "user": "kim" });
}
