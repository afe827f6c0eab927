//! Where cases wait, on the canvas and in the outline.

use std::sync::Arc;

use leptos::prelude::*;
use tabane_sim::capacity::words::{percent, short_time};
use tabane_sim::capacity::{Activity, Report};

use super::Capacity;
use crate::Studio;
use crate::document::Document;
use crate::language::t;
use crate::overlay::{Heat, Overlay};

/// The shares of all waiting from which an activity is one shade warmer.
const SHADES: [f64; 4] = [0.01, 0.1, 0.3, 0.6];

pub fn total_wait(activity: &Activity) -> f64 {
    activity.wait.mean * activity.count as f64
}

fn overlay(document: &Document, report: &Report) -> Overlay {
    let all: f64 = report.activities.values().map(total_wait).sum();
    let heat = report.activities.iter().filter_map(|(id, activity)| {
        let share = if all > 0.0 {
            total_wait(activity) / all
        } else {
            0.0
        };
        let level = SHADES.iter().filter(|&&least| share >= least).count();
        let wait = short_time(activity.wait.mean, None);
        let heat = Heat {
            level,
            share: percent(share),
            words: if share > 0.0 {
                t!("Waits {0}", wait)
            } else {
                t!("No wait").into()
            },
        };
        Some((document.find(id)?.key, heat))
    });
    Overlay {
        heat: heat.collect(),
        ..Overlay::default()
    }
}

/// Selects where cases wait most, unless the user has selected something.
pub fn point_at_bottleneck(studio: Studio, report: &Report) {
    let draft = studio.draft();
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
        &studio.draft(),
        variant.unwrap_or(&report),
    ))));
}
