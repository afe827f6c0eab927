//! Lists as CSV files, in which no text can turn into a formula or a number.

use std::collections::BTreeSet;

use tabane_runtime::incidents::{Incident, IncidentQuery};
use tabane_runtime::instances::{Instance, InstanceQuery};
use tabane_runtime::{Text, Timestamp, Value};

use crate::console::Console;
use crate::console::backend::{Answer, NamedQuery, broken};
use crate::console::values::instance_look;
use crate::files;
use crate::language::{intl, t};

const MOST_ROWS: usize = 20_000;
const MOST_VARIABLES: usize = 200;
/// Without it, Excel reads the file in the system's old encoding.
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// An apostrophe goes before whatever a spreadsheet would work out or convert, and before an apostrophe.
fn text(text: &str) -> String {
    let bare = text.trim();
    let is_figure = |it: char| it.is_numeric() || " .,:/-+%()$€£¥eE".contains(it);
    let is_converted = bare.chars().any(char::is_numeric) && bare.chars().all(is_figure)
        || ["true", "false"]
            .iter()
            .any(|it| bare.eq_ignore_ascii_case(it));
    let is_formula = bare.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    match is_converted || is_formula || text.starts_with(['\'', '\t', '\r', '\n']) {
        true => format!("'{text}"),
        false => text.into(),
    }
}

fn optional(given: Option<&Text>) -> String {
    given.map(|it| text(it)).unwrap_or_default()
}

fn time(at: Option<Timestamp>) -> String {
    at.map(|at| at.to_string()).unwrap_or_default()
}

fn value(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Bool(_) | Value::Int(_) | Value::Float(_) => value.to_text().to_string(),
        _ => text(&value.to_text()),
    }
}

fn save(name: &str, titles: &[&str], rows: impl Iterator<Item = Vec<String>>) -> Answer {
    let mut file = (csv::WriterBuilder::new().terminator(csv::Terminator::CRLF))
        .from_writer(Vec::from(BYTE_ORDER_MARK));
    for row in [titles.iter().map(|it| text(it)).collect()]
        .into_iter()
        .chain(rows)
    {
        file.write_record(row).map_err(broken)?;
    }
    files::download(name, &file.into_inner().map_err(broken)?);
    Ok(())
}

async fn read<Q: NamedQuery>(console: Console, query: Q) -> Answer<Vec<Q::Item>> {
    let items = console.up_to(MOST_ROWS + 1, &query, true).await?.items;
    if items.len() > MOST_ROWS {
        let most = intl::number(MOST_ROWS);
        return Err(broken(t!(
            "An export has at most {0} rows. Narrow the search",
            most
        )));
    }
    Ok(items)
}

pub async fn instances(console: Console, query: InstanceQuery) -> Answer {
    let instances = read(console, query).await?;
    let names = instances.iter().flat_map(|it| it.variables.keys());
    let names: BTreeSet<&str> = names.map(|name| &**name).collect();
    if names.len() > MOST_VARIABLES {
        return Err(broken(t!(
            "An export has at most {0} variables. Choose one process",
            MOST_VARIABLES
        )));
    }
    let mut titles = vec![
        t!("Instance"),
        t!("Process"),
        t!("Version"),
        t!("Reference"),
        t!("State"),
        t!("Started by"),
        t!("Started"),
        t!("Ended"),
    ];
    titles.extend(&names);
    let row = |it: &Instance| {
        let mut cells = vec![
            text(&format!("#{}", it.id)),
            text(&it.process),
            it.version.to_string(),
            optional(it.business_key.as_ref()),
            instance_look(it).2.into(),
            optional(it.started_by.as_ref()),
            time(Some(it.started_at)),
            time(it.ended_at),
        ];
        let variable = |name: &&str| it.variables.get(*name).map(value).unwrap_or_default();
        cells.extend(names.iter().map(variable));
        cells
    };
    save("instances.csv", &titles, instances.iter().map(row))
}

pub async fn incidents(console: Console, query: IncidentQuery) -> Answer {
    let titles = [
        t!("Instances"),
        t!("Process"),
        t!("Activity"),
        t!("Topic"),
        t!("Cause"),
        t!("When"),
    ];
    let row = |it: Incident| {
        let instances: Vec<_> = it.instances.iter().map(|id| format!("#{id}")).collect();
        vec![
            instances.join(" "),
            text(&it.process),
            text(&it.activity),
            optional(it.topic.as_ref()),
            text(&it.message),
            time(Some(it.created_at)),
        ]
    };
    save(
        "incidents.csv",
        &titles,
        read(console, query).await?.into_iter().map(row),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text_and_numbers_stay_numbers() {
        for risky in [
            "=1+1", " @A1", "-2", "＝1", "\tx", "007", "1e5", "3/4", "TRUE", "'quoted",
        ] {
            assert_eq!(value(&risky.into()), format!("'{risky}"));
        }
        for plain in ["", "EX-1", "a = b", "e", "経費"] {
            assert_eq!(value(&plain.into()), plain);
        }
        assert_eq!(value(&Value::Int(-2)), "-2");
    }
}
