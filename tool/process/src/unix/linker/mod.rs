//! What the dynamic linker did in a process, and why a library failed to load there.
//!
//! A [`trace::Trace`] has two sources. For a user's program, the audit library sends messages,
//! [`recording`] sorts them by process, and [`reconstruction`] works out what they mean. For the
//! tool's own probes, [`debug_output`] reads `LD_DEBUG`.

pub mod debug_output;
mod diagnosis;
mod elf;
pub mod message;
pub mod reconstruction;
pub mod recording;
pub mod trace;
#[path = "../../../../audit/src/wire.rs"]
pub mod wire;

pub use elf::defines;
