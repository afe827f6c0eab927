//! Where cases wait, on the canvas and in the outline.

use std::sync::Arc;

use leptos::prelude::*;
use tabane_sim::capacity::words::short_time;
use tabane_sim::capacity::{Activity, Report};

use super::Capacity;
use crate::Studio;
use crate::document::Document;
use crate::language::t;
use crate::overlay::{Heat, Overlay};

pub fn total_wait(activity: &Activity) -> f64 {
    activity.wait.mean * activity.count as f64
}

fn overlay(document: &Document, report: &Report) -> Overlay {
    let all: f64 = report.activities.values().map(total_wait).sum();
    let heat = report.activities.iter().filter_map(|(id, activity)| {
        let own = total_wait(activity);
        let words = match own > 0.0 {
            true => t!("Waits {0}", short_time(activity.wait.mean, None)),
            false => t!("No wait").into(),
        };
        let heat = Heat::new(own, all, words);
        Some((document.find(id)?.key, heat))
    });
    Overlay {
        heat: heat.collect(),
        ..Overlay::default()
    }
}

/// Selects where cases wait most, unless the user has selected something.
pub fn point_at_bottleneck(studio: Studio, report: &Report) {
    let draft = studio.current();
    let waits = report
        .activities
        .iter()
        .map(|(id, it)| (id, total_wait(it)));
    let worst = waits
        .filter(|it| it.1 > 0.0)
        .max_by(|a, b| a.1.total_cmp(&b.1));
    let node = worst.and_then(|(id, _)| draft.find(id));
    if let Some(node) = node.filter(|_| studio.selection.get_untracked() == draft.root().key) {
        studio.select(node.key);
    }
}

/// Tracks the report. It leaves another mode's overlay alone.
pub fn show(capacity: Capacity, is_open: bool) {
    let (studio, report) = (capacity.studio, capacity.report.get());
    let Some(report) = report.filter(|_| is_open && !capacity.is_stale.get()) else {
        if studio
            .overlay
            .get_untracked()
            .is_some_and(|overlay| !overlay.heat.is_empty())
        {
            studio.overlay.set(None);
        }
        return;
    };
    let variant = report
        .variant
        .as_deref()
        .filter(|_| capacity.maps_variant.get());
    studio.overlay.set(Some(Arc::new(overlay(
        &studio.current(),
        variant.unwrap_or(&report),
    ))));
}
