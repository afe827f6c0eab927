//! The page's words in the user's language.
//!
//! Texts are written in English inside [`t!`]. The files in `ja/` have the Japanese for each, and are downloaded only by
//! those who read it. The language holds until the page is reloaded.

pub mod intl;
pub mod japanese;

use std::fmt::Display;
use std::sync::OnceLock;

use foldhash::HashMap;
use leptos::prelude::*;
use tabane_expr::Period;
use wasm_bindgen::prelude::wasm_bindgen;

use crate::{parts, storage};

pub type Translations = HashMap<&'static str, &'static str>;

const CHOICE: &str = "tabane-language";
/// Each code with the language's own name.
pub const LANGUAGES: [(&str, &str); 2] = [("en", "English"), ("ja", "日本語")];

static JAPANESE: OnceLock<Translations> = OnceLock::new();

/// A text in the user's language. With values for `{0}`, `{1}` and so on, it is a `String`.
/// What follows a `|` is not shown, and tells two meanings of one English text apart.
macro_rules! t {
    ($text:literal) => {
        $crate::language::translate($text)
    };
    ($text:literal, $($value:expr),+ $(,)?) => {
        $crate::language::fill($crate::language::translate($text), &[$(&$value),+])
    };
}
pub(crate) use t;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(thread_local_v2, js_namespace = navigator, js_name = languages)]
    static PREFERRED: js_sys::Array;
}

/// The locales that the browser asks for, such as `en-GB`, the first choice first.
fn preferred() -> Vec<String> {
    PREFERRED.with(|locales| locales.iter().filter_map(|it| it.as_string()).collect())
}

fn is_of(locale: &str, language: &str) -> bool {
    locale.split('-').next() == Some(language)
}

/// The language that the user has chosen over the browser's.
pub fn chosen() -> Option<String> {
    storage::local()?.get_item(CHOICE).ok()?
}

/// Reloads the page in a language or, given no code, in the browser's.
pub fn choose(code: &str) {
    storage::local().map(|storage| match code {
        "" => storage.remove_item(CHOICE),
        _ => storage.set_item(CHOICE, code),
    });
    window().location().reload().ok();
}

pub fn current() -> &'static str {
    JAPANESE.get().map_or("en", |_| "ja")
}

/// If the translations cannot be downloaded, the page stays English.
pub async fn load() {
    let mut wanted = chosen().into_iter().chain(preferred());
    let first = wanted.find(|locale| LANGUAGES.iter().any(|(code, _)| is_of(locale, code)));
    if first.is_some_and(|locale| is_of(&locale, "ja"))
        && let Ok(translations) = parts::read_japanese().await
    {
        JAPANESE.get_or_init(|| translations);
        (document().document_element()).map(|page| page.set_attribute("lang", "ja"));
    }
}

/// For the texts of tables, which are constants and so cannot use [`t!`].
pub fn translate(english: &'static str) -> &'static str {
    let translated = JAPANESE.get().and_then(|table| table.get(english));
    translated.map_or_else(
        || english.split_once('|').map_or(english, |it| it.0),
        |text| text,
    )
}

/// Such as "1 day 23 hours".
pub fn period(period: &Period) -> String {
    let english = period.describe();
    if current() == "en" {
        return english;
    }
    let words: Vec<&str> = english.trim_start_matches("minus ").split(' ').collect();
    let part = |&[amount, unit]: &[&str; 2]| match unit.trim_end_matches('s') {
        "year" => t!("{0} years", amount),
        "month" => t!("{0} months", amount),
        "week" => t!("{0} weeks", amount),
        "day" => t!("{0} days", amount),
        "hour" => t!("{0} hours", amount),
        "minute" => t!("{0} minutes", amount),
        "second" => t!("{0} seconds", amount),
        _ => format!("{amount} {unit}"),
    };
    let sign = if english.starts_with("minus") {
        "−"
    } else {
        ""
    };
    sign.to_owned() + &Vec::from_iter(words.as_chunks().0.iter().map(part)).join(" ")
}

/// Values are not searched for placeholders themselves.
pub fn fill(text: &str, values: &[&dyn Display]) -> String {
    let mut parts = text.split('{');
    let mut filled = String::from(parts.next().unwrap_or_default());
    for part in parts {
        let (number, rest) = part.split_once('}').unwrap_or_default();
        filled += &match number.parse().ok().and_then(|at: usize| values.get(at)) {
            Some(value) => format!("{value}{rest}"),
            None => format!("{{{part}"),
        };
    }
    filled
}
