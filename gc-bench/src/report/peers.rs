//! The comparison with whichever peers this machine can run.

use anyhow::Result;

use super::runner::Runner;
use crate::compare::{Field, JobArgs, Peer};
use crate::plot::Section;
use crate::workloads::Workload::{Eval, Json, Persist, Serve, Splay, Trees, Window};

pub fn section(runner: &Runner<'_>) -> Result<Section> {
    // Shorter than `compare`'s defaults, which take minutes on their own.
    let jobs = runner.pick(
        [
            (Trees, Some(17), None),
            (Splay, None, Some(60_000)),
            (Window, None, Some(1_000_000)),
            (Json, None, Some(100)),
            (Eval, Some(30_000), Some(100_000)),
            (Persist, None, Some(600_000)),
            (Serve, Some(100_000), Some(250_000)),
        ],
        [
            (Trees, Some(15), None),
            (Splay, Some(2_000), Some(15_000)),
            (Window, Some(50_000), Some(250_000)),
            (Json, Some(4), Some(30)),
            (Eval, Some(10_000), Some(25_000)),
            (Persist, Some(1 << 17), Some(150_000)),
            (Serve, Some(30_000), Some(60_000)),
        ],
    );
    let mut field = Field::build(&Peer::ALL, runner.pick(3, 1), runner.status)?;
    for (workload, size, ops) in jobs {
        field.race(
            workload,
            &JobArgs {
                size,
                ops,
                threads: 1,
            },
        )?;
    }
    Ok(field.into_section())
}
