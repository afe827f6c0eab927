//! Expressions and values.

use tabane_expr::{Cycle, Expression, Value};
use tabane_inputs::START;

use crate::*;

pub fn evaluate(source: &str) -> Outcome {
    let expression = Expression::parse(source).map_err(|it| it.to_string())?;
    let inputs = vec![Some(Value::Int(1)); expression.names().len()];
    outcome(expression.evaluate(&inputs, START))
}

capped! {
    fn length_of_a_source() {
        holds(MIB, "longer than 1 MiB", |size| evaluate(&padded("x", size)));
        holds(1_024, "longer than 1024 bytes", |size| outcome(Cycle::parse(&format!("R/PT{:0>1$}S", 1, size - 5))));
    }

    fn nesting() {
        holds(64, "64 levels", |depth| evaluate(&nest("(", "x", ")", depth)));
        holds(128, "128", |operations| evaluate(&nest("x + ", "x", "", operations)));
    }

    #[ignore = "slow"]
    fn steps_of_an_evaluation() {
        let pairs = |count| evaluate(&format!("[range(0, {count})].any(r -> r.any(a -> r.any(b -> false)))"));
        assert_eq!(pairs(1_000), Ok(()));
        refused("more than 5000000 steps", pairs(100_000));
    }

    fn steps_of_an_activity() {
        let copies = |count| {
            let set = vec![json!({ "to": "x", "value": "length(y += y)" }); count];
            let rig = with(json!({ "id": "a", "kind": "assign", "set": set }));
            outcome(start(&rig, json!({ "y": " ".repeat(4 * MIB) })))
        };
        assert_eq!(copies(10), Ok(()));
        refused("more than 100000000 steps", copies(5_000));
    }

    fn size_of_a_value() {
        let rig = with(empty());
        holds(16 * MIB, "larger than 16 MiB", |size| outcome(start(&rig, json!({ "x": " ".repeat(size - 8) }))));
    }

    fn nesting_of_a_value() {
        holds(64, "more than 64 levels", |depth| outcome(serde_json::from_str::<Value>(&nest("[", "", "]", depth))));
    }
}
