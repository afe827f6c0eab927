//! The values in a column of a CSV file, as spreadsheets of any country write them.

use tabane_expr::{Timestamp, Value};
use tabane_model::Quoted;
use tabane_model::definition::ValueType;

use super::dates::Date;

/// With the full-width digits and signs of East Asian keyboards as ASCII.
fn narrow(cell: &str) -> String {
    let ascii = |character| match character {
        '！'..='～' => char::from((u32::from(character) - 0xFEE0) as u8),
        '−' => '-',
        other => other,
    };
    cell.chars().map(ascii).collect()
}

/// A number without its currency sign and the spaces or apostrophes between its thousands.
fn bare(cell: &str) -> String {
    let is_decoration =
        |character: char| character.is_whitespace() || "'’€$£¥￥".contains(character);
    let number = narrow(cell).replace(is_decoration, "");
    // Accountants write a negative amount in brackets, or with the sign last.
    let bracketed = number.strip_prefix('(').and_then(|it| it.strip_suffix(')'));
    match bracketed.or(number.strip_suffix('-')) {
        Some(amount) => format!("-{amount}"),
        None => number,
    }
}

/// The decimal mark that a number can only have been written with. `1.250` and `7` do not say.
fn evident_mark(cell: &str) -> Option<char> {
    let number = bare(cell);
    let last = number.rfind(['.', ','])?;
    let (whole, fraction) = (
        number[..last].trim_start_matches(['-', '+']),
        &number[last + 1..],
    );
    let (mark, other) = if number[last..].starts_with('.') {
        ('.', ',')
    } else {
        (',', '.')
    };
    let may_be_thousands = fraction.len() == 3
        && fraction.bytes().all(|digit| digit.is_ascii_digit())
        && (1..=3).contains(&whole.len())
        && !whole.starts_with('0');
    if whole.contains(mark) {
        Some(other)
    } else {
        (!may_be_thousands).then_some(mark)
    }
}

fn number(cell: &str, mark: char) -> Option<Value> {
    let (number, separator) = (bare(cell), if mark == '.' { ',' } else { '.' });
    let (whole, fraction) = number.split_once(mark).unwrap_or((&number, ""));
    let is_grouped_well = whole
        .rsplit_once(separator)
        .is_none_or(|(_, last)| last.len() == 3);
    if !is_grouped_well || fraction.contains(separator) {
        return None;
    }
    let plain = number.replace(separator, "").replace(mark, ".");
    let float = || plain.parse().ok().filter(|float: &f64| float.is_finite());
    plain
        .parse()
        .ok()
        .map(Value::Int)
        .or_else(|| float().map(Value::Float))
}

fn boolean(cell: &str) -> Option<bool> {
    match &*cell.to_ascii_lowercase() {
        "true" | "yes" | "y" | "1" => Some(true),
        "false" | "no" | "n" | "0" => Some(false),
        _ => None,
    }
}

/// A postcode, a telephone number or an account, which would lose something as a number.
fn is_code(cell: &str) -> bool {
    let digits = |text: &str| text.chars().take_while(char::is_ascii_digit).count();
    let is_oddly_spaced = cell
        .split(' ')
        .skip(1)
        .any(|group| ![0, 3].contains(&digits(group)));
    cell.starts_with('0') && digits(cell) > 1
        || cell.starts_with('+') && digits(&cell[1..].replace(' ', "")) > 7
        || digits(cell) > 18
        || cell.starts_with(|first: char| first.is_ascii_digit()) && is_oddly_spaced
}

/// How the cells of one column are read.
pub struct Column {
    value_type: ValueType,
    /// Without one, a number that could be read in two ways is refused.
    mark: Option<char>,
    /// What its dates such as `31/01/2030` show, unless they show nothing or both.
    is_day_first: Option<bool>,
}

impl Column {
    /// `stated` is the decimal mark that the load file gives, and `usual` the one that goes with the delimiter.
    pub fn new(
        declared: ValueType,
        cells: &[&str],
        stated: Option<char>,
        usual: Option<char>,
    ) -> Self {
        let filled = || cells.iter().copied().filter(|cell| !cell.is_empty());
        let is_number =
            |cell| !is_code(cell) && number(cell, '.').or_else(|| number(cell, ',')).is_some();
        let value_type = match declared {
            ValueType::Any if filled().all(is_number) => ValueType::Number,
            ValueType::Any if filled().all(|cell| boolean(cell).is_some()) => ValueType::Boolean,
            other => other,
        };
        // In a file with commas between its fields, `"1,250"` may still be either.
        let usual = usual.filter(|_| !filled().any(|cell| cell.contains(',')));
        let mark = stated.or_else(|| filled().find_map(evident_mark)).or(usual);
        let dates = filled().filter(|_| value_type == ValueType::Date);
        let mut orders = dates.filter_map(|cell| Date::read(&narrow(cell))?.evidence());
        let is_day_first = orders
            .next()
            .filter(|first| orders.all(|other| other == *first));
        Self {
            value_type,
            mark,
            is_day_first,
        }
    }

    fn date(&self, cell: &str) -> Result<Timestamp, &'static str> {
        let cell = narrow(cell);
        Timestamp::parse(&cell).or_else(|_| {
            let date = Date::read(&cell).ok_or("is not a date with its year in full")?;
            match date.is_day_first.or(self.is_day_first) {
                None if date.is_ambiguous() => Err("could have the day or the month first"),
                order => date
                    .timestamp(order == Some(true))
                    .ok_or("is no day of the calendar"),
            }
        })
    }

    /// The value of a cell that is not empty, or what is wrong with it and what to do.
    pub fn read(&self, cell: &str) -> Result<Value, (String, &'static str)> {
        let refuse = |problem: &str, advice| (format!("{} {problem}", Quoted(cell)), advice);
        let value = match self.value_type {
            ValueType::Number | ValueType::Integer => {
                if self.mark.is_none() && bare(cell).contains(['.', ',']) {
                    let advice = "Set `decimal` to \".\" or \",\" in `dataFile`, or save the numbers without thousands separators.";
                    return Err(refuse(
                        "could have a decimal mark or a thousands separator",
                        advice,
                    ));
                }
                let value = number(cell, self.mark.unwrap_or('.'));
                value
                    .ok_or_else(|| refuse("is not a number, or is spelled unlike the others", ""))?
            }
            ValueType::Boolean => boolean(cell)
                .ok_or_else(|| {
                    refuse("is neither true nor false", "Write true, false, yes or no.")
                })?
                .into(),
            ValueType::Date => self
                .date(cell)
                .map_err(|problem| refuse(problem, "Write it as 2030-01-31."))?
                .into(),
            ValueType::List | ValueType::Object => {
                serde_json::from_str(cell).map_err(|_| refuse("is not JSON", ""))?
            }
            ValueType::String | ValueType::Any => cell.into(),
        };
        self.value_type
            .conform(value)
            .map_err(|error| refuse(&format!("does not fit: {error}"), ""))
    }
}
