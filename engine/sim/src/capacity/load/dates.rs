//! Dates as spreadsheets write them, such as `2030/1/31`, `31.01.2030 9:30` and `Jan 31, 2030`.

use tabane_expr::Timestamp;

const MONTHS: &str =
    "january february march april may june july august september october november december";

/// A date of which it may be unknown whether the day or the month comes first.
pub struct Date {
    year: u32,
    pair: [u32; 2],
    pub is_day_first: Option<bool>,
    /// It is only numbers, with the year last.
    is_numeric: bool,
    /// Hours, minutes and seconds.
    time: [u32; 3],
}

fn month_named(word: &str) -> Option<u32> {
    let is_named = |month: &str| word.len() >= 3 && month.starts_with(word);
    Some(MONTHS.split(' ').position(is_named)? as u32 + 1)
}

fn time_of(words: &[&str]) -> Option<[u32; 3]> {
    let (clock, half) = match *words {
        [] => return Some([0; 3]),
        [clock] => (clock, None),
        [clock, half @ ("am" | "pm")] => (clock, Some(if half == "pm" { 12 } else { 0 })),
        _ => return None,
    };
    let numbers: Option<Vec<u32>> = clock.split(':').map(|part| part.parse().ok()).collect();
    let (hour, minute, second) = match numbers?[..] {
        [hour, minute] => (hour, minute, 0),
        [hour, minute, second] => (hour, minute, second),
        _ => return None,
    };
    match half {
        Some(_) if hour > 12 => None,
        Some(half) => Some([hour % 12 + half, minute, second]),
        None => Some([hour, minute, second]),
    }
}

impl Date {
    pub fn read(cell: &str) -> Option<Self> {
        let cell = cell.to_lowercase();
        let is_separator = |it: char| it.is_whitespace() || "-/.,年月日".contains(it);
        let words: Vec<_> = cell
            .split(is_separator)
            .filter(|it| !it.is_empty())
            .collect();
        let (&[first, second, third], time) = words.split_first_chunk()?;
        let number = |word: &str| word.parse::<u32>().ok();
        let (year, pair, is_day_first) = match (month_named(first), month_named(second)) {
            _ if first.len() == 4 && number(first).is_some() => {
                (first, [number(second)?, number(third)?], Some(false))
            }
            (Some(month), _) => (third, [month, number(second)?], Some(false)),
            (_, Some(month)) => (third, [number(first)?, month], Some(true)),
            _ => {
                let pair = [number(first)?, number(second)?];
                let is_day_first = pair[0] > 12 || cell.contains('.');
                (
                    third,
                    pair,
                    (is_day_first || pair[1] > 12).then_some(is_day_first),
                )
            }
        };
        Some(Self {
            year: number(year).filter(|_| year.len() == 4)?,
            pair,
            is_day_first,
            is_numeric: year == third && number(first).and(number(second)).is_some(),
            time: time_of(time)?,
        })
    }

    /// What it shows of the order of the ambiguous dates beside it.
    pub fn evidence(&self) -> Option<bool> {
        self.is_day_first.filter(|_| self.is_numeric)
    }

    pub fn is_ambiguous(&self) -> bool {
        self.is_day_first.is_none() && self.pair[0] != self.pair[1]
    }

    pub fn timestamp(&self, is_day_first: bool) -> Option<Timestamp> {
        let (year, [hour, minute, second]) = (self.year, self.time);
        let [month, day] = [is_day_first, !is_day_first].map(|at| self.pair[usize::from(at)]);
        let text = format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}");
        Timestamp::parse(&text).ok()
    }
}
