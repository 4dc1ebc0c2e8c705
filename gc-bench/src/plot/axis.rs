//! Axes: what they measure, how far they reach and where their ticks go.

use std::ops::Range;

use plotters::coord::ranged1d::{KeyPointHint, NoDefaultFormatting, Ranged, ValueFormatter};
use plotters::coord::types::RangedCoordf64;

use super::sample::Sample;
use super::units::{duration, rounded, time_unit};

const MOST_TICKS: usize = 7;

/// Time since a program started.
pub const TIME: Axis = Axis::linear("Time since start", Unit::Seconds);

/// How far into the tail a latency lies.
pub const PERCENTILE: Axis = Axis::linear("Percentile", Unit::Percentile);

/// What the values on an axis count.
#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    /// Shown in ns, µs, ms or s, whichever suits.
    Seconds,
    /// From 0 to 100, spaced so that each further nine takes the same room.
    Percentile,
    Named(&'static str),
}

impl Unit {
    pub const MEBIBYTES: Self = Self::Named("MiB");
    pub const PERCENT: Self = Self::Named("%");
    /// On a log scale, its ticks double.
    pub const THREADS: Self = Self::Named("threads");
}

/// A quantity, its unit and its scale.
#[derive(Clone, Copy)]
pub struct Axis {
    quantity: &'static str,
    unit: Unit,
    logarithmic: bool,
    /// A value that the axis reaches whatever the data.
    reach: Option<f64>,
    /// The least value that the data can tell from zero.
    resolution: Option<f64>,
}

impl Axis {
    pub const fn linear(quantity: &'static str, unit: Unit) -> Self {
        Self {
            quantity,
            unit,
            logarithmic: false,
            reach: None,
            resolution: None,
        }
    }

    pub const fn log(quantity: &'static str, unit: Unit) -> Self {
        Self {
            logarithmic: true,
            ..Self::linear(quantity, unit)
        }
    }

    /// Extends the axis to `value`.
    pub const fn reaching(mut self, value: f64) -> Self {
        self.reach = Some(value);
        self
    }

    /// Gives zeros a tick of their own on a log scale, which says that they are under `resolution`.
    pub const fn resolving(mut self, resolution: f64) -> Self {
        self.resolution = Some(resolution);
        self
    }

    /// The heading of this axis's column in a CSV file.
    pub fn column(self) -> String {
        let unit = match self.unit {
            Unit::Seconds => "s",
            Unit::Percentile => "%",
            Unit::Named(name) => name,
        };
        format!("{} ({unit})", self.quantity)
    }

    /// Sizes the axis to hold `values`.
    pub fn fit(self, values: impl Iterator<Item = f64>) -> FittedAxis {
        let places: Sample = values
            .chain(self.reach)
            .map(|value| self.place(value))
            .filter(|at| at.is_finite())
            .collect();
        let (low, high) = (places.min(), places.max());
        let range = if self.logarithmic {
            // Most of a decade at least, so that one value alone still has ticks around it.
            let margin = ((high - low) * 0.05).max((0.8 - (high - low)) / 2.0);
            low - margin..high + margin
        } else if high <= 0.0 {
            0.0..1.0
        } else {
            // A log that starts days into a run would otherwise be a sliver at the right.
            let late = self.quantity == TIME.quantity && low > high / 2.0 && low < high;
            let start = if late { low - (high - low) * 0.05 } else { 0.0 };
            start..high + (high - start) * 0.05
        };
        FittedAxis { axis: self, range }
    }

    /// Where `value` lies along the axis, in units that are evenly spaced.
    fn place(self, value: f64) -> f64 {
        let value = match self.resolution {
            Some(resolution) if value == 0.0 => resolution / 2.0,
            _ => value,
        };
        match self.unit {
            Unit::Percentile => -(1.0 - value / 100.0).log10(),
            _ if self.logarithmic => value.log10(),
            _ => value,
        }
    }

    fn value_at(self, place: f64) -> f64 {
        match self.unit {
            Unit::Percentile => 100.0 - 100.0 / 10f64.powf(place),
            _ if self.logarithmic => 10f64.powf(place),
            _ => place,
        }
    }
}

/// An axis with its extent, as a plotters coordinate.
#[derive(Clone)]
pub struct FittedAxis {
    axis: Axis,
    range: Range<f64>,
}

impl FittedAxis {
    /// The text beside the axis.
    pub fn title(&self) -> String {
        let Axis {
            quantity,
            unit,
            logarithmic,
            ..
        } = self.axis;
        match (unit, logarithmic) {
            (Unit::Seconds, true) => format!("{quantity} (log scale)"),
            (Unit::Seconds, false) => format!("{quantity} ({})", self.time_unit().0),
            (Unit::Named(name), true) => format!("{quantity} ({name}, log scale)"),
            _ => self.axis.column(),
        }
    }

    /// The unit of a linear axis of time, and how many of it make a second.
    fn time_unit(&self) -> (&'static str, f64) {
        match self.range.end {
            10_800.0.. => ("h", 1.0 / 3600.0),
            600.0.. => ("min", 1.0 / 60.0),
            end => time_unit(end),
        }
    }

    /// Values that are round in the unit that is shown.
    fn linear_ticks(&self) -> Vec<f64> {
        let scale = match self.axis.unit {
            Unit::Seconds => self.time_unit().1,
            _ => 1.0,
        };
        let shown = RangedCoordf64::from(self.range.start * scale..self.range.end * scale);
        shown
            .key_points(MOST_TICKS)
            .into_iter()
            .map(|tick| tick / scale)
            .collect()
    }

    /// The tick for zeros, if it is in range, in place of those below it or too near to read.
    fn with_zero_tick(&self, mut ticks: Vec<f64>) -> Vec<f64> {
        let zero = self.axis.place(0.0);
        if self.range.contains(&zero) {
            let clear = zero + ((self.range.end - self.range.start) * 0.08).max(0.25);
            ticks.retain(|tick| tick.log10() > clear);
            ticks.insert(0, 0.0);
        }
        ticks
    }

    /// Each further nine, and the median if there is room for it.
    fn percentile_ticks(&self) -> Vec<f64> {
        let nines = (0..=self.range.end as u32).map(|nines| self.axis.value_at(nines.into()));
        nines
            .chain((self.range.end < 4.0).then_some(50.0))
            .collect()
    }

    /// Round values in each decade, as many as fit.
    fn log_ticks(&self) -> Vec<f64> {
        let decades = self.range.start.floor() as i32..=self.range.end.ceil() as i32;
        let ticks = |multiples: &[f64]| -> Vec<f64> {
            let all = decades.clone().flat_map(|decade| {
                multiples
                    .iter()
                    .map(move |multiple| multiple * 10f64.powi(decade))
            });
            all.filter(|tick| self.range.contains(&tick.log10()))
                .collect()
        };
        let finer = [
            ticks(&[1.0, 2.0, 3.0, 5.0, 7.0]),
            ticks(&[1.0, 2.0, 5.0]),
            ticks(&[1.0, 3.0]),
        ];
        if let Some(fitting) = finer.into_iter().find(|ticks| ticks.len() <= MOST_TICKS) {
            return fitting;
        }
        let coarse = ticks(&[1.0]);
        let stride = coarse.len().div_ceil(MOST_TICKS + 1);
        coarse.into_iter().step_by(stride).collect()
    }
}

impl Ranged for FittedAxis {
    type FormatOption = NoDefaultFormatting;
    type ValueType = f64;

    /// On a log scale with no resolution, a zero is drawn on the axis.
    fn map(&self, value: &f64, pixels: (i32, i32)) -> i32 {
        let place = self
            .axis
            .place(*value)
            .clamp(self.range.start, self.range.end);
        RangedCoordf64::from(self.range.clone()).map(&place, pixels)
    }

    fn key_points<Hint: KeyPointHint>(&self, hint: Hint) -> Vec<f64> {
        if hint.weight().allow_light_points() {
            Vec::new()
        } else if self.axis.unit == Unit::Percentile {
            self.percentile_ticks()
        } else if self.axis.logarithmic && self.axis.unit == Unit::THREADS {
            let powers = (0..).map(|power| 2f64.powi(power));
            powers
                .take_while(|tick| tick.log10() < self.range.end)
                .collect()
        } else if self.axis.logarithmic {
            self.with_zero_tick(self.log_ticks())
        } else {
            self.linear_ticks()
        }
    }

    fn range(&self) -> Range<f64> {
        self.axis.value_at(self.range.start)..self.axis.value_at(self.range.end)
    }
}

impl ValueFormatter<f64> for FittedAxis {
    fn format_ext(&self, value: &f64) -> String {
        if let Some(resolution) = self.axis.resolution.filter(|_| *value == 0.0) {
            return format!("< {}", self.format_ext(&resolution));
        }
        match self.axis.unit {
            Unit::Seconds if self.axis.logarithmic => duration(*value),
            Unit::Seconds => rounded(value * self.time_unit().1, 6),
            _ => rounded(*value, 6),
        }
    }
}
