//! What is compared, and how it is laid out.

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::child::Finished;
use crate::plot::units::{mebibytes, number};
use crate::plot::{Cell, Sample, Table};

/// One run of one program. A figure that it does not report is zero.
#[derive(Deserialize)]
pub struct Measurement {
    pub checksum: u64,
    wall_s: f64,
    #[serde(default)]
    pause_p99_us: f64,
    #[serde(default)]
    stall_max_us: f64,
    op_p999_us: f64,
    op_max_us: f64,
    #[serde(skip)]
    cpu_s: f64,
    #[serde(skip)]
    pub resident_mib: f64,
}

impl Measurement {
    /// The program's own last line, with CPU time and peak memory as the kernel counted them.
    pub fn of(Finished { stdout, usage }: Finished) -> Result<Self> {
        let line = stdout.lines().next_back().unwrap_or_default();
        Ok(Self {
            cpu_s: (usage.utime + usage.stime).as_secs_f64(),
            resident_mib: mebibytes(usage.maxrss),
            ..serde_json::from_str(line).context("its output is not a report")?
        })
    }
}

struct Column {
    heading: &'static str,
    figure: fn(&Measurement) -> f64,
    show: fn(f64) -> Cell,
}

const COLUMNS: [Column; 7] = [
    Column {
        heading: "Time",
        figure: |run| run.wall_s,
        show: Cell::seconds,
    },
    Column {
        heading: "CPU",
        figure: |run| run.cpu_s,
        show: Cell::seconds,
    },
    Column {
        heading: "Peak memory",
        figure: |run| run.resident_mib,
        show: Cell::mebibytes,
    },
    Column {
        heading: "Pause p99",
        figure: |run| run.pause_p99_us / 1e6,
        show: Cell::seconds,
    },
    Column {
        heading: "Operation p99.9",
        figure: |run| run.op_p999_us / 1e6,
        show: Cell::seconds,
    },
    Column {
        heading: "Operation max",
        figure: |run| run.op_max_us / 1e6,
        show: Cell::seconds,
    },
    Column {
        heading: "Worst stall",
        figure: |run| run.stall_max_us / 1e6,
        show: Cell::seconds,
    },
];

fn column(heading: &str) -> usize {
    let found = COLUMNS.iter().position(|column| column.heading == heading);
    found.expect("a column has that heading")
}

/// A program's median for each column.
pub struct Row {
    program: String,
    medians: [f64; COLUMNS.len()],
}

impl Row {
    pub fn new(program: &str, runs: &[Measurement]) -> Self {
        let medians =
            COLUMNS.map(|column| runs.iter().map(column.figure).collect::<Sample>().median());
        Self {
            program: program.to_owned(),
            medians,
        }
    }
}

/// One workload's rows, with ours first.
pub struct Comparison {
    pub workload: String,
    pub rows: Vec<Row>,
}

impl Comparison {
    /// A peer's figure over ours, if both have one.
    fn ratio(&self, row: &Row, column: usize) -> Option<f64> {
        let (theirs, ours) = (row.medians[column], self.rows[0].medians[column]);
        (theirs > 0.0 && ours > 0.0).then(|| theirs / ours)
    }

    /// Our figure under this heading.
    pub fn ours(&self, heading: &str) -> Cell {
        let index = column(heading);
        let median = Some(self.rows[0].medians[index]).filter(|&median| median > 0.0);
        median.map(COLUMNS[index].show).unwrap_or_default()
    }

    /// The ratio of the best of the programs whose names start with `peer`.
    pub fn best_ratio(&self, peer: &str, heading: &str) -> Option<f64> {
        let rows = self.rows.iter().filter(|row| row.program.starts_with(peer));
        (rows.filter_map(|row| self.ratio(row, column(heading)))).min_by(f64::total_cmp)
    }

    /// A sentence that names every figure on which a peer beats us.
    pub fn losses(&self) -> Option<String> {
        let lost = COLUMNS.iter().enumerate().filter_map(|(index, column)| {
            let ahead = self
                .rows
                .iter()
                .filter(|row| self.ratio(row, index).is_some_and(|ratio| ratio < 1.0));
            let ahead: Vec<_> = ahead.map(|row| row.program.as_str()).collect();
            (!ahead.is_empty()).then(|| format!("{} ({})", column.heading, ahead.join(", ")))
        });
        let lost: Vec<_> = lost.collect();
        (!lost.is_empty()).then(|| {
            format!(
                "On {}, gc-core is behind in: {}.",
                self.workload,
                lost.join("; ")
            )
        })
    }

    fn cells(&self, place: usize, row: &Row) -> Vec<Cell> {
        let figures = COLUMNS.iter().enumerate().map(|(index, column)| {
            if row.medians[index] == 0.0 {
                return Cell::default();
            }
            let mut cell = (column.show)(row.medians[index]);
            if let Some(ratio) = self.ratio(row, index).filter(|_| place > 0) {
                cell.shown += &format!(" ({}×)", number(ratio));
            }
            cell
        });
        [&self.workload, &row.program]
            .map(Cell::from)
            .into_iter()
            .chain(figures)
            .collect()
    }
}

pub fn table(comparisons: &[Comparison]) -> Table {
    let header = ["Workload", "Program"]
        .into_iter()
        .chain(COLUMNS.map(|column| column.heading));
    let rows = comparisons.iter().flat_map(|comparison| {
        comparison
            .rows
            .iter()
            .enumerate()
            .map(|(place, row)| comparison.cells(place, row))
    });
    Table::new(header, rows)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn best_ratio_is_that_of_the_peer_that_does_best_in_each_column() {
        let row = |(program, time, cpu): (&str, f64, f64)| Row {
            program: program.to_owned(),
            medians: [time, cpu, 0.0, 0.0, 0.0, 0.0, 0.0],
        };
        let rows = [
            ("gc-core", 2.0, 2.0),
            ("Go", 1.0, 1.0),
            ("Java A", 4.0, 8.0),
            ("Java B", 6.0, 3.0),
        ];
        let comparison = Comparison {
            workload: String::new(),
            rows: rows.map(row).into(),
        };
        let ratios =
            ["Time", "CPU", "Pause p99"].map(|heading| comparison.best_ratio("Java", heading));
        assert_eq!(ratios, [Some(2.0), Some(1.5), None]);
    }
}
