//! A heap's life, its threads, and the work that users ask of it.

mod collect;
mod owner;
mod workers;

pub(crate) use collect::{collect, flush_jobs, has_work, hold_cycle, step, step_for};
pub(crate) use owner::Owner;
