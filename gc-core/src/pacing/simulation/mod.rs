//! The policy against models of programs: over whole cycles, and thread by thread.

mod cycles;
mod minor;
mod threads;
