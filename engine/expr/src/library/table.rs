//! Every function's names, parameters, meaning and code.

use std::cmp::Ordering;

use base64::prelude::{BASE64_STANDARD, Engine};
use chrono::{Datelike, Timelike};

use super::{Function, FunctionInfo, dates, lists, numbers, objects, strings};
use crate::operators::Unary;
use crate::time::{DAY, SECOND};

/// Makes two tables of one list, so that a build without completion leaves the summaries out.
macro_rules! library {
    ($(
        $name:ident($($first:literal $(, $other:literal)*)?) $($alias:ident)*:
        $summary:literal => $run:expr;
    )*) => {
        pub(super) static FUNCTIONS: &[Function] = &[$(Function {
            names: concat!(stringify!($name) $(, " ", stringify!($alias))*),
            parameters: concat!($($first, ";" $(, $other, ";")*)?),
            run: $run,
        }),*];

        pub(super) static MANUAL: &[FunctionInfo] = &[$(FunctionInfo {
            name: stringify!($name),
            signature: concat!(stringify!($name), "(", $($first, $(", ", $other,)*)? ")"),
            summary: $summary,
            aliases: &[$(stringify!($alias)),*],
        }),*];
    };
}

library! {
    // Any value
    string("value") toString asText textValue: "The value as a string."
        => |call| { let text = call.text(0)?; call.made(text) };
    number("value") doubleValue asDouble: "The value as a number."
        => |call| Ok(call.number(0)?.into());
    int("value") intValue longValue asInt asLong: "The number without its fraction."
        => |call| numbers::whole(call, f64::trunc);
    boolean("value") booleanValue asBoolean: "The value as a boolean."
        => |call| Ok(call.value(0).to_bool()?.into());
    typeOf("value"): "One of null, boolean, number, string, date, list and object."
        => |call| Ok(call.value(0).type_name().into());
    coalesce("values…"): "The first argument that is not null."
        => |call| Ok(call.arguments.iter().find(|value| !value.is_null()).cloned().unwrap_or_default());
    fail("message"): "Fails with the message, as a broken expression does."
        => |call| Err(crate::EvalError::new(call.text(0)?.to_string()));
    equals("a", "b"): "Like ==, but false where the two cannot be compared."
        => lists::equals;
    toJson("value"): "The value as JSON text."
        => |call| { let json = call.whole(0)?.to_string(); call.made(json) };
    parseJson("text"): "The value that JSON text stands for."
        => strings::parse_json;

    // Strings and lists
    size("value") length: "The number of characters, items or properties."
        => lists::size;
    isEmpty("value"): "The same as the empty operator."
        => |call| Unary::Empty.apply(call.value(0));
    contains("value", "part") includes: "Whether a string has the part, a list the item or an object the key."
        => lists::contains;
    indexOf("value", "part"): "The first position of the part or item, from 0, or -1."
        => lists::index_of;
    lastIndexOf("value", "part"): "The last position of the part or item, or -1."
        => lists::last_index_of;
    containsAll("list", "items"): "Whether the list has each of the items."
        => lists::contains_all;
    slice("value", "from", "to?") substring subList: "The characters or items at from and up to, but without, to."
        => lists::slice;
    concat("values…"): "Lists joined into one list, or other values into one string."
        => lists::concat;

    // Strings
    upper("text") toUpperCase: "The text in upper case."
        => |call| strings::convert(call, str::to_uppercase);
    lower("text") toLowerCase: "The text in lower case."
        => |call| strings::convert(call, str::to_lowercase);
    trim("text") strip: "The text without white space at either end."
        => |call| strings::convert(call, |text| text.trim().to_owned());
    isBlank("text"): "Whether the text is empty or all white space."
        => |call| Ok(call.text(0)?.trim().is_empty().into());
    startsWith("text", "start"): "Whether the text starts that way."
        => |call| strings::test(call, |text, start| text.starts_with(start));
    endsWith("text", "end"): "Whether the text ends that way."
        => |call| strings::test(call, |text, end| text.ends_with(end));
    equalsIgnoreCase("a", "b"): "Whether two strings differ in letter case at most."
        => |call| strings::test(call, |a, b| a.to_uppercase() == b.to_uppercase());
    compareTo("a", "b"): "-1, 0 or 1, as a is less than, equal to or greater than b."
        => lists::compare_to;
    charAt("text", "position"): "The character at that position, or nothing past the end."
        => |call| { let at = call.size(1)?; Ok(strings::slice(&call.text(0)?, at, at.saturating_add(1)).into()) };
    replace("text", "old", "new"): "The text with every old replaced by new."
        => strings::replace;
    split("text", "separator"): "The pieces between plain-text separators, empty ones included."
        => strings::split;
    splitList("value"): "A list as it is, or the pieces of text between commas, trimmed and without empty ones."
        => strings::split_list;
    base64("text"): "The text's UTF-8 bytes in Base64."
        => |call| { let text = call.text(0)?; call.made(BASE64_STANDARD.encode(&*text)) };
    join("list", "separator?"): "The items as one string, by default with a comma and a space between."
        => strings::join;
    padStart("text", "width", "filler?"): "The text filled on the left to that width, by default with spaces."
        => strings::pad_start;

    // Lists
    list("value") stream toList: "The list itself, or an empty one for null."
        => |call| Ok(call.list(0)?.to_vec().into());
    range("from", "to"): "The integers at from and up to, but without, to."
        => lists::range;
    first("list") getFirst findFirst: "The first item, or null."
        => |call| Ok(call.peek_list(0)?.first().cloned().unwrap_or_default());
    last("list") getLast: "The last item, or null."
        => |call| Ok(call.peek_list(0)?.last().cloned().unwrap_or_default());
    append("list", "items…"): "The list with the items added at its end."
        => lists::append;
    reverse("list") reversed: "The items in the opposite order."
        => lists::reverse;
    flatten("list"): "The list with each inner list replaced by its items."
        => lists::flatten;
    distinct("list", "item -> key?"): "The first item of each value or key."
        => lists::distinct;
    sort("list", "item -> key?") sorted: "The items in rising order. Ties keep their order, and nulls go last."
        => |call| lists::sort(call, false);
    sortDescending("list", "item -> key?"): "The items in falling order. Ties keep their order, and nulls go last."
        => |call| lists::sort(call, true);
    filter("list", "item -> test"): "The items that pass the test."
        => lists::filter;
    map("list", "item -> value"): "A value for each item."
        => lists::map;
    find("list", "item -> test"): "The first item that passes the test, or null."
        => |call| Ok(lists::search(call, true)?.unwrap_or_default());
    any("list", "item -> test?") anyMatch: "Whether some item passes the test, or is true."
        => |call| Ok(lists::search(call, true)?.is_some().into());
    all("list", "item -> test?") allMatch: "Whether every item passes the test, or is true."
        => |call| Ok(lists::search(call, false)?.is_none().into());
    none("list", "item -> test?") noneMatch: "Whether no item passes the test, or is true."
        => |call| Ok(lists::search(call, true)?.is_none().into());
    count("list", "item -> test?"): "The number of items, or of those that pass the test."
        => lists::count_matching;
    sum("list", "item -> number?"): "The total, or 0 for an empty list."
        => lists::sum;
    average("list", "item -> number?"): "The mean, or null for an empty list."
        => lists::average;
    reduce("list", "start", "(total, item) -> total"): "The start, combined with each item in turn."
        => lists::reduce;
    groupBy("list", "item -> key"): "An object with a list of items for each key."
        => objects::group_by;

    // Objects
    get("value", "key", "fallback?") getOrDefault path: "The same as value[key], with a fallback for null."
        => objects::get;
    has("object", "key") containsKey: "Whether the object has that property, even if it is null."
        => objects::has;
    keys("object") keySet: "The names of the properties."
        => |call| objects::list_of(call, |key, _| key.clone().into());
    values("object"): "The values of the properties."
        => |call| objects::list_of(call, |_, value| value.clone());
    merge("objects…"): "One object with the properties of all. Later ones win."
        => objects::merge;
    without("object", "key"): "The object less that property."
        => objects::without;

    // Numbers
    min("values…"): "The least of the arguments or of one list, apart from nulls."
        => |call| lists::extreme(call, Ordering::Less);
    max("values…"): "The greatest of the arguments or of one list, apart from nulls."
        => |call| lists::extreme(call, Ordering::Greater);
    abs("number"): "The number without its sign."
        => numbers::abs;
    floor("number"): "The nearest integer at or below."
        => |call| numbers::whole(call, f64::floor);
    ceil("number"): "The nearest integer at or above."
        => |call| numbers::whole(call, f64::ceil);
    round("number", "decimals?"): "The number rounded as it is written, halves away from zero."
        => numbers::round;
    fixed("number", "decimals") toFixed: "The rounded number as a string with exactly that many decimals."
        => numbers::fixed;
    quotient("a", "b"): "Exact integer division, rounded towards zero."
        => numbers::quotient;
    pow("number", "exponent"): "The number raised to a whole power."
        => numbers::pow;
    sqrt("number"): "The square root."
        => numbers::sqrt;

    // Dates
    now(): "The engine's current time."
        => |call| Ok(call.evaluator.now.into());
    date("value"): "The date for ISO 8601 text or for milliseconds since 1970."
        => dates::date;
    millis("date") getTime toEpochMilli: "Milliseconds since 1970."
        => |call| Ok(call.date(0)?.millis().into());
    plus("date", "duration"): "The date an ISO 8601 duration later."
        => |call| Ok(dates::period(call)?.after(call.date(0)?)?.into());
    minus("date", "duration"): "The date an ISO 8601 duration earlier."
        => |call| Ok(dates::period(call)?.before(call.date(0)?)?.into());
    plusDays("date", "days"): "The date that many days later."
        => dates::plus_days;
    isBefore("a", "b") before: "Whether date a is earlier than date b."
        => |call| Ok((call.date(0)? < call.date(1)?).into());
    isAfter("a", "b") after: "Whether date a is later than date b."
        => |call| Ok((call.date(0)? > call.date(1)?).into());
    daysBetween("from", "to"): "The number of whole days from one date to another."
        => |call| dates::between(call, DAY);
    secondsBetween("from", "to"): "The number of whole seconds from one date to another."
        => |call| dates::between(call, SECOND);
    startOfDay("date"): "Midnight at the start of that day."
        => dates::start_of_day;
    year("date"): "The year."
        => |call| dates::field(call, |at| at.year().unsigned_abs());
    month("date") getMonthValue: "The month, from 1 to 12."
        => |call| dates::field(call, Datelike::month);
    day("date") getDayOfMonth: "The day of the month, from 1 to 31."
        => |call| dates::field(call, Datelike::day);
    weekday("date"): "The day of the week, from 1 for Monday to 7 for Sunday."
        => |call| dates::field(call, |at| at.weekday().number_from_monday());
    hour("date") getHour: "The hour, from 0 to 23."
        => |call| dates::field(call, Timelike::hour);
    minute("date") getMinute: "The minute, from 0 to 59."
        => |call| dates::field(call, Timelike::minute);
    formatDate("date", "pattern"): "The date written by a pattern of yyyy, MM, dd, HH, mm, ss and SSS."
        => dates::format;
}
