//! Scenarios: their files, their replay, their recording, and the timeline of a run.

mod files;
mod recording;
mod replay;
mod retelling;
mod timeline;

use futures_executor::block_on;
use serde_json::{Value as Json, json};
use tabane_expr::UtcOnly;
use tabane_sim::scenario::{Divergence, Player, Scenario};

const EXPENSE: &str = include_str!("../../../../examples/expense.tabane.json");

fn expense() -> Json {
    serde_json::from_str(EXPENSE).unwrap()
}

/// A process `p` that does these in order, and takes any variable.
fn process(steps: Json) -> Json {
    json!({ "id": "p", "open": true, "body": { "id": "main", "kind": "sequence", "steps": steps } })
}

fn task(id: &str) -> Json {
    json!({ "id": id, "kind": "task", "candidateGroups": ["staff"] })
}

fn play(scenario: &Scenario, definitions: &[Json]) -> (Player, Vec<Divergence>) {
    let texts: Vec<String> = definitions.iter().map(Json::to_string).collect();
    let contents: Vec<&[u8]> = texts.iter().map(String::as_bytes).collect();
    let mut player = block_on(Player::new(scenario, &contents, &UtcOnly)).unwrap();
    let divergences = block_on(player.play(&scenario.steps)).unwrap();
    (player, divergences)
}

fn run(definitions: &[Json], steps: Json) -> (Player, Vec<Divergence>) {
    let file = json!({ "definitions": ["p"], "steps": steps }).to_string();
    play(&Scenario::read(file.as_bytes()).unwrap(), definitions)
}

#[track_caller]
fn pass(definitions: &[Json], steps: Json) -> Player {
    let (player, divergences) = run(definitions, steps);
    assert_eq!(divergences, []);
    player
}
