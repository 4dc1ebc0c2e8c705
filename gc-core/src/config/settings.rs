//! Everything that a heap is built from.

use std::env;
use std::ffi::OsString;
use std::time::Duration;

use super::{ConfigError, Gogc, parse_bytes};

/// When marking happens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Collector {
    /// While mutators run, with one short pause at the end.
    #[default]
    Concurrent,
    /// All inside the pause. This is the baseline that the concurrent mode is measured against.
    StopTheWorld,
}

/// A heap's settings. Sizes are in bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Settings {
    pub(crate) gogc: Gogc,
    /// The soft limit, which the pacer aims under.
    pub(crate) memory_limit: Option<u64>,
    /// The limit past which allocation fails.
    pub(crate) hard_limit: Option<u64>,
    /// The limit of the control group, which stands in for a soft one.
    pub(crate) container: Option<u64>,
    /// The least goal at `GOGC=100`. It scales with `GOGC`, as in Go.
    pub(crate) min_heap: u64,
    pub(crate) collector: Collector,
    /// `None` follows the cores, and `Some(0)` starts no thread at all.
    pub(crate) workers: Option<usize>,
    /// Those that the process may use, affinity and quotas included.
    pub(crate) cores: usize,
    pub(crate) rewind: bool,
    pub(crate) minor_cycles: bool,
    pub(crate) huge_pages: bool,
    pub(crate) gctrace: bool,
    pub(crate) record_activity: bool,
    pub(crate) periods: Periods,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Periods {
    /// How long a heap goes without a whole cycle.
    pub(crate) idle: Duration,
    /// How long a scope may hold up a cycle before it is named in the log.
    pub(crate) stall_warning: Duration,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            gogc: Gogc::default(),
            memory_limit: None,
            hard_limit: None,
            container: crate::system::container_limit(),
            min_heap: 4 << 20,
            collector: Collector::default(),
            workers: None,
            cores: 1,
            rewind: true,
            minor_cycles: true,
            huge_pages: true,
            gctrace: false,
            record_activity: false,
            periods: Periods {
                idle: Duration::from_secs(120),
                stall_warning: Duration::from_secs(1),
            },
        }
    }
}

impl Settings {
    /// The stop-the-world mode is a baseline, and stays plain.
    pub(crate) fn has_minor_cycles(&self) -> bool {
        self.minor_cycles && self.collector == Collector::Concurrent
    }

    /// Applies `GOGC`, `GOMEMLIMIT` and `GODEBUG`. An unset or empty one leaves its field alone.
    pub(crate) fn read_env(&mut self) -> Result<(), ConfigError> {
        self.read_variables(|name| env::var_os(name))
    }

    fn read_variables(
        &mut self,
        lookup: impl Fn(&str) -> Option<OsString>,
    ) -> Result<(), ConfigError> {
        // No setting accepts U+FFFD, so bytes that are not UTF-8 get the setting's usual error.
        let read = |name| {
            let text = lookup(name)?.to_string_lossy().into_owned();
            (!text.trim().is_empty()).then_some(text)
        };
        if let Some(text) = read("GOGC") {
            self.gogc = text.parse()?;
        }
        if let Some(text) = read("GOMEMLIMIT") {
            self.memory_limit = parse_bytes(&text)?;
            self.container = self.container.filter(|_| self.memory_limit.is_some());
        }
        if let Some(text) = read("GODEBUG") {
            self.gctrace = parse_gctrace(&text)?.unwrap_or(self.gctrace);
        }
        Ok(())
    }
}

/// Finds the last `gctrace=N` in a comma-separated list. The other keys belong to Go programs.
fn parse_gctrace(godebug: &str) -> Result<Option<bool>, ConfigError> {
    godebug
        .rsplit(',')
        .map(|entry| entry.split_once('=').unwrap_or((entry, "")))
        .find(|(key, _)| key.trim().eq_ignore_ascii_case("gctrace"))
        .map(|(_, level)| level.trim().parse::<i32>().map(|level| level > 0))
        .transpose()
        .map_err(|_| ConfigError::new("GODEBUG", godebug, "gctrace=1 or gctrace=0"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(mut settings: Settings, variables: &[(&str, &str)]) -> Result<Settings, ConfigError> {
        let lookup = |wanted: &str| {
            variables
                .iter()
                .find(|(name, _)| *name == wanted)
                .map(|(_, value)| value.into())
        };
        settings.read_variables(lookup).map(|()| settings)
    }

    fn tuned() -> Settings {
        Settings {
            gogc: Gogc::Percent(50),
            memory_limit: Some(1 << 30),
            gctrace: true,
            ..Settings::default()
        }
    }

    #[test]
    fn each_variable_sets_its_field() {
        let variables = [
            ("GOGC", "50"),
            ("GOMEMLIMIT", "1GiB"),
            ("GODEBUG", "gctrace=1"),
        ];
        assert_eq!(read(Settings::default(), &variables), Ok(tuned()));
    }

    #[test]
    fn unset_and_empty_variables_leave_their_fields_alone() {
        assert_eq!(read(tuned(), &[]), Ok(tuned()));
        let empty = [
            ("GOGC", ""),
            ("GOMEMLIMIT", " "),
            ("GODEBUG", "madvdontneed=1"),
        ];
        assert_eq!(read(tuned(), &empty), Ok(tuned()));
    }

    #[test]
    fn off_lifts_a_memory_limit() {
        assert_eq!(
            read(tuned(), &[("GOMEMLIMIT", "off")])
                .unwrap()
                .memory_limit,
            None
        );
    }

    #[test]
    fn the_last_gctrace_in_the_list_wins() {
        assert_eq!(
            parse_gctrace("gctrace=0,http2debug=x, gctrace=2"),
            Ok(Some(true))
        );
        assert_eq!(parse_gctrace("gctrace=1,gctrace=0,"), Ok(Some(false)));
        assert_eq!(parse_gctrace("notgctrace=1"), Ok(None));
    }

    #[test]
    fn gctrace_without_a_number_is_refused() {
        for text in ["gctrace", "gctrace=yes"] {
            assert_eq!(parse_gctrace(text).unwrap_err().variable(), "GODEBUG");
        }
    }

    #[cfg(unix)]
    #[test]
    fn bytes_that_are_not_utf8_are_refused_by_name() {
        use std::os::unix::ffi::OsStringExt;

        let lookup = |_: &str| Some(OsString::from_vec(b"5\xff".to_vec()));
        let error = Settings::default().read_variables(lookup).unwrap_err();
        assert_eq!((error.variable(), error.value()), ("GOGC", "5\u{fffd}"));
    }
}
