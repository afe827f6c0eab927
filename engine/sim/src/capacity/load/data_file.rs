//! Case data from a CSV file or the load's `samples`: one column for each variable, and one row for each case.

use csv::{ReaderBuilder, StringRecord, Trim};
use tabane_expr::{Map, Text, Value};
use tabane_model::Quoted;
use tabane_model::definition::ValueType;

use super::Files;
use super::cells::Column;
use super::entry::{Entry, advice};
use crate::capacity::Names;
use crate::capacity::survey::Destination;

const DELIMITERS: [u8; 4] = *b",;\t|";
/// How many rows of titles and notes may come before the header.
const MOST_PREAMBLE: usize = 30;
const MOST_ROWS: usize = 1_000_000;
const MOST_COLUMNS: usize = 1_000;
const MOST_CELLS: usize = 10_000_000;

#[derive(Debug)]
pub struct DataFile {
    pub names: Vec<Text>,
    /// Row by row. An empty cell is null.
    cells: Vec<Value>,
}

/// What is wrong, and what to do about it.
type Refusal = (String, String);

fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = StringRecord> {
    let mut builder = ReaderBuilder::new();
    builder
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .trim(Trim::All);
    // Text in memory, with rows of any length, leaves the reader nothing to fail on.
    let records = builder
        .from_reader(text.as_bytes())
        .into_records()
        .flatten();
    records.filter(|row| filled(row) > 0)
}

fn filled(row: &StringRecord) -> usize {
    row.iter().filter(|cell| !cell.is_empty()).count()
}

/// Spreadsheets write thousands of empty columns if a whole row has been formatted.
fn used_width(row: &StringRecord) -> usize {
    row.len() - row.iter().rev().take_while(|cell| cell.is_empty()).count()
}

/// The reader takes all the rest of the file into such a cell, as it would a further line.
fn leaves_quote_open(text: &str, last: &StringRecord, delimiter: u8) -> bool {
    let start = last.position().map_or(0, |it| it.byte() as usize);
    rows(&format!("{}\nmore", &text[start..]), delimiter).count() == 1
}

/// Letter case, spaces and underscores do not tell headings apart.
fn is_spelling_of(heading: &str, name: &str) -> bool {
    let letters = |text: &str| text.replace([' ', '_', '-', '\u{a0}'], "").to_lowercase();
    letters(heading) == letters(name)
}

fn variable_for<'d>(heading: &str, destination: &'d Destination) -> Option<(&'d Text, ValueType)> {
    let fields = || destination.fields.iter();
    let field = fields()
        .find(|field| *field.name == *heading)
        .or_else(|| fields().find(|field| is_spelling_of(heading, &field.name)))
        .or_else(|| {
            fields().find(|field| {
                field
                    .label
                    .as_ref()
                    .is_some_and(|label| is_spelling_of(heading, label))
            })
        })?;
    Some((&field.name, field.value_type))
}

/// The delimiter and the position of the header: the first row that names the most variables, or else is widest.
fn find_header(text: &str, destination: &Destination) -> (u8, usize) {
    let (mut best, mut found) = ((0, 0), (b',', 0));
    for delimiter in DELIMITERS {
        for (position, row) in rows(text, delimiter).take(MOST_PREAMBLE).enumerate() {
            let known = row
                .iter()
                .filter(|cell| variable_for(cell, destination).is_some())
                .count();
            let has_numbers = row
                .iter()
                .any(|cell| cell.starts_with(|first: char| first.is_ascii_digit()));
            let score = (known, if has_numbers { 0 } else { filled(&row) });
            if score > best {
                (best, found) = (score, (delimiter, position));
            }
        }
    }
    found
}

impl DataFile {
    pub fn read(entry: &Entry, destination: &Destination, files: Files) -> Option<Self> {
        let path = if entry.is_object() {
            entry.allow(&["path", "ignore", "decimal"]);
            entry.need("path")?.text()?
        } else {
            entry.text()?
        };
        let ignored: Vec<&Text> = entry
            .list("ignore")
            .iter()
            .filter_map(Entry::text)
            .collect();
        let mark = match entry.get("decimal") {
            None => None,
            Some(mark) if mark.value.as_str() == Some(".") => Some('.'),
            Some(mark) if mark.value.as_str() == Some(",") => Some(','),
            Some(mark) => return mark.mismatch("`.` or `,`"),
        };
        let table = files(path)
            .map_err(|cause| (cause, String::new()))
            .and_then(|bytes| {
                let text = tabane_model::decode(&bytes).map_err(|problems| {
                    let message = problems
                        .into_iter()
                        .map(|problem| problem.message)
                        .collect();
                    (
                        message,
                        "Save it as \"CSV UTF-8\", with at most a few hundred thousand rows."
                            .into(),
                    )
                })?;
                Self::parse(&text, destination, &ignored, mark)
            });
        let report = |(message, advice): Refusal| {
            entry.report(
                "invalid-data-file",
                format!("{}: {message}", Quoted(path)),
                &advice,
            )
        };
        table.map_err(report).ok()
    }

    pub fn of_samples(entry: &Entry, destination: &Destination) -> Option<Self> {
        let (mut rows, mut names) = (Vec::new(), Names::default());
        for sample in entry.items() {
            let mut row = Map::default();
            for (name, field) in sample.properties() {
                let Some(value_type) = destination.type_of(name) else {
                    field.known(destination.noun, name, &destination.names());
                    return None;
                };
                let value = value_type.conform(field.value.clone());
                let value = value.map_or_else(|error| field.invalid(&error.to_string(), ""), Some);
                row.insert(name.clone(), value?);
                names.insert(name.clone(), ());
            }
            rows.push(row);
        }
        if names.is_empty() {
            return entry.invalid("the samples have no values", "Remove them.");
        }
        if rows.len().saturating_mul(names.len()) > MOST_CELLS {
            return entry.invalid(
                "the samples come to more than 10,000,000 cells",
                "Keep fewer.",
            );
        }
        let names: Vec<Text> = names.into_keys().collect();
        let cell = |row: &Map, name| row.get(name).cloned().unwrap_or_default();
        let cells = (rows.iter()).flat_map(|row| names.iter().map(move |name| cell(row, name)));
        let cells = cells.collect();
        Some(Self { names, cells })
    }

    fn parse(
        text: &str,
        destination: &Destination,
        ignored: &[&Text],
        mark: Option<char>,
    ) -> Result<Self, Refusal> {
        // Some programs end a line with a carriage return alone, which the reader takes but does not count.
        let text = &text.replace("\r\n", "\n").replace('\r', "\n");
        let (mut delimiter, position) = find_header(text, destination);
        let header = rows(text, delimiter).nth(position).unwrap_or_default();
        if header.len() == 1 {
            // One column has no delimiter, and so its decimal commas need no quotes.
            delimiter = 0;
        }
        let records: Vec<_> = rows(text, delimiter)
            .skip(position + 1)
            .take(MOST_ROWS + 1)
            .collect();
        let width = records
            .iter()
            .map(used_width)
            .fold(used_width(&header), usize::max);
        if records.len() > MOST_ROWS || width > MOST_COLUMNS || records.len() * width > MOST_CELLS {
            return Err((
                "it has more than 1,000,000 rows, 1,000 columns or 10,000,000 cells".into(),
                "Keep a sample, and the columns that the process reads.".into(),
            ));
        }
        let line = |row: &StringRecord| {
            let start = row
                .position()
                .map_or(0, |position| position.byte() as usize);
            let blank = text[start..]
                .bytes()
                .take_while(|&byte| byte == b'\n')
                .count();
            row.position().map_or(1, |position| position.line()) + blank as u64
        };
        let Some(last) = records.last() else {
            return Err((
                "there are no cases in it".into(),
                "Write a row of variable names, and then one row for each case.".into(),
            ));
        };
        if leaves_quote_open(text, last, delimiter) {
            return Err((
                format!("line {} opens a quote that is never closed", line(last)),
                "Close it. A quote inside a value is written twice.".into(),
            ));
        }
        let is_sum = |cell: &str| {
            ["total", "totals", "grandtotal", "sum", "合計"]
                .iter()
                .any(|word| is_spelling_of(cell, word))
        };
        if last
            .iter()
            .find(|cell| !cell.is_empty())
            .is_some_and(is_sum)
        {
            return Err((
                format!("line {} is a total, and not a case", line(last)),
                "Remove it.".into(),
            ));
        }
        if let Some(absent) = ignored
            .iter()
            .find(|name| !header.iter().any(|heading| is_spelling_of(heading, name)))
        {
            return Err((
                format!("there is no column {} to ignore", Quoted(absent)),
                advice(absent, &Vec::from_iter(&header)),
            ));
        }

        let (mut names, mut columns) = (Vec::new(), Vec::new());
        for index in 0..width {
            let heading = header.get(index).unwrap_or_default();
            if heading.is_empty() {
                match records
                    .iter()
                    .find(|row| row.get(index).is_some_and(|cell| !cell.is_empty()))
                {
                    Some(row) => {
                        return Err((
                            format!(
                                "line {} has a value in column {}, which has no heading",
                                line(row),
                                index + 1
                            ),
                            "Name the column, or put quotes around a value with a delimiter in it."
                                .into(),
                        ));
                    }
                    None => continue,
                }
            }
            if ignored.iter().any(|name| is_spelling_of(heading, name)) {
                continue;
            }
            let (name, value_type) = match variable_for(heading, destination) {
                Some((name, value_type)) => (name.clone(), value_type),
                None if destination.is_open => (heading.into(), ValueType::Any),
                None => {
                    let advice = advice(heading, &destination.names());
                    return Err((
                        format!("the column {} is no {}", Quoted(heading), destination.noun),
                        format!("{advice} Or list it under `ignore` in `dataFile`."),
                    ));
                }
            };
            if names.contains(&name) {
                return Err((
                    format!("two columns are for {}", Quoted(&name)),
                    "Remove one.".into(),
                ));
            }
            let cells: Vec<_> = records
                .iter()
                .map(|row| row.get(index).unwrap_or_default())
                .collect();
            let is_required = destination
                .fields
                .iter()
                .any(|field| field.required && field.name == name);
            columns.push((
                index,
                is_required,
                Column::new(value_type, &cells, mark, (delimiter == b',').then_some('.')),
            ));
            names.push(name);
        }
        if names.is_empty() {
            return Err(("no column is left to read".into(), String::new()));
        }

        let mut cells = Vec::with_capacity(records.len() * names.len());
        for row in &records {
            for (index, is_required, column) in &columns {
                let value = match row.get(*index).unwrap_or_default() {
                    "" if *is_required => Err(("a value is required".into(), "")),
                    "" => Ok(Value::Null),
                    cell => column.read(cell),
                };
                cells.push(value.map_err(|(problem, advice)| {
                    (
                        format!(
                            "line {}, column {}: {problem}",
                            line(row),
                            Quoted(&header[*index])
                        ),
                        advice.into(),
                    )
                })?);
            }
        }
        Ok(Self { names, cells })
    }

    pub fn cases(&self) -> usize {
        self.cells.len() / self.names.len()
    }

    /// Writes a row over a case's other data. After the last row comes the first again.
    pub fn fill(&self, row: i64, data: &mut Map) {
        let start = row.rem_euclid(self.cases() as i64) as usize * self.names.len();
        let cells = self.names.iter().zip(&self.cells[start..]);
        data.extend(
            cells
                .filter(|(_, value)| !value.is_null())
                .map(|(name, value)| (name.clone(), value.clone())),
        );
    }
}
