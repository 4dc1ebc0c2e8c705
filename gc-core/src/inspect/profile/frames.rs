//! Turns return addresses into functions and lines.

use std::collections::HashMap;
use std::path::Path;

use crate::process::fork::Pass;

const LIBRARIES: [&str; 5] = ["gc_core::", "backtrace::", "core::", "alloc::", "std::"];

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Frame {
    pub function: String,
    pub file: String,
    pub line: u32,
}

impl Frame {
    /// Whether it is this crate's, or a library's that it calls. With line tables alone an inlined
    /// function has no path, and with no tables it has no file.
    fn is_library(&self) -> bool {
        let sources = Path::new(file!()).ancestors().nth(3).and_then(Path::to_str);
        let path = self.function.trim_start_matches('<');
        LIBRARIES.iter().any(|name| path.starts_with(name))
            || sources.is_some_and(|sources| self.file.contains(sources))
            || self.file.starts_with("/rustc/")
            || self.file.contains("/rustlib/src/")
    }
}

/// Each address's frames, innermost first. There are several where calls were inlined.
#[derive(Default)]
pub(super) struct Symbols(HashMap<usize, Vec<Frame>>);

impl Symbols {
    /// A stack's frames, from the one that asked for the memory.
    pub fn frames(&mut self, stack: &[usize]) -> Vec<&Frame> {
        for &address in stack {
            self.0.entry(address).or_insert_with(|| resolve(address));
        }
        let mut frames: Vec<_> = stack.iter().flat_map(|address| &self.0[address]).collect();
        // The unwinder's own come first, whatever they are called.
        let ours = frames.iter().position(|frame| frame.is_library());
        let caller = (ours.unwrap_or(0)..frames.len()).find(|&at| !frames[at].is_library());
        frames.split_off(caller.unwrap_or(0))
    }
}

fn resolve(address: usize) -> Vec<Frame> {
    // It holds a lock of the whole process's.
    let _errand = Pass::for_errand();
    let frame = |symbol: Option<&backtrace::Symbol>| Frame {
        function: (symbol.and_then(|symbol| symbol.name()))
            .map_or_else(|| format!("{address:#x}"), |name| format!("{name:#}")),
        file: (symbol.and_then(|symbol| symbol.filename()))
            .map_or_else(String::new, |file| file.display().to_string()),
        line: symbol.and_then(|symbol| symbol.lineno()).unwrap_or(0),
    };
    let mut frames = Vec::new();
    let pointer = std::ptr::without_provenance_mut(address);
    backtrace::resolve(pointer, |symbol| frames.push(frame(Some(symbol))));
    if frames.is_empty() {
        frames.push(frame(None));
    }
    frames
}
