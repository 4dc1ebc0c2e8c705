//! Series drawn against two axes.

use anyhow::Result;
use plotters::prelude::*;

use super::axis::Axis;
use super::canvas::{self, GRID, Key};
use super::page::Figure;
use super::series::{Mark, Series};
use super::table::Table;
use super::units::rounded;

const HEIGHT: i32 = 330;

/// A figure of points and lines.
pub struct Chart {
    /// The stem of its files' names.
    pub name: String,
    pub title: String,
    pub caption: String,
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
}

impl Chart {
    pub fn draw(self) -> Result<Figure> {
        let rows = self.series.iter().flat_map(|series| {
            series
                .points
                .iter()
                .map(|&(x, y)| vec![series.label.clone(), rounded(x, 9), rounded(y, 9)])
        });
        Ok(Figure {
            svg: self.to_svg()?,
            data: Table::new(
                ["Series".to_owned(), self.x.column(), self.y.column()],
                rows,
            ),
            name: self.name,
            caption: self.caption,
        })
    }

    fn to_svg(&self) -> Result<String> {
        let points = || self.series.iter().flat_map(|series| &series.points);
        let x = self.x.fit(points().map(|point| point.0));
        let y = self.y.fit(points().map(|point| point.1));
        let legend: Vec<_> = self
            .series
            .iter()
            .map(|series| {
                (
                    series.label.as_str(),
                    Key::Series(series.style, series.mark),
                )
            })
            .collect();

        canvas::render(&self.title, &legend, HEIGHT, |area| {
            let (x_title, y_title) = (x.title(), y.title());
            let mut chart = ChartBuilder::on(area)
                .x_label_area_size(50)
                .y_label_area_size(86)
                .build_cartesian_2d(x, y)?;
            chart
                .configure_mesh()
                .bold_line_style(GRID)
                .label_style(canvas::font())
                .x_desc(x_title)
                .y_desc(y_title)
                .draw()?;

            let (left, top) = area.get_base_pixel();
            let pixels = |series: &Series| -> Vec<_> {
                let places = series.points.iter().map(|point| chart.backend_coord(point));
                places.map(|(x, y)| (x - left, y - top)).collect()
            };
            // Lines first, since a dense one would hide the dots under it.
            for series in &self.series {
                canvas::draw_line(area, series.style, series.mark, pixels(series))?;
            }
            for series in &self.series {
                // A line through one point would be invisible.
                let dots = if series.points.len() == 1 {
                    Mark::Dots
                } else {
                    series.mark
                };
                canvas::draw_dots(area, series.style, dots, &pixels(series))?;
            }
            Ok(())
        })
    }
}
