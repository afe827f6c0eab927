//! Static analysis: all that can be said against a process without running it.

use crate::{Finding, Sources};

/// Every finding, in the order of the files. A process without errors is well formed, and all its names resolve.
pub fn check(sources: &Sources) -> Vec<Finding> {
    let problems = sources.services.problems.iter().cloned().map(Finding::from);
    sources.findings.iter().cloned().chain(problems).collect()
}
