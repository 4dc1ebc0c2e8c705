//! Figures as SVG, their data as CSV, and the page that shows them.

mod axis;
mod canvas;
mod chart;
mod page;
mod recording;
mod sample;
mod series;
mod table;
pub mod text;
pub mod timeline;
pub mod units;

pub use axis::{Axis, PERCENTILE, TIME, Unit};
pub use canvas::colour;
pub use chart::Chart;
pub use page::{Page, Section, create_folder, save};
pub use recording::pauses_over_time;
pub use sample::Sample;
pub use series::{MOST_POINTS, Mark, Series};
pub use table::{Cell, Table};
