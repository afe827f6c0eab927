//! Lists and counts whose cost must not grow with what they pass over.

use super::prelude::*;

/// More than a plan sorts by itself.
const MANY: usize = 1_100;

pub async fn an_inbox_in_any_order_passes_over_the_tasks_of_others(w: &World) {
    let w = &w.watched().await;
    let urgent = json!({ "candidateGroups": ["others"], "priority": "90", "due": "PT1H" });
    deploy!(w, "theirs", [task!("t", urgent)]);
    deploy!(
        w,
        "mine",
        [task!("t", { "priority": "${number}", "due": "P1D" })]
    );
    join_all((0..MANY).map(async |_| start!(w, "theirs"))).await;
    join_all((0..MANY).map(async |number| start!(w, "mine", { "number": number % 80 }))).await;

    let kim = w.staff("kim");
    for (sort, descending) in [("due", false), ("priority", true)] {
        let paging = parse(json!({ "sort": sort, "descending": descending, "limit": 3 }));
        w.setting.take_cost();
        let page = w.engine.list(&kim.caller, TaskQuery::default(), paging);
        let tasks = json!(page.await.unwrap().items);
        assert!(w.setting.take_cost().reads < 50, "by {sort}");
        like!(tasks, [{ "process": "mine" }, { "process": "mine" }, { "process": "mine" }]);
        assert_eq!(tasks[0]["priority"] == 79, descending);
    }
}

pub async fn instances_in_trouble_are_found_without_reading_the_rest(w: &World) {
    let w = &w.watched().await;
    deploy!(w, "p", [task!("t")]);
    deploy!(w, "q", [job!("j")]);
    join_all((0..200).map(async |_| start!(w, "p"))).await;
    let (suspended, broken) = (start!(w, "p"), start!(w, "q"));
    run!(w, SuspendInstance { "instance": suspended, "suspended": true });
    w.break_job("j").await;

    w.setting.take_cost();
    like!(list!(w, InstanceQuery { "suspended": true }), [{ "id": suspended }]);
    like!(list!(w, InstanceQuery { "hasIncident": true }), [{ "id": broken }]);
    assert!(w.setting.take_cost().reads < 20);
    let untroubled = list!(w, InstanceQuery { "suspended": false, "hasIncident": false });
    assert_eq!(untroubled.len(), 200);
}

pub async fn a_search_can_go_a_stretch_at_a_time(w: &World) {
    deploy!(w, "p", [task!("t")]);
    for number in 0..30 {
        start!(w, "p", { "number": number });
    }
    let late = json!([{ "name": "number", "is": "atLeast", "value": 25 }]);
    let query = request!(InstanceQuery { "variables": late });
    let first = w
        .engine
        .list(&w.caller, query, parse(json!({ "examine": 7 })));
    let first = first.await.unwrap();
    assert!(first.items.is_empty() && first.next.is_some());

    let instances = list!(w, InstanceQuery { "variables": late });
    let tasks = list!(w, TaskQuery { "variables": late });
    assert_eq!((instances.len(), tasks.len()), (5, 5));
    for paging in [
        json!({ "examine": 7, "limit": 2 }),
        json!({ "examine": 1 }),
        json!({ "limit": 2 }),
    ] {
        assert_eq!(
            list!(w, InstanceQuery { "variables": late }, paging),
            instances
        );
        assert_eq!(list!(w, TaskQuery { "variables": late }, paging), tasks);
    }
}

pub async fn work_is_counted_by_activity(w: &World) {
    deploy!(
        w,
        "p",
        [step!("flow", "all", { "branches": [
        task!("batch", { "batch": { "key": "1", "max": 7 } }), job!("job"), task!("task"),
        step!("wait", "timer", { "timer": { "after": "P1D" } })
    ] })]
    );
    deploy!(w, "other", [task!("elsewhere")]);
    start!(w, "other");
    join_all((0..50).map(async |_| start!(w, "p"))).await;
    w.break_job("job").await;
    w.take("job").await;
    let task = &list!(w, TaskQuery { "activity": "task" })[0];
    run!(w, CompleteTask { "task": task["id"] });

    let counts = w.count_work(json!({ "process": "p" })).await.unwrap();
    like!(counts, [
        { "activity": "batch", "waiting": 50, "incidents": 0 },
        { "activity": "job", "waiting": 49, "incidents": 1 },
        { "activity": "task", "waiting": 49, "incidents": 0 },
        { "activity": "timer", "waiting": 50, "incidents": 0 }
    ]);
}
