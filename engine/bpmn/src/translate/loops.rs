//! Standard loops and multi-instance activities.

use tabane_model::definition::{
    Activity, Assignment, Collect, Counters, ForEach, Handlers, Kind, LoopTest, Scope, Variable,
    While,
};
use tabane_xml::Element;

use super::build::{assign, hidden, read, scope, switch, temporary, variable, write};
use super::data::object;
use super::expressions::has_parts;
use super::{Translator, element_id};
use crate::Bpmn;
use crate::file::{filled, is_true};

/// The names of the counts of completed, active and all instances.
pub const FLOWABLE_COUNTS: [&str; 3] = [
    "nrOfCompletedInstances",
    "nrOfActiveInstances",
    "nrOfInstances",
];
pub const STANDARD_COUNTS: [&str; 3] = [
    "numberOfCompletedInstances",
    "numberOfActiveInstances",
    "numberOfInstances",
];
const COLLECTED: &str = "$collectedFromInstances";

/// The id of the scope around all instances of an activity.
pub fn instances_scope(activity: Element) -> String {
    element_id(activity) + "/instances"
}

/// A list that is built from one value of each instance.
struct Gathering<'a> {
    target: &'a str,
    value: String,
    /// The list is there from the start, with an item for each instance that has begun.
    is_live: bool,
}

impl<'a> Translator<'a, '_> {
    pub(super) fn repeated(&mut self, element: Element<'a>, once: Activity) -> Activity {
        if let Some(settings) = element.child("multiInstanceLoopCharacteristics") {
            self.multi_instance(element, settings, once)
        } else if let Some(settings) = element.child("standardLoopCharacteristics") {
            self.standard_loop(element, settings, once)
        } else {
            once
        }
    }

    fn standard_loop(
        &mut self,
        element: Element<'a>,
        settings: Element<'a>,
        once: Activity,
    ) -> Activity {
        let condition = self.without_prelude(settings, |this| {
            this.formula(settings.child("loopCondition")?)
        });
        let limit = settings
            .value("loopMaximum")
            .map(|text| match text.parse::<u32>() {
                Ok(limit) => format!("loopCounter < {limit}"),
                Err(_) => {
                    self.report.error(
                        settings,
                        "out-of-range",
                        "`loopMaximum` must be 0 or more".to_owned(),
                        "",
                    );
                    String::new()
                }
            });
        let tests: Vec<_> = limit
            .into_iter()
            .chain(condition.map(|it| format!("({it})")))
            .collect();
        if tests.is_empty() {
            self.disregard(
                settings,
                "a loop with neither a condition nor a maximum",
                "The activity runs once.",
            );
            return once;
        }
        let count = self.helper(
            element,
            "count",
            assign(vec![write("loopCounter", "loopCounter + 1")]),
        );
        let repeat = While {
            condition: tests.join(" && "),
            test: if settings.flag("testBefore") == Some(true) {
                LoopTest::Before
            } else {
                LoopTest::After
            },
            body: self.in_order(element, vec![once, count]).into(),
        };
        let repeat = self.helper(element, "loop", Kind::While(repeat));
        self.with_variables(
            element,
            vec![variable("loopCounter", Some("0".to_owned()))],
            repeat,
        )
    }

    fn multi_instance(
        &mut self,
        element: Element<'a>,
        settings: Element<'a>,
        once: Activity,
    ) -> Activity {
        let written = &element.document().text()[element.span()];
        let counts = if STANDARD_COUNTS.iter().any(|it| written.contains(it)) {
            STANDARD_COUNTS
        } else {
            FLOWABLE_COUNTS
        };
        let [completed, active, total] = counts.map(str::to_owned);
        // In Flowable, listeners run for the whole as well as for each instance.
        let [mut steps, ending] = ["start", "end"].map(|event| match self.is_flowable() {
            true => self.execution_listeners(element, &[event]),
            false => Vec::new(),
        });
        let (prelude, mut each) = self.with_prelude(|this| this.items(settings));
        steps.extend(prelude);
        each.parallel = settings.flag("isSequential") != Some(true);
        each.index = Some(
            self.setting(settings, "elementIndexVariable")
                .unwrap_or("loopCounter")
                .to_owned(),
        );
        each.counters = Some(Counters {
            completed,
            active,
            total,
        });

        let outer_temporaries = std::mem::take(&mut self.temporaries);
        let mut body = vec![once];
        body.extend(self.behaviour(element, settings, counts[0]));
        let (prelude, gatherings) = self.with_prelude(|this| {
            each.complete_when = settings
                .child("completionCondition")
                .and_then(|it| this.formula(it));
            this.gatherings(settings)
        });
        body.extend(prelude);
        let locals = std::mem::replace(&mut self.temporaries, outer_temporaries);
        let index = each.index.clone().unwrap_or_default();
        for Gathering { target, value, .. } in gatherings.iter().filter(|it| it.is_live) {
            steps.push(self.helper(element, "overview", assign(vec![write(target, "[]")])));
            let show = assign(vec![Assignment {
                to: format!("{target}[{index}]"),
                value: value.clone(),
            }]);
            body.insert(0, self.helper(element, "overview", show.clone()));
            body.push(self.helper(element, "overview", show));
        }
        let instance = Scope {
            open: true,
            captures: !gatherings.is_empty()
                || self.is_set(element, "useLocalScopeForOutParameters"),
            ..scope(locals, self.in_order(element, body))
        };
        each.body = self.helper(element, "instance", Kind::Scope(instance));

        let mut variables: Vec<Variable> = counts
            .iter()
            .rev()
            .map(|name| variable(name, None))
            .collect();
        let values: Vec<_> = gatherings.iter().map(|it| it.value.as_str()).collect();
        each.collect = (!values.is_empty()).then(|| Collect {
            value: format!("[{}]", values.join(", ")),
            to: COLLECTED.to_owned(),
        });
        steps.push(self.helper(element, "each", Kind::ForEach(each.into())));
        if !gatherings.is_empty() {
            variables.push(temporary(COLLECTED));
            let lists = gatherings.iter().enumerate();
            let writes = lists.map(|(at, it)| {
                write(
                    it.target,
                    format!("map({COLLECTED}, values -> values[{at}])"),
                )
            });
            steps.push(self.helper(element, "gather", assign(writes.collect())));
        }
        if !ending.is_empty() {
            let ending = self.in_order(element, ending);
            let ending = switch(format!("{} > 0", counts[2]), ending, None);
            steps.push(self.helper(element, "ending", ending));
        }
        let body = self.in_order(element, steps);
        // An overview of instances that were canceled is not their result.
        let overviews = gatherings.iter().filter(|it| it.is_live);
        let resets: Vec<_> = overviews.map(|it| write(it.target, "null")).collect();
        let on_terminate =
            (!resets.is_empty()).then(|| self.helper(element, "withdraw", assign(resets)).into());
        Activity {
            origin: Some("instances".to_owned()),
            handlers: Handlers {
                on_terminate,
                ..Handlers::default()
            },
            ..hidden(
                instances_scope(element),
                Kind::Scope(scope(variables, body)),
            )
        }
    }

    /// A `forEach` with nothing but what it repeats over.
    fn items(&mut self, settings: Element<'a>) -> ForEach {
        let reference = settings
            .child("loopDataInputRef")
            .and_then(|it| filled(it.text()));
        let list = match (self.setting(settings, "collection"), reference) {
            (Some(text), _) | (_, Some(text)) if has_parts(text) => {
                Some(self.expression(settings, text))
            }
            (Some(name), _) => Some(self.bare_expression(settings, name)),
            (_, Some(reference)) => Some(read(self.variable_name(reference))),
            _ => None,
        };
        let named = settings
            .child("inputDataItem")
            .and_then(|it| it.value("name").or(it.value("id")));
        let item = self
            .setting(settings, "elementVariable")
            .or(named)
            .map(str::to_owned);
        let count = settings
            .child("loopCardinality")
            .and_then(|it| self.formula(it));
        match (list, count) {
            (Some(list), None) => ForEach {
                list: Some(list),
                item,
                ..ForEach::default()
            },
            (Some(list), Some(count)) => {
                let list =
                    format!("map(range(0, {count}), positionInList -> ({list})[positionInList])");
                ForEach {
                    list: Some(list),
                    item,
                    ..ForEach::default()
                }
            }
            (None, count) => {
                if count.is_none() {
                    self.lacks(settings, "collection or loopCardinality");
                }
                ForEach {
                    from: Some("1".to_owned()),
                    to: count,
                    ..ForEach::default()
                }
            }
        }
    }

    fn gatherings(&mut self, settings: Element<'a>) -> Vec<Gathering<'a>> {
        let mut gatherings = Vec::new();
        let item = settings
            .child("outputDataItem")
            .and_then(|it| it.value("name").or(it.value("id")));
        if let (Some(list), Some(item)) = (settings.child("loopDataOutputRef"), item) {
            gatherings.push(Gathering {
                target: self.variable_name(list.text()),
                value: read(item),
                is_live: false,
            });
        }
        for aggregation in self.extensions(settings, "variableAggregation") {
            gatherings.extend(self.aggregation(aggregation));
        }
        gatherings
    }

    fn aggregation(&mut self, aggregation: Element<'a>) -> Option<Gathering<'a>> {
        let is_custom = ["class", "delegateExpression", "targetExpression"]
            .iter()
            .any(|it| aggregation.value(it).is_some());
        let parts: Vec<_> = aggregation
            .children()
            .filter(|it| it.name() == "variable")
            .collect();
        let Some(target) = aggregation
            .value("target")
            .filter(|_| !is_custom && !parts.is_empty())
        else {
            self.refuse(
                aggregation,
                "this form of `variableAggregation`",
                "Give it a `target`, and list its variables.",
            );
            return None;
        };
        if aggregation
            .value("storeAsTransientVariable")
            .is_some_and(is_true)
        {
            self.make_transient(target);
        }
        let fields: Vec<_> = parts
            .into_iter()
            .map(|part| self.mapping(part))
            .collect::<Option<_>>()?;
        let is_live = aggregation.flag("createOverviewVariable") == Some(true);
        Some(Gathering {
            target,
            value: object(&fields),
            is_live,
        })
    }

    /// The events that are thrown as instances complete.
    fn behaviour(
        &mut self,
        element: Element<'a>,
        settings: Element<'a>,
        completed: &str,
    ) -> Vec<Activity> {
        let thrown = |attribute| Vec::from_iter(self.file.follow(settings, attribute));
        let mut cases = match settings.value("behavior") {
            Some("None") => vec![("true".to_owned(), thrown("noneBehaviorEventRef"))],
            Some("One") => vec![(format!("{completed} == 0"), thrown("oneBehaviorEventRef"))],
            _ => Vec::new(),
        };
        for rule in settings
            .all("complexBehaviorDefinition")
            .filter(|_| settings.value("behavior") == Some("Complex"))
        {
            let when = self.without_prelude(rule, |this| this.formula(rule.child("condition")?));
            let definitions = rule
                .child("event")
                .map(|it| self.file.event_definitions(it));
            cases.push((
                when.unwrap_or_else(|| "true".to_owned()),
                definitions.unwrap_or_default(),
            ));
        }
        let mut steps = Vec::new();
        for (when, definitions) in cases {
            let throws = definitions
                .into_iter()
                .map(|it| self.thrown_part(element, it))
                .collect();
            let throws = self.in_order(element, throws);
            steps.push(self.helper(element, "behavior", switch(when, throws, None)));
        }
        steps
    }
}
