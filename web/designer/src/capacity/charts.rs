//! The charts and tables of one report. Each says in words or figures all that it draws.

use leptos::prelude::*;
use tabane_sim::capacity::words::{
    amount, capitalised, count, percent_with_margin, short_time, time, unit_of,
};
use tabane_sim::capacity::{Activity, Report, Verdict};

use super::heat::total_wait;
use super::labels::translated;
use crate::language::t;
use crate::widgets::{div, element, icon, span};

/// Of more activities, those with the least waiting are left to the canvas.
const MOST_ACTIVITIES: usize = 12;

/// What two reports side by side must share for their pictures to compare.
#[derive(Clone, Copy)]
pub struct Scales {
    backlog: f64,
    activity: f64,
}

impl Scales {
    pub fn of(reports: &[&Report]) -> Self {
        let points = reports.iter().flat_map(|report| &report.backlog);
        let highest = points.map(|point| point.cases).fold(1.0, f64::max);
        let power = 10_f64.powi(highest.log10() as i32);
        let round = [1.0, 2.0, 3.0, 4.0, 6.0, 8.0]
            .map(|step| step * power)
            .into_iter()
            .find(|&top| top >= highest);
        let activities = reports.iter().flat_map(|report| report.activities.values());
        Self {
            backlog: round.unwrap_or(10.0 * power),
            activity: activities
                .map(|activity| activity.wait.mean + activity.work.mean)
                .fold(1e-9, f64::max),
        }
    }
}

pub fn text(tag: &'static str, class: &'static str, text: String) -> AnyView {
    element(tag, class, None, vec![span("", text)])
}

pub fn verdict(verdict: Verdict) -> AnyView {
    let (class, glyph) = match verdict {
        Verdict::Settles => ("state state-completed", "tick"),
        Verdict::Unclear => ("state state-waiting", "wait"),
        Verdict::Overloaded => ("state state-faulted", "warning"),
    };
    element(
        "span",
        class,
        None,
        vec![icon(glyph), span("", translated(verdict.word()).into())],
    )
}

/// Bars end to end, each with its class and its share of the width.
fn bars(parts: &[(&'static str, f64)]) -> AnyView {
    let bar = |&(class, share): &(&'static str, f64)| {
        view! { <span class=class style=format!("width:{}%", amount(share * 100.0))></span> }
            .into_any()
    };
    div(
        "bars",
        parts
            .iter()
            .filter(|(_, share)| *share > 0.0)
            .map(bar)
            .collect(),
    )
}

pub fn table(label: String, heads: &[&str], rows: Vec<(String, Vec<AnyView>)>) -> AnyView {
    let head = element(
        "tr",
        "",
        None,
        heads
            .iter()
            .map(|head| text("th", "", (*head).into()))
            .collect(),
    );
    let row = |(name, cells): (String, Vec<AnyView>)| {
        let name = view! { <th scope="row" title=name.clone()>{name.clone()}</th> }.into_any();
        let cells = cells
            .into_iter()
            .map(|cell| element("td", "", None, vec![cell]));
        element("tr", "", None, std::iter::once(name).chain(cells).collect())
    };
    let parts = vec![
        element("thead", "", None, vec![head]),
        element("tbody", "", None, rows.into_iter().map(row).collect()),
    ];
    element("table", "", Some(label), parts)
}

pub fn figures(report: &Report) -> AnyView {
    let figure = |(name, value): (&str, String)| {
        div(
            "",
            vec![
                text("dt", "", translated(name).into()),
                text("dd", "", value),
            ],
        )
    };
    element("dl", "figures", None, report.figures().map(figure).into())
}

pub fn pools(report: &Report, label: String) -> AnyView {
    if report.pools.is_empty() {
        return span(
            "hint",
            t!("Nobody is limited in number, so nothing queues.").into(),
        );
    }
    let rows = report.pools.iter().map(|(name, pool)| {
        let class = ["busy", "busy strained", "busy overloaded"][pool.verdict as usize];
        let busy = div(
            "meter",
            vec![
                bars(&[(class, pool.utilisation)]),
                span(
                    "",
                    percent_with_margin(pool.utilisation, pool.utilisation_margin),
                ),
            ],
        );
        (
            format!("{} ({})", capitalised(name), pool.size),
            vec![busy, verdict(pool.verdict)],
        )
    });
    table(
        label,
        &[t!("Pool"), t!("Busy"), t!("Queue")],
        rows.collect(),
    )
}

pub fn activities(report: &Report, label: String, scales: Scales) -> AnyView {
    let mut ranked: Vec<&Activity> = Vec::new();
    for activity in report.activities.values() {
        ranked.insert(
            ranked.partition_point(|other| total_wait(other) >= total_wait(activity)),
            activity,
        );
        ranked.truncate(MOST_ACTIVITIES);
    }
    let has_batches = ranked.iter().any(|activity| activity.batch_size.mean > 1.0);
    let rows = ranked.iter().map(|activity| {
        let (wait, work) = (activity.wait, activity.work);
        let mut cells = vec![
            span("", short_time(wait.mean, wait.margin)),
            span("", short_time(work.mean, None)),
            bars(&[
                ("waiting", wait.mean / scales.activity),
                ("working", work.mean / scales.activity),
            ]),
            span("", count(activity.late as f64)),
        ];
        cells.extend(has_batches.then(|| span("", amount(activity.batch_size.mean))));
        (activity.name.to_string(), cells)
    });
    let heads = [
        t!("Activity"),
        t!("Waiting"),
        t!("Working"),
        t!("To scale"),
        t!("Late"),
        t!("Batch"),
    ];
    div(
        "activities",
        vec![table(
            label,
            &heads[..5 + usize::from(has_batches)],
            rows.collect(),
        )],
    )
}

pub fn backlog(report: &Report, scales: Scales) -> AnyView {
    let [first, .., last] = &report.backlog[..] else {
        return span(
            "hint",
            t!("It takes more than one case to draw this.").into(),
        );
    };
    let length = (last.at - first.at).max(1e-9);
    let points = report.backlog.iter().map(|point| {
        format!(
            "{},{}",
            amount((point.at - first.at) / length * 100.0),
            amount(100.0 - point.cases / scales.backlog * 100.0)
        )
    });
    let line = points.collect::<Vec<_>>().join(" ");
    let drawing = format!(
        "<svg viewBox='0 0 100 100' preserveAspectRatio='none'><path d='M0 0H100M0 50H100M0 100H100'/>\
         <polygon points='0,100 {line} 100,100'/><polyline points='{line}'/></svg>"
    );
    let peak = report
        .backlog
        .iter()
        .map(|point| point.cases)
        .fold(0.0, f64::max);
    let words = t!(
        "Cases in progress: {0} after {1}, {2} after {3}, and {4} at most.",
        amount(first.cases),
        time(first.at),
        amount(last.cases),
        time(last.at),
        amount(peak)
    );
    let (_, unit, name) = unit_of(last.at);
    let heights = [1.0, 0.5, 0.0].map(|share| span("", amount(scales.backlog * share)));
    let times = [0.0, 0.5, 1.0].map(|share| {
        span(
            "",
            format!("{} {name}", amount((first.at + length * share) / unit)),
        )
    });
    let class = if report.verdict == Verdict::Overloaded {
        "backlog overloaded"
    } else {
        "backlog"
    };
    view! {
        <div class=class role="img" aria-label=words>
            {div("heights", heights.into())}
            <div class="plot" inner_html=drawing></div>
            {div("times", times.into())}
        </div>
    }
    .into_any()
}
