use serde_json::json;

use crate::harness::*;

async fn numbered(count: usize) -> Api {
    let api = Api::with(task("a")).await;
    for number in 0..count {
        let values = variables(
            json!({ "n": number, "colour": if number % 2 == 0 { "Red" } else { "Blue" } }),
        );
        let start = json!({ "processDefinitionKey": "p", "businessKey": format!("{number:02}"), "variables": values });
        api.post("/runtime/process-instances", start, 201).await;
    }
    api
}

#[tokio::test]
async fn lists_are_paged_and_sorted() {
    let api = numbered(12).await;
    let first = api.get("/runtime/process-instances").await;
    assert_has(
        &first,
        json!({ "total": 12, "start": 0, "size": 10, "sort": "id", "order": "asc" }),
    );
    for sort in ["id", "businessKey"] {
        let last = api
            .get(&format!(
                "/runtime/process-instances?start=10&size=5&order=desc&sort={sort}"
            ))
            .await;
        assert_has(
            &last,
            json!({ "total": 12, "start": 10, "size": 2, "sort": sort, "order": "desc" }),
        );
        assert_eq!(column(&last["data"], "businessKey"), json!(["01", "00"]));
    }
    assert_has(
        &api.get("/runtime/tasks?size=0").await,
        json!({ "total": 12, "data": [] }),
    );
    assert_has(
        &api.get("/runtime/tasks?processInstanceId=unknown").await,
        json!({ "total": 0 }),
    );
    let one = id(&first["data"][3]);
    assert_eq!(
        api.only(&format!("/runtime/process-instances?id={one}"))
            .await,
        one
    );
}

#[tokio::test]
async fn what_a_list_cannot_do_is_refused() {
    let api = Api::start().await;
    for (query, cause) in [
        ("callbackId=1", "unsupported field `callbackId`"),
        ("sort=colour", "`sort` must be one of"),
        ("order=up", "order"),
        ("size=-1", "size"),
        ("startedAfter=yesterday", "startedAfter"),
        ("businessKey=a&businessKey=b", "duplicate"),
        ("after=nonsense", "`after`"),
        ("after=&sort=businessKey", "`after`"),
        ("after=&start=1", "`start`"),
    ] {
        assert_names(
            &api.look(&format!("/runtime/process-instances?{query}"), 400)
                .await,
            cause,
        );
    }
    api.look("/runtime/tasks?tenantId=other", 403).await;
    assert_names(
        &api.post("/query/tasks", json!({ "scopeId": "a" }), 400)
            .await,
        "scopeId",
    );
    assert_names(
        &api.post("/query/tasks?assignee=kim", json!({}), 400).await,
        "assignee",
    );
    api.post("/query/tasks", json!({ "scopeId": null }), 200)
        .await;
}

#[tokio::test]
async fn a_cursor_visits_every_row_once() {
    let api = numbered(7).await;
    for list in [
        "/runtime/process-instances?businessKeyLike=0_",
        "/runtime/tasks?order=desc",
        "/runtime/executions?order=asc",
        "/history/historic-variable-instances?sort=processInstanceId&order=desc",
    ] {
        let all = api.column(&format!("{list}&size=100"), "id").await;
        assert!(all.as_array().unwrap().len() >= 7);
        for size in [1, 3] {
            let (mut seen, mut after) = (Vec::new(), Some(String::new()));
            while let Some(cursor) = after {
                let page = api.get(&format!("{list}&size={size}&after={cursor}")).await;
                assert!(page.get("total").is_none() && page["size"].as_u64() <= Some(size));
                seen.extend(page["data"].as_array().unwrap().iter().map(id));
                after = page["next"].as_str().map(str::to_owned);
            }
            assert_eq!(json!(seen), all, "{list}");
        }
    }
}

#[tokio::test]
async fn a_long_list_is_counted_in_part_and_not_sorted() {
    let body = json!({ "id": "each", "kind": "forEach", "from": "1", "to": "11001", "parallel": true, "body": task("a") });
    let api = Api::with(body).await;
    api.run(json!({})).await;
    assert_has(
        &api.get("/runtime/tasks").await,
        json!({ "total": 11_001, "size": 10 }),
    );
    for (filter, total, is_partial) in [
        ("candidateGroups=clerks,others", 11_001, None),
        (
            "processDefinitionKey=p&createdAfter=2020-01-01T00:00:00Z",
            11_001,
            None,
        ),
        ("processDefinitionKey=p&candidateGroup=others", 0, None),
        ("processDefinitionKeyLike=p%25", 10_000, Some(true)),
    ] {
        let list = api.get(&format!("/runtime/tasks?{filter}")).await;
        assert_eq!(
            (&list["total"], list["totalIsPartial"].as_bool()),
            (&json!(total), is_partial),
            "{filter}"
        );
    }
    assert_has(
        &api.get("/runtime/tasks?start=11000").await,
        json!({ "total": 11_001, "size": 1 }),
    );
    assert_names(
        &api.look("/runtime/tasks?sort=name", 400).await,
        "at most 10000 rows",
    );
}

#[tokio::test]
async fn queries_test_variables() {
    let api = numbered(4).await;
    for (name, operation, value, expected) in [
        ("n", "equals", json!(2), json!(["02"])),
        ("n", "notEquals", json!(2), json!(["00", "01", "03"])),
        ("n", "lessThan", json!(1), json!(["00"])),
        ("n", "lessThanOrEquals", json!(1), json!(["00", "01"])),
        ("n", "greaterThan", json!(2), json!(["03"])),
        ("n", "greaterThanOrEquals", json!(2), json!(["02", "03"])),
        (
            "colour",
            "equalsIgnoreCase",
            json!("RED"),
            json!(["00", "02"]),
        ),
        (
            "colour",
            "notEqualsIgnoreCase",
            json!("RED"),
            json!(["01", "03"]),
        ),
        ("colour", "like", json!("B%"), json!(["01", "03"])),
        (
            "colour",
            "likeIgnoreCase",
            json!("r_d"),
            json!(["00", "02"]),
        ),
        ("size", "exists", json!(null), json!([])),
        ("n", "notExists", json!(null), json!([])),
    ] {
        let tests = json!([{ "name": name, "operation": operation, "value": value }]);
        let found = api
            .post(
                "/query/process-instances",
                json!({ "variables": tests }),
                200,
            )
            .await;
        assert_eq!(
            column(&found["data"], "businessKey"),
            expected,
            "{operation}"
        );
    }
    let query = |operation| json!({ "processInstanceVariables": [{ "name": "colour", "operation": operation, "value": "Red" }], "order": "desc" });
    let found = api.post("/query/tasks?size=1", query("equals"), 200).await;
    assert_eq!(
        (&found["total"], column(&found["data"], "businessKey")),
        (&json!(2), json!(["02"]))
    );
    api.post("/query/tasks", query("like"), 400).await;
}
