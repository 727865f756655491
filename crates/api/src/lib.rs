//! The OpenCL C API as a loader sees it. Everything about a function derives from its one
//! row in [`entry_points!`].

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
