//! One instance or tenant that never rests delays the others, and does not stop them.

use futures_util::FutureExt;

use super::instances::endless;
use super::prelude::*;

pub async fn a_loop_over_large_values_yields_after_a_few_rounds(w: &World) {
    let set = json!([{ "to": "n", "value": "n + 1" }, { "to": "last", "value": "length(padStart('', 8000000))" }]);
    deploy!(
        w,
        "p",
        [
            step!("while", "loop", { "condition": "n < 1000", "body": step!("assign", "a", { "set": set }) })
        ]
    );
    let id = start!(w, "p", { "n": 0 });
    let rounds = w.instance(&id).await["variables"]["n"].as_u64().unwrap();
    assert!((1..=30).contains(&rounds), "{rounds}");
    run!(w, TerminateInstance { "instance": id });
}

pub async fn a_timer_does_not_wait_for_each_endless_loop_to_use_a_tick(w: &World) {
    deploy!(w, "loop", [endless()]);
    deploy!(
        w.elsewhere(),
        "timed",
        [step!("wait", "pause", { "timer": { "after": "PT1S" } })]
    );
    let slow = w.with_budget(200).await;
    for _ in 0..20 {
        start!(slow, "loop", { "n": 1 });
    }
    let id = start!(w.elsewhere(), "timed");
    w.sleep("PT2S");
    slow.engine.tick().await.unwrap();
    assert_eq!(w.elsewhere().state(&id).await, "Completed");
}

pub async fn a_command_does_not_wait_for_all_of_another_tenants_loops(w: &World) {
    deploy!(w, "loop", [endless()]);
    deploy!(w.elsewhere(), "quick", []);
    let options = Options {
        budget: 200,
        ..Options::default()
    };
    let setup = Setup {
        options,
        watched: true,
        ..Setup::default()
    };
    let (noisy, started) = (w.open(setup).await, std::cell::Cell::new(0));
    let loops = join_all((0..40).map(|_| async {
        start!(noisy, "loop", { "n": 1 });
        started.set(started.get() + 1);
    }));
    let quiet = async {
        start!(noisy.elsewhere(), "quick");
        started.get()
    };
    let mut loops = Box::pin(loops);
    // A store that never keeps a caller waiting has no queue to be fair about.
    if loops.as_mut().now_or_never().is_none() {
        let ahead = join(quiet, loops).await.0;
        assert!(ahead < 20, "{ahead}");
    }
}

pub async fn a_tenants_slow_calls_leave_room_for_anothers(w: &World) {
    let options = Options {
        concurrent_jobs: 32,
        ..Options::default()
    };
    let setup = Setup {
        topics: &["j"],
        options,
        ..Setup::default()
    };
    let host = w.open(setup).await;
    let many =
        step!("forEach", "each", { "from": "1", "to": "50", "parallel": true, "body": job!("j") });
    for (tenant, assigned) in [(host.clone(), 32), (host.elsewhere(), 2)] {
        deploy!(tenant, "p", [many]);
        start!(tenant, "p");
        assert_eq!(host.host.notices("jobAssigned").len(), assigned);
    }
}
