//! The limits on requests.

use serde_json::json;

use crate::harness::*;

#[tokio::test]
async fn what_is_past_a_limit_is_refused_by_name() {
    let api = Api::start().await;
    let retry = |count| json!({ "incidents": vec!["1-1"; count] });
    api.post("/runtime/incidents/retry", retry(10_000), 404)
        .await;
    assert_names(
        &api.post("/runtime/incidents/retry", retry(10_001), 400)
            .await,
        "10000",
    );

    let poll = json!({ "topic": "a", "worker": "w" });
    assert_names(
        &api.post("/engine/acquireJobs?wait=PT61S", poll, 400).await,
        "PT1M",
    );

    for count in 1..=101 {
        let status = if count <= 100 { 201 } else { 400 };
        api.post(
            "/identity/users/admin/tokens",
            json!({ "name": "a" }),
            status,
        )
        .await;
    }
}
