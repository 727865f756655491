//! `libOpenCL.so.1` and `OpenCL.dll`, the OpenCL ICD loader.
//!
//! A program links this library, and each of its calls is passed to the driver that owns the
//! call's first object. The drivers are found and started by the first call that needs them.
//!
//! - [`exports`] has the C symbols. Where it is safe, an export jumps straight to the driver.
//! - [`startup`] runs discovery once and fills in the state. [`teardown`] stops the layers.
//! - [`terminators`] end the chain of layers. They take every call that an export cannot pass
//!   straight on: they check it, and then call the driver, answer it or return an error.
//! - [`state`] is what start-up leaves behind. It never changes, so a call takes no lock.
//!
//! Finding drivers is the job of `ocl-loader-discovery`, and all that differs between systems is
//! in `ocl-loader-os`. Each module here uses only those that are declared after it, and the blank
//! lines keep rustfmt from sorting them.

#![no_std]
#![allow(non_snake_case)]

mod exports;

mod startup;

mod teardown;

mod logging;

mod terminators;

mod state;

ocl_loader_os::runtime!();
