//! One `gctrace` line, in any of the forms that Go has printed since 1.5:
//!
//! ```text
//! gc N @Ts P%: a+b+c ms clock, d+e/f/g+h ms cpu, X->Y->Z MB, G MB goal, ..., K P
//! ```
//!
//! Go 1.5 had three concurrent phases in place of `b`. gc-core ends a minor cycle's line with
//! `(minor)`, and adds a line of its own for a peak that no cycle has reported: `gc-core @Ts: X MB peak`.

/// Past this a figure is damage, not data: it is 30,000 years in seconds, or an exbibyte in MiB.
const LARGEST_FIGURE: f64 = 1e12;

/// The shortest time that a line can give, in seconds. It prints anything less as 0.
pub const RESOLUTION: f64 = 1e-6;

/// What a line says of its cycle. Times are in seconds, and sizes in MiB.
#[derive(Clone, Copy)]
pub struct Cycle {
    pub number: u64,
    pub start: f64,
    pub end: f64,
    /// The collector's share of the processors since the program began, rounded down.
    pub percent: Option<f64>,
    /// The longer of the opening and the closing pause.
    pub pause: f64,
    /// Pauses, assists and background marking. Like Go's own percentage, it leaves out idle time.
    pub cpu: f64,
    pub assist_cpu: f64,
    /// Marking on processors that the program was not using.
    pub idle_cpu: f64,
    pub peak_heap: f64,
    pub live_heap: f64,
    /// `None` with `GOGC=off`.
    pub goal: Option<f64>,
    pub processors: f64,
    pub is_minor: bool,
}

impl Cycle {
    pub fn cpu_with_idle(&self) -> f64 {
        self.cpu + self.idle_cpu
    }
}

/// The outcome of reading one line of a log.
pub enum Line {
    Cycle(Cycle),
    /// A time, and the most that the heap had held by then.
    Peak(f64, f64),
    /// It starts like a cycle, but is cut short or has other output in its middle.
    Damaged,
    Other,
}

/// Reads the cycle in `text`, whatever stands before and after it.
pub fn parse(text: &str) -> Line {
    // Copying from a web page or a chat changes the kind and the number of spaces.
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let heading = text.match_indices("gc ").find_map(|(at, opening)| {
        let (number, rest) = text[at + opening.len()..].split_once(' ')?;
        Some((number.parse().ok()?, rest.strip_prefix('@')?))
    });
    match heading {
        Some((number, rest)) => fields(number, rest).map_or(Line::Damaged, Line::Cycle),
        None => match text.split_once("gc-core @") {
            Some((_, rest)) => peak(rest).unwrap_or(Line::Damaged),
            None => Line::Other,
        },
    }
}

fn peak(text: &str) -> Option<Line> {
    let (time, size) = text.split_once(" MB peak")?.0.split_once("s: ")?;
    Some(Line::Peak(figure(time)?, figure(size)?))
}

fn fields(number: u64, text: &str) -> Option<Cycle> {
    let (start, text) = text.split_once("s ")?;
    let (share, text) = text.split_once(": ")?;
    let (clock, text) = text.split_once(" ms clock, ")?;
    let (cpu, text) = text.split_once(" ms cpu, ")?;
    let (heap, text) = text.split_once(" MB, ")?;
    let (goal, text) = text.split_once(" MB goal,")?;
    let (text, notes) = text.split_once(" P")?;
    let (_, processors) = text.rsplit_once(' ')?;

    let (start, clock, cpu) = (
        figure(start)?,
        figures(clock.split('+'))?,
        figures(cpu.split(['+', '/']))?,
    );
    let ([opening, _, .., closing], [_, .., assist, _, idle, _]) = (&clock[..], &cpu[..]) else {
        return None;
    };
    // Docker's JSON log driver, like anything built on Go's encoder, escapes `>`.
    let [before, after, live] = figures(heap.replace("\\u003e", ">").split("->"))?[..] else {
        return None;
    };
    Some(Cycle {
        number,
        start,
        end: start + clock.iter().sum::<f64>() / 1e3,
        percent: share.split_once('%').and_then(|(whole, _)| figure(whole)),
        pause: opening.max(*closing) / 1e3,
        cpu: (cpu.iter().sum::<f64>() - idle) / 1e3,
        assist_cpu: assist / 1e3,
        idle_cpu: idle / 1e3,
        peak_heap: before.max(after),
        live_heap: live,
        // With no goal, Go prints one near the largest integer.
        goal: Some(goal.parse::<u64>().ok()? as f64).filter(|goal| *goal < LARGEST_FIGURE),
        processors: figure(processors)?.max(1.0),
        is_minor: notes
            .trim_start_matches(" (forced)")
            .starts_with(" (minor)"),
    })
}

fn figure(text: &str) -> Option<f64> {
    text.parse()
        .ok()
        .filter(|value| *value == 0.0 || (1e-9..LARGEST_FIGURE).contains(value))
}

fn figures<'a>(texts: impl Iterator<Item = &'a str>) -> Option<Vec<f64>> {
    texts.map(figure).collect()
}
