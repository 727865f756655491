//! The OpenCL API: the loader's own table, the extensions that have no place in it, and the names
//! of all their numbers.
//!
//! Each function is stated once, as a row. [`Function`], [`Args`] and [`Signature`] derive from the
//! rows, and so do the layer's hooks.

#![allow(non_camel_case_types, non_upper_case_globals)]

mod enumerators;
mod errors;
mod extension_types;
mod extensions;
mod flags;
mod function;
mod handle;
mod value_types;

pub use enumerators::*;
pub use errors::*;
pub use extension_types::*;
pub use flags::*;
pub use function::{Args, Function, Length, MOST_PARAMETERS, Parameter, Passing, Signature};
pub use handle::{AnyHandle, Kind, Pointer, TypedHandle};
pub use ocl_loader_api::Function as FunctionPointer;
pub use ocl_loader_api::*;
pub use value_types::{Meaning, POINTER_SIZE, ValueType};
