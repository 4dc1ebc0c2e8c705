//! Rows of text, for a CSV file, a page or a terminal.

use anyhow::Result;

use super::text::inert_cell;

/// A header and rows of as many cells.
pub struct Table {
    pub header: Vec<String>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(
        header: impl IntoIterator<Item = impl Into<String>>,
        rows: impl IntoIterator<Item = Vec<String>>,
    ) -> Self {
        Self {
            header: header.into_iter().map(Into::into).collect(),
            rows: rows.into_iter().collect(),
        }
    }

    pub fn to_csv(&self) -> Result<Vec<u8>> {
        // Quoting every label keeps it one cell in a spreadsheet that splits on semicolons too.
        let mut writer = csv::WriterBuilder::new()
            .quote_style(csv::QuoteStyle::NonNumeric)
            .from_writer(Vec::new());
        for row in self.lines() {
            writer.write_record(row.iter().map(|cell| inert_cell(cell)))?;
        }
        Ok(writer.into_inner()?)
    }

    /// A Markdown table, aligned so that it also reads well in a terminal.
    pub fn to_markdown(&self) -> String {
        let width = |column: usize| self.lines().map(|row| row[column].chars().count()).max();
        let widths: Vec<usize> = (0..self.header.len()).filter_map(width).collect();
        let rule: Vec<String> = widths.iter().map(|&width| "-".repeat(width)).collect();
        let line = |row: &Vec<String>| {
            let cells: Vec<_> = row
                .iter()
                .zip(&widths)
                .map(|(cell, &width)| format!("{cell:width$}"))
                .collect();
            format!("| {} |\n", cells.join(" | "))
        };
        [&self.header, &rule]
            .into_iter()
            .chain(&self.rows)
            .map(line)
            .collect()
    }

    fn lines(&self) -> impl Iterator<Item = &Vec<String>> {
        std::iter::once(&self.header).chain(&self.rows)
    }
}
