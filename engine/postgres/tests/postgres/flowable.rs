//! The `ACT_` views.

use serde_json::json;
use tabane_runtime::instances::{StartInstance, TerminateInstance};
use tabane_runtime::people::{DeleteGroup, Group, SaveUser, SetMembership};
use tabane_runtime::repository::SaveDraft;
use tabane_runtime::tasks::ClaimTask;

use crate::support::*;

#[tokio::test]
async fn the_repository_and_people_are_shown() {
    let (app, sql) = App::with_reader().await;
    let definition = process("p", json!([task("a")]));
    app.deploy(&definition).await;
    let deployed = "SELECT p.ID_ LIKE 'p:1:%', KEY_, VERSION_, HAS_START_FORM_KEY_, DEPLOY_TIME_, convert_from(BYTES_, 'UTF8')
        FROM ACT_RE_PROCDEF p JOIN ACT_RE_DEPLOYMENT d ON d.ID_ = p.DEPLOYMENT_ID_
        JOIN ACT_GE_BYTEARRAY b ON (b.DEPLOYMENT_ID_, b.NAME_) = (d.ID_, p.RESOURCE_NAME_)";
    sql.expect(
        deployed,
        &[&format!("t|p|1|f|2030-01-01 00:00:00.9|{definition}")],
    )
    .await;
    app.run::<SaveDraft>(json!({ "name": "Leave", "content": "{ unfinished" }))
        .await;
    let drafts = "SELECT m.NAME_, MODEL_EDITOR_JSON_, convert_from(BYTES_, 'UTF8')
        FROM ACT_RE_MODEL m JOIN ACT_GE_BYTEARRAY b ON b.ID_ = EDITOR_SOURCE_VALUE_ID_";
    sql.expect(drafts, &["Leave|{ unfinished|{ unfinished"])
        .await;
    sql.expect(
        "SELECT NAME_, VALUE_::bigint > 0 FROM ACT_GE_PROPERTY ORDER BY 1",
        &["next.dbid|t", "schema.version|t"],
    )
    .await;

    app.run::<SaveUser>(json!({ "id": "kim", "firstName": "Kim", "email": "kim@example.com" }))
        .await;
    app.run::<Group>(json!({ "id": "staff", "name": "Staff", "type": "department" }))
        .await;
    app.run::<SetMembership>(json!({ "user": "kim", "group": "staff", "member": true }))
        .await;
    sql.expect(
        "SELECT ID_, REV_, FIRST_, LAST_, EMAIL_, PWD_, SALT_ FROM ACT_ID_USER",
        &["kim|2|Kim|-|kim@example.com|-|-"],
    )
    .await;
    sql.expect(
        "SELECT ID_, NAME_, TYPE_ FROM ACT_ID_GROUP",
        &["staff|Staff|department"],
    )
    .await;
    sql.expect(
        "SELECT USER_ID_, GROUP_ID_ FROM ACT_ID_MEMBERSHIP",
        &["kim|staff"],
    )
    .await;
    app.run::<DeleteGroup>(json!({ "group": "staff" })).await;
    app.run::<Group>(json!({ "id": "staff" })).await;
    sql.expect("SELECT * FROM ACT_ID_MEMBERSHIP", &[]).await;
}

#[tokio::test]
async fn running_work_moves_to_history() {
    let (app, sql) = App::with_reader().await;
    let mut first = task("first");
    first["formKey"] = json!("${'leave'}");
    app.deploy(&process(
        "child",
        json!([{ "id": "both", "kind": "flow", "branches": [first, task("second")] }]),
    ))
    .await;
    app.deploy(&process(
        "parent",
        json!([{ "id": "hand", "kind": "call", "process": "child" }]),
    ))
    .await;
    let parent = app
        .run::<StartInstance>(json!({ "process": "parent", "businessKey": "K" }))
        .await["id"]
        .clone();

    let tasks = "SELECT t.NAME_, TASK_DEF_KEY_, FORM_KEY_, PRIORITY_, e.ACT_ID_, e.IS_CONCURRENT_, caller.ACT_ID_, l.GROUP_ID_
        FROM ACT_RU_TASK t JOIN ACT_RU_EXECUTION e ON e.ID_ = t.EXECUTION_ID_
        JOIN ACT_RU_EXECUTION root ON root.ID_ = e.PARENT_ID_ AND root.ID_ = t.PROC_INST_ID_
        JOIN ACT_RU_EXECUTION caller ON caller.ID_ = root.SUPER_EXEC_ AND caller.ID_ = root.SUPER_EXEC_ID_
        JOIN ACT_RE_PROCDEF d ON d.ID_ = t.PROC_DEF_ID_ JOIN ACT_RU_IDENTITYLINK l ON l.TASK_ID_ = t.ID_ ORDER BY 1";
    sql.expect(
        tasks,
        &[
            "first|first|leave|50|first|t|hand|staff",
            "second|second|-|50|second|t|hand|staff",
        ],
    )
    .await;

    app.run::<ClaimTask>(json!({ "task": app.task("first").await, "user": "kim" }))
        .await;
    app.wait_seconds(2);
    app.complete("first").await;
    app.wait_seconds(1);
    app.run::<TerminateInstance>(json!({ "instance": parent, "reason": "withdrawn" }))
        .await;
    for view in ["EXECUTION", "TASK", "VARIABLE", "IDENTITYLINK"] {
        sql.expect(&format!("SELECT * FROM ACT_RU_{view}"), &[])
            .await;
    }
    let ended =
        "SELECT NAME_, ASSIGNEE_, DURATION_, DELETE_REASON_ FROM ACT_HI_TASKINST ORDER BY 1";
    sql.expect(ended, &["first|kim|2000|-", "second|-|3000|canceled"])
        .await;
    let activities = "SELECT ACT_ID_, ACT_TYPE_, ASSIGNEE_, DURATION_, TASK_ID_ IS NOT NULL FROM ACT_HI_ACTINST ORDER BY 1";
    sql.expect(
        activities,
        &[
            "first|userTask|kim|2000|t",
            "hand|callActivity|-|3000|f",
            "second|userTask|-|3000|t",
        ],
    )
    .await;
    let instance = "SELECT BUSINESS_KEY_, END_TIME_, DURATION_, DELETE_REASON_ FROM ACT_HI_PROCINST WHERE SUPER_PROCESS_INSTANCE_ID_ IS NULL";
    sql.expect(instance, &["K|2030-01-01 00:00:03.9|3000|withdrawn"])
        .await;
}

#[tokio::test]
async fn a_batch_is_one_task_that_names_its_members() {
    let (app, sql) = App::with_reader().await;
    let mut check = task("check");
    check["batch"] = json!({ "key": "item", "max": 5 });
    app.deploy(&process("p", json!([check]))).await;
    let mut ids = Vec::new();
    for _ in 0..2 {
        let start = json!({ "process": "p", "businessKey": "same", "variables": { "item": "甲" } });
        ids.push(
            app.run::<StartInstance>(start).await["id"]
                .as_str()
                .unwrap()
                .to_owned(),
        );
    }
    let row = format!("{}|{{{}}}", ids[0], ids.join(","));
    sql.expect(
        "SELECT PROC_INST_ID_, MEMBER_INST_IDS_ FROM ACT_RU_TASK",
        &[&row],
    )
    .await;
    app.run::<ClaimTask>(json!({ "task": app.task("check").await, "user": "kim" }))
        .await;
    app.complete("check").await;
    sql.expect(
        "SELECT PROC_INST_ID_, MEMBER_INST_IDS_ FROM ACT_HI_TASKINST",
        &[&row],
    )
    .await;
    sql.expect("SELECT count(END_TIME_) FROM ACT_HI_ACTINST", &["2"])
        .await;
}

#[tokio::test]
async fn variables_have_flowables_types_and_last_as_long_as_their_scope() {
    let (app, sql) = App::with_reader().await;
    app.deploy(&with_variables()).await;
    app.start("p", variables()).await;
    let own = "SELECT NAME_, TYPE_, LONG_, DOUBLE_, left(TEXT_, 16) FROM ACT_RU_VARIABLE WHERE EXECUTION_ID_ = PROC_INST_ID_ ORDER BY 1";
    sql.expect(
        own,
        &[
            "big|long|9007199254740993|-|9007199254740993",
            "day|date|1896321906007|-|-",
            "half|double|-|0.5|-",
            "long|string|-|-|xxxxxxxxxxxxxxxx",
            "longer|string|-|-|yyyyyyyyyyyyyyyy",
            "no|boolean|0|-|-",
            "nothing|null|-|-|-",
            "order|json|-|-|{\"date\":[1,\"\u{fffd}\"]}",
            "small|integer|7|-|7",
            "text|string|-|-|it's\u{fffd} \\u0000 甲",
            "yes|boolean|1|-|-",
        ],
    )
    .await;
    let inner =
        |view: &str| format!("SELECT TEXT_ FROM {view} WHERE EXECUTION_ID_ <> PROC_INST_ID_");
    sql.expect(&inner("ACT_RU_VARIABLE"), &["inside"]).await;
    app.complete("a").await;
    sql.expect(&inner("ACT_RU_VARIABLE"), &[]).await;
    app.complete("b").await;
    sql.expect(&inner("ACT_HI_VARINST"), &["inside"]).await;
    sql.expect(
        "SELECT count(*), sum(length(TEXT_)) > 18000 FROM ACT_HI_VARINST",
        &["12|t"],
    )
    .await;
}
