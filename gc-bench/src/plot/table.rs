//! Rows of text, for a CSV file, a page or a terminal.

use std::fmt::Display;

use anyhow::Result;

use super::text::inert_cell;
use super::units::{duration, memory, number, rounded};

/// One entry, as a person reads it and as a CSV file holds it.
#[derive(Clone, Default)]
pub struct Cell {
    pub shown: String,
    data: String,
    /// The unit of `data`, which goes in the CSV file's header.
    unit: Option<&'static str>,
}

impl Cell {
    pub fn seconds(value: f64) -> Self {
        Self::figure(duration(value), value, "s")
    }

    pub fn mebibytes(value: f64) -> Self {
        Self::figure(memory(value), value, "MiB")
    }

    pub fn percent(value: f64) -> Self {
        Self::figure(format!("{}%", number(value)), value, "%")
    }

    fn figure(shown: String, value: f64, unit: &'static str) -> Self {
        Self {
            shown,
            data: rounded(value, 9),
            unit: Some(unit),
        }
    }
}

impl<T: Display> From<T> for Cell {
    fn from(text: T) -> Self {
        Self {
            shown: text.to_string(),
            data: text.to_string(),
            unit: None,
        }
    }
}

/// A header and rows of as many cells.
pub struct Table {
    pub header: Vec<String>,
    pub rows: Vec<Vec<Cell>>,
}

impl Table {
    pub fn new(
        header: impl IntoIterator<Item = impl Into<String>>,
        rows: impl IntoIterator<Item = Vec<impl Into<Cell>>>,
    ) -> Self {
        let cells = |row: Vec<_>| row.into_iter().map(Into::into).collect();
        Self {
            header: header.into_iter().map(Into::into).collect(),
            rows: rows.into_iter().map(cells).collect(),
        }
    }

    pub fn to_csv(&self) -> Result<Vec<u8>> {
        // Quoting every label keeps it one cell in a spreadsheet that splits on semicolons too.
        let mut writer = csv::WriterBuilder::new()
            .quote_style(csv::QuoteStyle::NonNumeric)
            .from_writer(Vec::new());
        writer.write_record(self.header.iter().enumerate().map(|(column, heading)| {
            let unit = self.rows.iter().find_map(|row| row[column].unit);
            unit.map_or_else(|| heading.clone(), |unit| format!("{heading} ({unit})"))
        }))?;
        for row in &self.rows {
            writer.write_record(row.iter().map(|cell| inert_cell(&cell.data)))?;
        }
        Ok(writer.into_inner()?)
    }

    /// A Markdown table, aligned so that it also reads well in a terminal.
    pub fn to_markdown(&self) -> String {
        let shown = |row: &Vec<Cell>| row.iter().map(|cell| cell.shown.clone()).collect();
        let mut lines = vec![self.header.clone()];
        lines.extend(self.rows.iter().map(shown));
        let width = |column: usize| lines.iter().map(|row| row[column].chars().count()).max();
        let widths: Vec<usize> = (0..self.header.len()).filter_map(width).collect();
        lines.insert(1, widths.iter().map(|&width| "-".repeat(width)).collect());
        let line = |row: &Vec<String>| {
            let cells: Vec<_> = row
                .iter()
                .zip(&widths)
                .map(|(cell, &width)| format!("{cell:width$}"))
                .collect();
            format!("| {} |\n", cells.join(" | "))
        };
        lines.iter().map(line).collect()
    }
}
