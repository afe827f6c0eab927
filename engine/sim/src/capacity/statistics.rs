//! Means with their uncertainty, and percentiles, in memory that does not grow with the number of cases.
//!
//! Cases that follow each other meet the same queue, so they are not independent. Long stretches of them nearly
//! are, and replications wholly. Each observation therefore belongs to one of ten or more such groups, and the
//! uncertainty comes from how much the groups differ.

use serde::{Deserialize, Serialize};

use super::SECOND;

/// A histogram has 2 to this power of buckets for each doubling, so a percentile is within 0.8%.
const BUCKET_BITS: u32 = 6;
const BUCKET_SHIFT: u32 = f64::MANTISSA_DIGITS - 1 - BUCKET_BITS;
const FIRST_BUCKET: u64 = 1_f64.to_bits() >> BUCKET_SHIFT;

/// A mean, and half the width of its 95% confidence interval. Too short a run has no margin.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    pub mean: f64,
    pub margin: Option<f64>,
}

/// How long something takes, in seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Times {
    pub mean: f64,
    /// Half the width of the mean's 95% confidence interval.
    pub margin: Option<f64>,
    pub median: f64,
    pub p95: f64,
    pub max: f64,
}

/// The 97.5th percentile of Student's t.
fn student(freedom: usize) -> f64 {
    const FEW: [f64; 4] = [12.706, 4.303, 3.182, 2.776];
    let inverse = 1.0 / freedom as f64;
    // The Cornish-Fisher expansion, good to 0.2% from five degrees of freedom.
    let expansion = 1.959_964 + inverse * (2.372_272 + inverse * (2.822_499 + inverse * 2.555_850));
    FEW.get(freedom - 1).copied().unwrap_or(expansion)
}

/// One total divided by another, such as time by cases, or busy time by working time.
#[derive(Clone, Debug, Default)]
pub struct Ratio {
    groups: Vec<(f64, f64)>,
}

impl Ratio {
    pub fn add(&mut self, group: usize, amount: f64, weight: f64) {
        if group >= self.groups.len() {
            self.groups.resize(group + 1, (0.0, 0.0));
        }
        self.groups[group].0 += amount;
        self.groups[group].1 += weight;
    }

    pub fn amount(&self) -> f64 {
        self.groups.iter().map(|group| group.0).sum()
    }

    pub fn weight(&self) -> f64 {
        self.groups.iter().map(|group| group.1).sum()
    }

    /// In multiples of `unit`.
    pub fn estimate(&self, unit: f64) -> Estimate {
        let weight = self.weight();
        if weight <= 0.0 {
            return Estimate::default();
        }
        let mean = self.amount() / weight;
        let residuals = self
            .groups
            .iter()
            .filter(|group| **group != (0.0, 0.0))
            .map(|group| group.0 - mean * group.1);
        let (count, squares) = residuals.fold((0, 0.0), |(count, sum), residual| {
            (count + 1, sum + residual * residual)
        });
        let error = || (squares * count as f64 / (count - 1) as f64).sqrt() / weight;
        Estimate {
            mean: mean / unit,
            margin: (count > 1).then(|| student(count - 1) * error() / unit),
        }
    }
}

/// Observed lengths of time, in milliseconds.
#[derive(Clone, Debug, Default)]
pub struct Sample {
    pub total: Ratio,
    /// The first is for less than a millisecond.
    buckets: Vec<u64>,
    range: Option<(f64, f64)>,
}

impl Sample {
    pub fn add(&mut self, group: usize, millis: f64) {
        self.total.add(group, millis, 1.0);
        let (min, max) = self.range.unwrap_or((millis, millis));
        self.range = Some((min.min(millis), max.max(millis)));
        let bucket = if millis < 1.0 {
            0
        } else {
            ((millis.to_bits() >> BUCKET_SHIFT) - FIRST_BUCKET + 1) as usize
        };
        if bucket >= self.buckets.len() {
            self.buckets.resize(bucket + 1, 0);
        }
        self.buckets[bucket] += 1;
    }

    fn percentile(&self, share: f64) -> f64 {
        let (wanted, mut seen) = (share * self.total.weight(), 0);
        let bucket = self.buckets.iter().position(|count| {
            seen += count;
            seen as f64 >= wanted
        });
        let middle = match bucket.unwrap_or(0) as u64 {
            0 => 0.0,
            bucket => f64::from_bits(
                (bucket - 1 + FIRST_BUCKET) << BUCKET_SHIFT | 1 << (BUCKET_SHIFT - 1),
            ),
        };
        self.range
            .map_or(0.0, |(min, max)| middle.max(min).min(max))
    }

    pub fn times(&self) -> Times {
        let Estimate { mean, margin } = self.total.estimate(SECOND);
        Times {
            mean,
            margin,
            median: self.percentile(0.5) / SECOND,
            p95: self.percentile(0.95) / SECOND,
            max: self.range.map_or(0.0, |(_, max)| max / SECOND),
        }
    }
}

/// A count that goes up and down, and its sum over time.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gauge {
    pub level: u32,
    area: f64,
    since: f64,
}

impl Gauge {
    pub fn change(&mut self, now: f64, by: i32) {
        self.area += f64::from(self.level) * (now - self.since);
        (self.level, self.since) = (self.level.saturating_add_signed(by), now);
    }

    /// The sum since this was last asked.
    pub fn take_area(&mut self, now: f64) -> f64 {
        self.change(now, 0);
        std::mem::take(&mut self.area)
    }
}
