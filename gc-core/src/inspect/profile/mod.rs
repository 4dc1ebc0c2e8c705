//! The allocation profile, in the gzipped protocol buffer that pprof reads.

mod format;
mod frames;

use std::collections::HashMap;
use std::io::{self, Write};
use std::time::{Duration, UNIX_EPOCH};

use flate2::Compression;
use flate2::write::GzEncoder;
use prost::Message;

use crate::Heap;
use crate::alloc::{Estimate, Profiler, Site};
use crate::walk::shown_name;
use format::{Function, Label, Line, Location, Mapping, Profile, Sample, ValueType};
use frames::{Frame, Symbols};

/// The id of the one mapping.
const PROGRAM: u64 = 1;

/// A profile, and the ids of what it holds already.
#[derive(Default)]
struct Tables {
    profile: Profile,
    strings: HashMap<String, u64>,
    functions: HashMap<(u64, u64), u64>,
    locations: HashMap<(u64, u32), u64>,
}

impl Tables {
    fn string(&mut self, text: &str) -> u64 {
        *self.strings.entry(text.into()).or_insert_with(|| {
            self.profile.strings.push(text.into());
            self.profile.strings.len() as u64 - 1
        })
    }

    fn value_type(&mut self, name: &str, unit: &str) -> ValueType {
        let (name, unit) = (self.string(name), self.string(unit));
        ValueType { name, unit }
    }

    fn location(&mut self, frame: &Frame) -> u64 {
        let (name, file) = (self.string(&frame.function), self.string(&frame.file));
        let function_id = *self.functions.entry((name, file)).or_insert_with(|| {
            let id = self.profile.functions.len() as u64 + 1;
            self.profile.functions.push(Function { id, name, file });
            id
        });
        *(self.locations.entry((function_id, frame.line))).or_insert_with(|| {
            let (id, line) = (self.profile.locations.len() as u64 + 1, frame.line.into());
            self.profile.locations.push(Location {
                id,
                mapping_id: PROGRAM,
                lines: vec![Line { function_id, line }],
            });
            id
        })
    }
}

fn profile_of(profiler: &Profiler) -> Profile {
    let (mut tables, mut symbols) = (Tables::default(), Symbols::default());
    // The format asks for this one first.
    tables.string("");
    let sample = |(site, estimate): (Site, Estimate)| Sample {
        location_ids: (symbols.frames(&site.stack).into_iter())
            .map(|frame| tables.location(frame))
            .collect(),
        values: vec![
            estimate.objects.round() as i64,
            estimate.bytes.round() as i64,
        ],
        labels: vec![Label {
            key: tables.string("type"),
            text: tables.string(shown_name(site.type_name)),
        }],
    };
    let nanos = |time: Result<Duration, _>| time.unwrap_or_default().as_nanos() as u64;
    let program = std::env::current_exe().unwrap_or_default();
    Profile {
        time_nanos: nanos(profiler.began().duration_since(UNIX_EPOCH)),
        duration_nanos: nanos(profiler.began().elapsed()),
        samples: profiler.sites().into_iter().map(sample).collect(),
        sample_types: vec![
            tables.value_type("alloc_objects", "count"),
            tables.value_type("alloc_space", "bytes"),
        ],
        mappings: vec![Mapping {
            id: PROGRAM,
            file: tables.string(&program.to_string_lossy()),
            has_functions: true,
        }],
        period_type: Some(tables.value_type("space", "bytes")),
        period: profiler.period().min(i64::MAX.cast_unsigned()),
        ..tables.profile
    }
}

impl Heap {
    /// Writes what each call site has allocated since the heap was made, for `go tool pprof`. The
    /// figures are estimates, from the samples that
    /// [`profile_allocations`](crate::HeapBuilder::profile_allocations) asks for.
    ///
    /// ```no_run
    /// let heap = gc_core::Heap::builder().profile_allocations(512 << 10).build();
    /// heap.write_profile(std::fs::File::create("allocs.pb.gz")?)?;
    /// # Ok::<(), std::io::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Any from `out`, or [`Unsupported`](io::ErrorKind::Unsupported) if the heap takes no samples.
    pub fn write_profile(&self, out: impl Write) -> io::Result<()> {
        let profiler = self.core().space.profiler.get().ok_or_else(|| {
            let advice = "this heap takes no samples: build it with `profile_allocations`";
            io::Error::new(io::ErrorKind::Unsupported, advice)
        })?;
        let mut out = GzEncoder::new(out, Compression::default());
        out.write_all(&profile_of(profiler).encode_to_vec())?;
        out.finish()?.flush()
    }
}
