//! Random changes to a definition. Those that would make it invalid are left out.

use serde_json::json;
use tabane_model::Definition;
use tabane_model::definition::{Activity, Handlers, Kind, Link};

use crate::generate::Generator;

/// The ids of an activity and all inside it, less those that make sure that loops end.
fn ids(activity: &Activity) -> Vec<String> {
    let own = activity
        .id
        .starts_with(['a', 'm'])
        .then(|| activity.id.clone());
    own.into_iter()
        .chain(activity.children().flat_map(ids))
        .collect()
}

fn find<'a>(activity: &'a mut Activity, id: &str) -> Option<&'a mut Activity> {
    if activity.id == id {
        return Some(activity);
    }
    activity.children_mut().find_map(|child| find(child, id))
}

fn all(activity: &Activity, wanted: fn(&Kind) -> bool) -> Vec<String> {
    let own = wanted(&activity.kind).then(|| activity.id.clone());
    own.into_iter()
        .chain(activity.children().flat_map(|child| all(child, wanted)))
        .collect()
}

impl Generator {
    fn change(
        &mut self,
        definition: &mut Definition,
        candidates: Vec<String>,
        change: impl FnOnce(&mut Self, &mut Activity),
    ) {
        let Some(id) = self.rng.choice(candidates) else {
            return;
        };
        let mut changed = definition.clone();
        change(self, find(&mut changed.scope.body, &id).unwrap());
        if tabane_model::compile(&changed).program.is_some() {
            *definition = changed;
        }
    }

    /// Adds a link, isolates a scope, or gives a `compensate` a target.
    pub fn connect(&mut self, definition: &mut Definition) {
        let body = &definition.scope.body;
        let candidates = all(body, |kind| {
            matches!(kind, Kind::Flow(_) | Kind::Scope(_) | Kind::Compensate(_))
        });
        let target = self
            .rng
            .choice(all(body, |kind| matches!(kind, Kind::Scope(_))));
        self.change(definition, candidates, |random, activity| {
            let ends = ids(activity);
            match &mut activity.kind {
                Kind::Flow(flow) => {
                    let [from, to] = [(); 2].map(|()| random.rng.choice(&ends).unwrap().clone());
                    flow.links.push(Link {
                        id: random.id(),
                        name: None,
                        from,
                        to,
                        when: Some(random.condition().into()),
                    });
                }
                Kind::Scope(scope) => scope.isolated = true,
                Kind::Compensate(compensate) => compensate.target = target,
                _ => {}
            }
        });
    }

    /// An edit such as people make between versions.
    pub fn edit(&mut self, definition: &mut Definition) {
        if self.one_in(4) {
            return self.connect(definition);
        }
        let candidates = ids(&definition.scope.body);
        self.change(definition, candidates, |random, activity| {
            match random.rng.u32(..7) {
                0 | 1 => random.wrap(activity),
                2 => {
                    *activity = random
                        .rng
                        .choice(activity.children())
                        .unwrap_or(activity)
                        .clone()
                }
                3 => activity.handlers = Handlers::default(),
                4 => {
                    let mut guarded = json!({ "is": "empty guarded" });
                    random.add_handlers(&mut guarded, 0, true);
                    activity.handlers = Self::typed(guarded).handlers;
                }
                _ => random.edit_parts(activity),
            }
        });
    }

    fn wrap(&mut self, activity: &mut Activity) {
        let (id, inner, other) = (self.id(), "empty inner", self.activity(0));
        let mut wrapper = Self::typed(match self.rng.u32(..5) {
            0 => json!({ "is": format!("sequence {id}"), "steps": [inner, other] }),
            1 => json!({ "is": format!("flow {id}"), "branches": [inner, other] }),
            2 => {
                json!({ "is": format!("switch {id}"), "cases": [{ "when": self.condition(), "body": inner }] })
            }
            3 => json!({ "is": format!("while {id} false"), "test": "after", "body": inner }),
            _ => {
                json!({ "is": format!("scope {id}"), "variables": [self.choose(&["own", "extra = n"])], "isolated": self.one_in(3), "body": inner })
            }
        });
        std::mem::swap(find(&mut wrapper, "inner").unwrap(), activity);
        *activity = wrapper;
    }

    fn edit_parts(&mut self, activity: &mut Activity) {
        let new = Self::typed(self.activity(1));
        let list = match &mut activity.kind {
            Kind::Sequence(sequence) => &mut sequence.steps,
            Kind::Flow(flow) if self.one_in(3) => return flow.links.clear(),
            Kind::Flow(flow) => &mut flow.branches,
            Kind::Scope(scope) if self.rng.bool() => return scope.variables.clear(),
            Kind::Scope(scope) => return scope.isolated ^= true,
            Kind::ForEach(for_each) => return for_each.parallel ^= true,
            Kind::Pick(pick) => return drop(pick.branches.pop()),
            Kind::Graph(graph) => {
                return graph.edges.retain(|edge| edge.default || !self.one_in(8));
            }
            _ => {
                return *activity = Activity {
                    id: activity.id.clone(),
                    ..new
                };
            }
        };
        match self.rng.u32(..3) {
            0 if !list.is_empty() => drop(list.remove(self.rng.usize(..list.len()))),
            1 => self.rng.shuffle(list),
            _ => list.insert(self.rng.usize(..=list.len()), new),
        }
    }
}
