//! Stretches of time drawn in lanes, one lane for each thread.

use anyhow::Result;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::axis::{Axis, Unit};
use super::canvas::{self, GRID, Key};
use super::page::Figure;
use super::table::Table;
use super::units::rounded;

const LANE_HEIGHT: i32 = 44;
const AXIS_HEIGHT: i32 = 50;
const LABEL_WIDTH: i32 = 90;
/// In pixels. A pause is far shorter than a pixel, and must still show.
const NARROWEST_SPAN: i32 = 2;

/// Something that a thread can be doing. Later kinds are drawn over earlier ones.
pub struct Kind {
    pub label: &'static str,
    pub colour: RGBColor,
}

/// A stretch of one lane, in seconds.
pub struct Span {
    /// An index into the timeline's kinds.
    pub kind: usize,
    pub start: f64,
    pub end: f64,
}

/// A figure of labelled lanes.
pub struct Timeline {
    pub name: String,
    pub title: String,
    pub caption: String,
    pub kinds: Vec<Kind>,
    pub lanes: Vec<(String, Vec<Span>)>,
}

impl Timeline {
    pub fn draw(self) -> Result<Figure> {
        let rows = self.lanes.iter().flat_map(|(lane, spans)| {
            spans.iter().map(|span| {
                vec![
                    lane.clone(),
                    self.kinds[span.kind].label.to_owned(),
                    rounded(span.start, 9),
                    rounded(span.end, 9),
                ]
            })
        });
        Ok(Figure {
            svg: self.to_svg()?,
            data: Table::new(["Lane", "Activity", "Start (s)", "End (s)"], rows),
            name: self.name,
            caption: self.caption,
        })
    }

    fn to_svg(&self) -> Result<String> {
        let spans = || self.lanes.iter().flat_map(|(_, spans)| spans);
        let time = Axis::linear("Time", Unit::Seconds)
            .fit(spans().flat_map(|span| [span.start, span.end]));
        let used = || {
            self.kinds
                .iter()
                .enumerate()
                .filter(|(index, _)| spans().any(|span| span.kind == *index))
        };
        let legend: Vec<_> = used()
            .map(|(_, kind)| (kind.label, Key::Block(kind.colour)))
            .collect();
        let lanes = self.lanes.len() as i32;

        canvas::render(
            &self.title,
            &legend,
            lanes * LANE_HEIGHT + AXIS_HEIGHT + 16,
            |area| {
                let title = time.title();
                let mut chart = ChartBuilder::on(area)
                    .margin_left(LABEL_WIDTH)
                    .x_label_area_size(AXIS_HEIGHT)
                    .build_cartesian_2d(time, 0..1)?;
                chart
                    .configure_mesh()
                    .disable_y_mesh()
                    .bold_line_style(GRID)
                    .label_style(canvas::font())
                    .x_desc(title)
                    .draw()?;

                let pixel =
                    |seconds| chart.backend_coord(&(seconds, 0)).0 - area.get_base_pixel().0;
                for (row, (label, spans)) in (0..).zip(&self.lanes) {
                    let middle = row * LANE_HEIGHT + LANE_HEIGHT / 2;
                    area.draw_text(
                        label,
                        &canvas::font().pos(Pos::new(HPos::Right, VPos::Center)),
                        (LABEL_WIDTH - 8, middle),
                    )?;
                    for (index, kind) in used() {
                        let of_kind = spans.iter().filter(|span| span.kind == index);
                        for (left, right) in
                            merged(of_kind.map(|span| (pixel(span.start), pixel(span.end))))
                        {
                            area.draw(&Rectangle::new(
                                [(left, middle - 15), (right, middle + 15)],
                                kind.colour.filled(),
                            ))?;
                        }
                    }
                }
                Ok(())
            },
        )
    }
}

/// Widens spans of pixels until they show, and joins those that then touch.
fn merged(spans: impl Iterator<Item = (i32, i32)>) -> Vec<(i32, i32)> {
    let mut spans: Vec<_> = spans
        .map(|(left, right)| (left, right.max(left + NARROWEST_SPAN)))
        .collect();
    spans.sort_unstable();
    spans.dedup_by(|next, kept| {
        let touches = next.0 <= kept.1;
        if touches {
            kept.1 = kept.1.max(next.1);
        }
        touches
    });
    spans
}
