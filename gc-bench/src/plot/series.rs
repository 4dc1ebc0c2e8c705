//! One set of points, and how to keep a huge one small.

/// More points than this are thinned.
pub const MOST_POINTS: usize = 1600;
/// About one for each pixel across a chart.
const COLUMNS: f64 = 400.0;

/// How a series is drawn.
#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Dots,
    Line,
    DashedLine,
    DotsOnLine,
    DotsOnDashedLine,
}

/// Labelled points in ascending order of x.
pub struct Series {
    pub label: String,
    /// Picks the colour and the shape of the dots. Series about the same thing share it.
    pub style: usize,
    pub mark: Mark,
    pub points: Vec<(f64, f64)>,
}

impl Series {
    /// Of very many points, keeps the lowest, the highest and two others in each column of pixels.
    pub fn new(
        label: impl Into<String>,
        style: usize,
        mark: Mark,
        points: impl IntoIterator<Item = (f64, f64)>,
    ) -> Self {
        let mut points: Vec<_> = points.into_iter().collect();
        points.sort_by(|a, b| a.0.total_cmp(&b.0));
        if points.len() > MOST_POINTS {
            points = thin(&mut points);
        }
        Self {
            label: label.into(),
            style,
            mark,
            points,
        }
    }
}

fn thin(points: &mut [(f64, f64)]) -> Vec<(f64, f64)> {
    let (first, last) = (points[0].0, points[points.len() - 1].0);
    let column = |point: &(f64, f64)| ((point.0 - first) / (last - first) * COLUMNS) as u32;
    let mut kept = Vec::new();
    for group in points.chunk_by_mut(|a, b| column(a) == column(b)) {
        // Picked by position, these two are a fair sample, and fill in the cloud between the extremes.
        let mut chosen = vec![group[group.len() / 3], group[group.len() * 2 / 3]];
        group.sort_unstable_by(|a, b| a.1.total_cmp(&b.1));
        chosen.extend([group[0], group[group.len() - 1]]);
        chosen.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        chosen.dedup();
        kept.extend(chosen);
    }
    kept
}
