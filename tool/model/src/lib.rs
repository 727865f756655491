//! A model of an OpenCL program. It needs no driver and has no `unsafe` code.
//!
//! - [`api`] has every function that we know, core or extension, with typed arguments.
//! - A [`Call`] is one function with its arguments, and an [`Effect`] says what that call does.
//! - [`Objects`] follows each object from its creation to its last release.
//! - [`State`] adds the arguments of kernels, mappings, and the [`order`] of commands, from which
//!   it finds the commands that [conflict](hazards).
//! - Where the model may not know, it gives an [`Answer`]: yes, no or unknown.
//!
//! A few words are not OpenCL's:
//!
//! | Word | Meaning |
//! | --- | --- |
//! | block | One allocation of SVM, or of Intel's unified shared memory |
//! | site | A place in the program that calls OpenCL, with its whole stack |
//! | held | Of an object: the program has a reference to it, or a child, mapping or callback keeps it |
//! | pending | Of a command: it is enqueued, and the program has not learnt of its end |
//! | retired | No longer pending: the program has learnt of its end, or the model has forgotten it |
//! | held back | Of a command: it may be waiting for a user event that has not been set |
//! | owner | The memory object that has the bytes, such as the buffer of a sub-buffer |
//! | unseen function | An extension function that the program has looked up, and the layer cannot hook |
//!
//! The layer shows each call to the model twice: before the driver gets it, and afterwards.
//!
//! ```
//! use ocl_loader_model::api::{Function, Kind};
//! use ocl_loader_model::{AnyHandle, Call, Effect, NoMemory};
//!
//! let call = Call::new(Function::clReleaseMemObject, &[0x1000]);
//! let buffer = AnyHandle { kind: Kind::Mem, address: 0x1000 };
//! assert!(matches!(call.effect(&NoMemory), Effect::Release(handle) if handle == buffer));
//! ```

#![forbid(unsafe_code)]

mod answer;
pub mod api;
mod call;
mod call_effects;
pub mod details;
pub mod effect;
pub mod finding;
pub mod hazards;
pub mod limits;
mod memory;
pub mod objects;
pub mod order;
pub mod program;
mod region;
pub mod rule;
pub mod state;
mod unwritten;

pub use answer::Answer;
pub use api::{AnyHandle, Pointer};
pub use call::{Call, InfoQuery, Words};
pub use effect::Effect;
pub use memory::{List, NoMemory, ProgramMemory};
pub use objects::{ObjectId, Objects};
pub use region::Region;
pub use state::State;
pub use unwritten::{Unwritten, ranges_within};

/// The number of a place in the program from which it calls OpenCL: a stack of return addresses.
/// Sites are numbered from 1, and the default stands for an unknown one.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize,
)]
pub struct Site(pub u32);

/// Where a call comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Caller {
    pub thread: u32,
    pub site: Site,
}
