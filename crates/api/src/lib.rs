//! The OpenCL C API as a loader sees it.
//!
//! Each function is stated once, as a row of [`entry_points!`]. Macros here and in other crates
//! turn the rows into exports, signatures and tests.
//!
//! Every OpenCL [`Object`] starts with a pointer to its driver's dispatch table, an array of
//! functions in which each entry point has a fixed [`Slot`]. A driver's table, whose length is
//! unknown, is a [`RawTable`]. Ours are a [`Table`], or a [`FullTable`] if no slot is empty.
//! [`Dispatch`] gives any of them a typed method for each function.
//!
//! "ICD 1" and "ICD 2" stand for the versions of `cl_khr_icd`. An ICD 1 driver fills its table
//! itself. An ICD 2 driver puts a tag there, and has the loader build the table, to which the
//! second word of each object then points.

#![no_std]
#![allow(non_camel_case_types, non_snake_case)]

mod answer;
mod constants;
mod entry_points;
mod errors;
mod object;
mod slot;
mod table;
mod types;

pub use answer::*;
pub use constants::*;
pub use errors::*;
pub use object::*;
pub use slot::*;
pub use table::*;
pub use types::*;
