//! One self-contained HTML page, with each figure's SVG and CSV beside it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::table::Table;

/// A drawn figure and the data in it.
pub struct Figure {
    /// The stem of its files' names.
    pub name: String,
    pub caption: String,
    pub svg: String,
    pub data: Table,
}

/// Figures and tables about one question.
#[derive(Default)]
pub struct Section {
    pub heading: &'static str,
    pub paragraphs: Vec<String>,
    pub figures: Vec<Figure>,
    /// Each with the stem of its CSV file's name.
    pub tables: Vec<(&'static str, Table)>,
}

impl Section {
    /// The tables, captions and paragraphs.
    pub fn to_markdown(&self) -> String {
        let tables = self.tables.iter().map(|(_, table)| table.to_markdown());
        let captions = self
            .figures
            .iter()
            .map(|figure| format!("`{}.svg`: {}\n", figure.name, figure.caption));
        let paragraphs = self.paragraphs.iter().map(|text| format!("{text}\n"));
        tables
            .chain(captions)
            .chain(paragraphs)
            .collect::<Vec<_>>()
            .join("\n")
    }
}

/// A page of sections.
pub struct Page {
    pub title: &'static str,
    pub introduction: String,
    pub sections: Vec<Section>,
}

/// Makes the output folder. Call it before slow work, so that a bad path fails at once.
pub fn create_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)
        .with_context(|| format!("cannot create the folder {}", folder.display()))
}

/// Writes a file, naming it in the error.
pub fn save(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    fs::write(path, contents).with_context(|| format!("cannot write {}", path.display()))
}

impl Page {
    /// Writes every file into `folder`, and returns the page's path.
    pub fn write(&self, folder: &Path) -> Result<PathBuf> {
        for section in &self.sections {
            for Figure {
                name, svg, data, ..
            } in &section.figures
            {
                save(&folder.join(format!("{name}.svg")), svg)?;
                save(&folder.join(format!("{name}.csv")), data.to_csv()?)?;
            }
            for (name, table) in &section.tables {
                save(&folder.join(format!("{name}.csv")), table.to_csv()?)?;
            }
        }
        let index = folder.join("index.html");
        save(&index, self.to_html().into_string())?;
        Ok(index)
    }

    /// The captions and tables, without the pictures.
    pub fn to_markdown(&self) -> String {
        let sections = self
            .sections
            .iter()
            .map(|section| format!("\n## {}\n\n{}", section.heading, section.to_markdown()));
        format!(
            "# {}\n\n{}\n{}",
            self.title,
            self.introduction,
            sections.collect::<String>()
        )
    }

    fn to_html(&self) -> Markup {
        html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    title { (self.title) }
                    style { (PreEscaped(include_str!("page.css"))) }
                }
                body {
                    h1 { (self.title) }
                    p { (self.introduction) }
                    @for section in &self.sections {
                        h2 { (section.heading) }
                        @for text in &section.paragraphs { p { (text) } }
                        div.figures { @for figure in &section.figures { (figure_html(figure)) } }
                        @for (name, table) in &section.tables { (table_html(name, table)) }
                    }
                }
            }
        }
    }
}

fn figure_html(figure: &Figure) -> Markup {
    html! {
        figure id=(figure.name) {
            // plotters has escaped every text in the SVG.
            div role="img" aria-label=(figure.caption) { (PreEscaped(&figure.svg)) }
            figcaption {
                (figure.caption) " "
                a href={ (figure.name) ".svg" } { "SVG" } "\u{a0}"
                a href={ (figure.name) ".csv" } { "CSV" }
            }
        }
    }
}

fn table_html(name: &str, table: &Table) -> Markup {
    html! {
        div.table {
            table {
                tr { @for cell in &table.header { th { (cell) } } }
                @for row in &table.rows { tr { @for cell in row { td { (cell.shown) } } } }
            }
        }
        p.data { a href={ (name) ".csv" } { "CSV" } }
    }
}
