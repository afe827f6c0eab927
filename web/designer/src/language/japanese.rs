//! The Japanese for every text, with a file for each part of the page.

use foldhash::HashMap;

use super::Translations;

const FILES: &[&str] = &[
    include_str!("ja/console.json"),
    include_str!("ja/designer.json"),
    include_str!("ja/history.json"),
    include_str!("ja/operate.json"),
];

pub fn read() -> Translations {
    let read = |file: &&str| -> HashMap<String, String> {
        serde_json::from_str(file).expect("translations are objects of texts")
    };
    let pairs = FILES.iter().flat_map(read);
    (pairs.map(|(english, japanese)| (&*english.leak(), &*japanese.leak()))).collect()
}
