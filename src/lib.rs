//! `libOpenCL.so.1` and `OpenCL.dll`, the OpenCL ICD loader.
//!
//! A call passes through an export, then any layers that hook it, then a terminator, and
//! reaches the driver. When nothing needs care, the export jumps straight to the driver.
//!
//! Each module uses only those that are listed after it.

#![no_std]
#![allow(non_snake_case)]

mod exports;

mod startup;

mod teardown;

mod logging;

mod terminators;

mod state;

ocl_loader_os::runtime!();
