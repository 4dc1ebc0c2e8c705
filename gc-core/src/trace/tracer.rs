/// Collects the pointers that a value reports.
pub struct Tracer {}
