//! `libOpenCL.so.1`, the OpenCL ICD loader.
//!
//! A call passes through an export, then any layers that hook it, then a terminator, and
//! reaches the driver. When nothing needs care, the export jumps straight to the driver.

#![no_std]
#![allow(non_snake_case)]

mod device_filter;
mod extensions;
mod first_call;
mod forwarders;
mod gates;
mod logging;
mod platforms;
mod routing;
mod runtime;
mod startup;
mod teardown;
