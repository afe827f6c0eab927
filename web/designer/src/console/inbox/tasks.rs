//! The list of tasks, beside the one that is open.

use leptos::prelude::*;
use tabane_runtime::store::Sort;
use tabane_runtime::tasks::{DEFAULT_PRIORITY, GetTask, Task, TaskQuery, TaskState};
use tabane_runtime::{Paging, Role, Text};

use super::{START, task};
use crate::console::controls::{self, badge, link_button, live_link, moment};
use crate::console::{Address, Console, is_on_server, states};
use crate::language::{intl, t};
use crate::widgets::{div, dynamic, element, heading, nothing, span};

fn question(console: Console, view: &str, sort: &str, text: &str) -> (TaskQuery, Paging) {
    let user = console.caller().user;
    let query = TaskQuery {
        // The page's own engine has one user, who stands for everyone.
        mine: view != "all" && is_on_server(),
        assignee: user.filter(|_| matches!(view, "mine" | "done")),
        state: match view {
            "offered" => Some(TaskState::Open),
            "done" => Some(TaskState::Completed),
            _ => None,
        },
        text: (!text.is_empty()).then(|| text.into()),
        ..TaskQuery::default()
    };
    let (sort, descending) = match (view, sort) {
        ("done", _) => (Sort::Ended, true),
        (_, "priority") => (Sort::Priority, true),
        (_, "newest") => (Sort::Created, true),
        (_, "oldest") => (Sort::Created, false),
        _ => (Sort::Due, false),
    };
    let paging = Paging {
        sort,
        descending,
        ..Paging::default()
    };
    (query, paging)
}

pub fn view(console: Console) -> AnyView {
    let [view, sort, text] = ["view", "sort", "q"].map(|name| console.parameter(name));
    let list = console.paged(move || question(console, &view.get(), &sort.get(), &text.get()));
    let mut tabs = vec![
        ("", t!("To do")),
        ("mine", t!("Mine")),
        ("offered", t!("Unclaimed")),
        ("done", t!("Done")),
    ];
    if is_on_server() && console.has_any(&[Role::Operator]) {
        tabs.push(("all", t!("Everyone's")));
    }
    let order = dynamic(move || {
        let orders = [
            ("", t!("Due first")),
            ("priority", t!("Priority")),
            ("newest", t!("Newest")),
            ("oldest", t!("Oldest")),
        ];
        let orders = orders.map(|(value, words)| (value.into(), words.into()));
        match &*view.get() {
            "done" => nothing(),
            _ => console.filter(t!("Order"), "sort", orders.into()),
        }
    });
    let empty = move || match (&*view.get(), text.get().is_empty()) {
        (_, false) => states::empty(
            "search",
            t!("No task matches"),
            t!("Try other words."),
            nothing(),
        ),
        ("done", _) => states::empty("tick", t!("Nothing is done yet"), "", nothing()),
        _ => {
            let start = link_button("plus", t!("New request"), Address::new(START.path));
            let text = t!("Tasks for you and your groups appear here as they arrive.");
            states::empty("tick", t!("Nothing to do"), text, start)
        }
    };
    let is_open = Memo::new(move |_| console.address.read().path.len() > 1);
    let title = controls::anew(is_open, |&is_open| match is_open {
        true => heading(t!("Tasks").into()),
        false => controls::title(t!("Tasks")),
    });
    let tools = vec![
        title,
        console.tabs(t!("Which tasks"), "view", &tabs),
        div(
            "toolbar",
            vec![console.search(t!("Search tasks"), "q"), order],
        ),
    ];
    let page = list.page;
    let rows = list.rows(t!("Tasks"), move |task| row(console, task), empty);
    let open = console.routes(move |path| match path {
        [] => dynamic(
            move || match page.get().is_some_and(|it| !it.items.is_empty()) {
                true => states::empty("inbox", t!("Choose a task"), "", nothing()),
                false => nothing(),
            },
        ),
        [id] => id
            .parse()
            .map_or_else(|_| states::not_found(), |id| task::view(console, id)),
        _ => states::not_found(),
    });
    view! {
        <div class="split" data-open=move || is_open.get().then_some("")>
            {vec![div("master", vec![div("lead", tools), div("scroller", vec![rows])]), div("opened", vec![open])]}
        </div>
    }
    .into_any()
}

/// Who has a task, or whom it is offered to.
pub fn holder(console: Console, task: &Task) -> String {
    let name = |user: &Text| match console.caller().user.as_ref() == Some(user) {
        true => t!("you").to_owned(),
        false => user.to_string(),
    };
    let candidates = task.candidate_groups.iter().chain(&task.candidate_users);
    let candidates: Vec<String> = candidates.map(name).collect();
    match (task.state, task.assignee.as_ref().map(name)) {
        (TaskState::Canceled, _) => t!("Canceled").into(),
        (TaskState::Completed, Some(user)) => t!("Completed by {0}", user),
        (TaskState::Completed, None) => t!("Completed").into(),
        (TaskState::Delegated, Some(user)) => t!("Delegated to {0}", user),
        (_, Some(user)) => t!("Assigned to {0}", user),
        _ if candidates.is_empty() => t!("Unassigned").into(),
        _ => t!("For {0}", candidates.join(", ")),
    }
}

/// What stands out about a task.
pub fn badges(console: Console, task: &Task) -> Vec<AnyView> {
    let mut badges = Vec::new();
    if task.size > 1 {
        badges.push(badge(
            "state-running",
            "copy",
            &t!("Batch of {0}", intl::number(task.size)),
        ));
    }
    if task.ended_at.is_some() {
        return badges;
    }
    badges.extend(
        task.suspended
            .then(|| badge("state-waiting", "wait", t!("Suspended"))),
    );
    badges.extend(
        match task.priority.cmp(&DEFAULT_PRIORITY) {
            std::cmp::Ordering::Greater => Some(("state-waiting", "up")),
            std::cmp::Ordering::Less => Some(("state-canceled", "down")),
            std::cmp::Ordering::Equal => None,
        }
        .map(|(class, icon)| {
            badge(
                class,
                icon,
                &t!("Priority {0}", intl::number(task.priority)),
            )
        }),
    );
    badges.extend(task.due.map(|due| {
        dynamic(move || {
            console.minutes.track();
            match due < intl::now() {
                true => badge("state-faulted", "warning", t!("Overdue")),
                false => nothing(),
            }
        })
    }));
    badges
}

pub fn time(task: &Task) -> AnyView {
    match (task.ended_at, task.due) {
        (None, Some(due)) => moment(due, |when| t!("Due {0}", when)),
        (ended, _) => moment(ended.unwrap_or(task.created_at), |when| when),
    }
}

fn phrases(parts: [Option<String>; 2]) -> String {
    Vec::from_iter(parts.into_iter().flatten()).join(" · ")
}

fn row(console: Console, task: &Task) -> AnyView {
    let (id, definition, process) = (task.id, task.definition, task.process.clone());
    let key = (task.batch.as_ref().map(|it| it.key.clone())).or(task.business_key.clone());
    let description = task.description.as_ref().map(Text::to_string);
    let has_data = task.size <= 1 && task.ended_at.is_none();
    let details = has_data.then(|| console.once(move || console.get(GetTask { task: id })));
    let about = dynamic(move || {
        let names = console.names(definition, Some(id));
        let data = details.and_then(|details| details.get()).map(|it| {
            names.summary(if it.variables.is_empty() {
                &it.local_variables
            } else {
                &it.variables
            })
        });
        let data = data.filter(|it| !it.is_empty()).or(description.clone());
        span("about", phrases([key.as_ref().map(Text::to_string), data]))
    });
    let holder = holder(console, task);
    let origin = dynamic(move || {
        let names = console.names(definition, Some(id));
        let process = process.as_ref().map(|id| names.process(id));
        span("", phrases([process, Some(holder.clone())]))
    });
    let mut first = vec![span("strong", task.name.to_string())];
    first.extend(badges(console, task));
    let last = vec![origin, time(task)];
    let address = Signal::derive(move || console.address.get().section().join(id));
    let is_current = Signal::derive(move || console.address.read().path == address.read().path);
    let content = vec![div("first", first), about, div("last", last)];
    element(
        "li",
        "",
        None,
        vec![live_link("", address, is_current, content)],
    )
}
