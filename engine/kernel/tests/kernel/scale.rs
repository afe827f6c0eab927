//! What long and wide instances cost, counted in slots and parts.

use tabane_definitions::notation::program;
use tabane_expr::{Map, Value};
use tabane_kernel::{
    Context, Effect, Input, InstanceState, Journal, MAX_LIVE_ACTIVITIES, State, Wait, step,
};
use tabane_model::Program;

use crate::instance::Instance;
use crate::surroundings::Surroundings;

/// An instance that nothing watches.
#[derive(Default)]
struct Bare {
    state: State,
    host: Surroundings,
}

impl Bare {
    fn step(&mut self, program: &Program, input: Input, mut budget: u32) -> Vec<Effect> {
        let mut journal = Journal::default();
        let context = Context {
            now: Default::default(),
            budget: &mut budget,
            host: &mut self.host,
            journal: &mut journal,
        };
        step(program, &mut self.state, input, context).unwrap();
        journal.effects
    }
}

fn start() -> Input {
    Input::Start {
        variables: Map::default(),
    }
}

#[test]
fn a_million_iterations_take_the_room_of_one() {
    let program = program(
        "{variables:['n = 0'], body:{is:'while w n < 1000000', body:'assign a n = n + 1'}}",
    );
    let mut instance = Bare::default();
    instance.step(&program, start(), 1000);
    while instance.state.is_runnable() {
        assert!(instance.state.capacity() <= 3);
        instance.step(&program, Input::Continue, 1000);
    }
    assert_eq!(
        instance.state.small_variables(&program).next().unwrap().1,
        &Value::Int(1_000_000)
    );
    assert_eq!(instance.host.parts_written, 0);
}

#[test]
fn completing_one_of_many_branches_touches_few_parts() {
    let program = program(
        "{body:{is:'forEach f', from:'1', to:'10000', item:'i', parallel:true, body:'task t'}}",
    );
    let mut instance = Bare::default();
    let mut open = instance.step(&program, start(), u32::MAX);
    assert_eq!(open.len(), 10_000);
    fastrand::Rng::with_seed(1).shuffle(&mut open);
    while let Some(Effect::Open { handle, .. }) = open.pop() {
        (instance.host.asked, instance.host.parts_written) = Default::default();
        instance.step(
            &program,
            Input::Complete {
                handle,
                data: Value::Null,
            },
            100,
        );
        assert!(instance.host.asked.len() <= 4);
        assert!(instance.host.parts_written <= 4 || open.is_empty());
    }
    assert_eq!(instance.state.status(), InstanceState::Completed);
    assert!(instance.host.parts.is_empty());
}

#[test]
fn a_signal_does_not_visit_branches_that_cannot_hear_it() {
    let program = program(
        "{variables:['n = 0'], onEvent:[{id:'h', signal:'s', body:'assign count n = n + 1'}],
          body:{is:'forEach f', from:'1', to:'1000', parallel:true, body:{is:'sequence q', steps:['task t', 'signal tell s']}}}",
    );
    let mut instance = Bare::default();
    let Some(Effect::Open { handle, .. }) = instance.step(&program, start(), u32::MAX).pop() else {
        panic!("no task is open");
    };
    instance.host.asked.clear();
    let data = Value::Null;
    instance.step(&program, Input::Complete { handle, data }, 100);
    assert!(instance.host.asked.len() <= 4);
    let mut variables = instance.state.small_variables(&program);
    assert_eq!(variables.next().unwrap().1, &Value::Int(1));
}

#[test]
fn an_endless_loop_yields_and_can_be_ended() {
    let mut instance = Instance::new(program("{body:{is:'while w true', body:'empty e'}}"), false);
    instance.budget = 1000;
    instance.step(start()).unwrap();
    assert!(instance.state.is_runnable() && instance.state.activity_count() < 1000);
    instance.run(Input::Terminate { reason: None }).unwrap();
    assert_eq!(instance.state.status(), InstanceState::Terminated);
}

#[test]
fn growth_stops_at_the_limit_with_incidents() {
    let program = program(
        "{body:{is:'forEach f', from:'1', to:'2000', parallel:true, body:{is:'forEach g', from:'1', to:'2000', parallel:true, body:'wait w s'}}}",
    );
    let mut instance = Bare::default();
    let effects = instance.step(&program, start(), u32::MAX);
    assert_eq!(instance.state.capacity(), MAX_LIVE_ACTIVITIES);
    assert!(matches!(
        effects.last(),
        Some(Effect::Open {
            wait: Wait::Incident { .. },
            ..
        })
    ));
}
