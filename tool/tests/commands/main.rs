//! The built `ocl-loader` tool, with fake drivers on a made-up machine.

#![cfg(unix)]
#![allow(clippy::undocumented_unsafe_blocks)]

mod choose;
mod choose_safety;
mod doctor_causes;
mod doctor_drivers;
mod doctor_evidence;
mod doctor_files;
mod doctor_fixes;
mod doctor_machine;
mod list;
mod machine;
mod output;
mod output_files;
mod prelude;
mod register;
mod register_safety;
mod run;
mod signals;
