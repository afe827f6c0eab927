//! Which correlation sets tell instances apart. BPEL does not say, and lets instances share the others.

use std::collections::BTreeSet;

use tabane_xml::Element;

use crate::declarations::{Declarations, Kind};
use crate::syntax::Bpel;

/// The indexes of the sets whose key only one instance may hold.
pub fn unique_sets<'a>(process: Element<'a>, declarations: &Declarations<'a>) -> BTreeSet<usize> {
    let takes_message = |it: &Element| matches!(it.kind(), "receive" | "onMessage" | "onEvent");
    let finding_sets = |taker: Element<'a>| -> Vec<usize> {
        let correlations = taker.list("correlations");
        let finding = correlations.filter(|it| !it.says_yes("initiate"));
        let sets = finding.filter_map(|it| declarations.named(Kind::CorrelationSet, it, "set"));
        sets.map(|it| it.element.index()).collect()
    };
    let takers = || process.walk().filter(takes_message);
    let alone = takers().map(finding_sets).filter(|it| it.len() == 1);
    let mut unique: BTreeSet<_> = alone.flatten().collect();

    // Only a held key keeps a message that can start an instance from starting a second one.
    let operation = |it: Element<'a>| (it.value("partnerLink"), it.value("operation"));
    let starts =
        |it: &Element| it.is_start_activity() || it.parent().is_some_and(Bpel::is_start_activity);
    let starting: BTreeSet<_> = takers().filter(starts).map(operation).collect();
    for sets in takers()
        .filter(|&it| starting.contains(&operation(it)))
        .map(finding_sets)
    {
        if !sets.iter().any(|it| unique.contains(it)) {
            unique.extend(sets);
        }
    }
    unique
}
