//! What every SVG shares: size, type, colours, title and legend.

use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::series::Mark;
use super::text::{printable, shortened};

/// Narrow, so that the type is still legible when a phone scales the figure down.
const WIDTH: i32 = 560;
const MARGIN: i32 = 14;
const TITLE_HEIGHT: i32 = 38;
const LEGEND_ROW: i32 = 22;
const KEY_WIDTH: i32 = 32;
const CHARACTER_WIDTH: i32 = 8;
const LONGEST_LABEL: usize = 54;

/// Okabe and Ito's palette, which survives the common kinds of colour blindness. Its yellow is
/// left out, as too faint on white.
const PALETTE: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(0, 0, 0),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
];
pub const GRID: RGBColor = RGBColor(226, 226, 226);

pub type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

pub fn colour(style: usize) -> RGBColor {
    PALETTE[style % PALETTE.len()]
}

pub fn font() -> TextStyle<'static> {
    ("sans-serif", 20).into()
}

/// The sample that stands beside a label in the legend.
pub enum Key {
    Series(usize, Mark),
    Block(RGBColor),
}

/// Draws the title and legend, and has `body` fill the `height` pixels below them.
pub fn render(
    title: &str,
    legend: &[(&str, Key)],
    height: i32,
    body: impl FnOnce(&Area) -> Result<()>,
) -> Result<String> {
    let labels: Vec<_> = legend
        .iter()
        .map(|(label, _)| shortened(&printable(label), LONGEST_LABEL))
        .collect();
    let places = flow(&labels);
    let header = places
        .last()
        .map_or(TITLE_HEIGHT, |(_, y)| y + LEGEND_ROW / 2);
    let left = Pos::new(HPos::Left, VPos::Center);

    let mut svg = String::new();
    {
        let root = SVGBackend::with_string(&mut svg, (WIDTH as u32, (header + height) as u32))
            .into_drawing_area();
        root.fill(&WHITE)?;
        let heading = TextStyle::from(("sans-serif", 23, FontStyle::Bold)).pos(left);
        root.draw_text(&printable(title), &heading, (MARGIN, 20))?;
        for (((_, key), label), &(x, y)) in legend.iter().zip(&labels).zip(&places) {
            draw_key(&root, key, (x, y))?;
            root.draw_text(label, &font().pos(left), (x + KEY_WIDTH, y))?;
        }
        body(&root.margin(header + 10, 6, 6, MARGIN + 6))?;
        root.present()?;
    }
    Ok(svg)
}

/// Places legend entries in columns as wide as the widest needs.
fn flow(labels: &[String]) -> Vec<(i32, i32)> {
    let longest = labels
        .iter()
        .map(|label| label.chars().count())
        .max()
        .unwrap_or(0) as i32;
    let room = WIDTH - 2 * MARGIN;
    let columns = (room / (KEY_WIDTH + (longest + 1) * CHARACTER_WIDTH)).max(1);
    (0..labels.len() as i32)
        .map(|index| {
            (
                MARGIN + index % columns * (room / columns),
                TITLE_HEIGHT + LEGEND_ROW / 2 + index / columns * LEGEND_ROW,
            )
        })
        .collect()
}

fn draw_key(area: &Area, key: &Key, (x, y): (i32, i32)) -> Result<()> {
    let end = x + KEY_WIDTH - 6;
    match *key {
        Key::Block(fill) => area.draw(&Rectangle::new(
            [(x + 6, y - 7), (end, y + 7)],
            fill.filled(),
        ))?,
        Key::Series(style, mark) => {
            draw_line(area, style, mark, vec![(x, y), (end, y)])?;
            draw_dots(area, style, mark, &[((x + end) / 2, y)])?;
        }
    }
    Ok(())
}

/// Draws the line through `pixels`, if `mark` has one.
pub fn draw_line(area: &Area, style: usize, mark: Mark, pixels: Vec<(i32, i32)>) -> Result<()> {
    let stroke = colour(style).stroke_width(2);
    match mark {
        Mark::Dots => {}
        Mark::Line | Mark::DotsOnLine => area.draw(&PathElement::new(pixels, stroke))?,
        Mark::DashedLine | Mark::DotsOnDashedLine => area.draw(
            &plotters::element::DashedPathElement::new(pixels, 5, 5, stroke),
        )?,
    }
    Ok(())
}

/// Draws a dot on each of `pixels`, if `mark` has them. The shape repeats what the colour says.
pub fn draw_dots(area: &Area, style: usize, mark: Mark, pixels: &[(i32, i32)]) -> Result<()> {
    if matches!(mark, Mark::Line | Mark::DashedLine) {
        return Ok(());
    }
    let crowded = pixels.len() > 100;
    let highest = (0..pixels.len()).min_by_key(|&index| pixels[index].1);
    for (index, &(x, y)) in pixels.iter().enumerate() {
        // In a crowd, the worst point must not be taken for a speck.
        let faint = crowded && Some(index) != highest;
        let (size, opacity) = if faint { (2, 0.6) } else { (4, 1.0) };
        let fill = colour(style).mix(opacity).filled();
        match style % 3 {
            0 => area.draw(&Circle::new((x, y), size, fill))?,
            1 => area.draw(&TriangleMarker::new((x, y), size + 2, fill))?,
            _ => area.draw(&Rectangle::new(
                [(x - size, y - size), (x + size, y + size)],
                fill,
            ))?,
        }
    }
    Ok(())
}
