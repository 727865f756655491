//! `ocl-loader`: lists, diagnoses and chooses OpenCL drivers, and looks inside programs.
//!
//! This crate reads the command line and hands each command to the crate that does its work.
//!
//! It starts as a C program does. Rust's own start would install signal handlers and ignore
//! SIGPIPE, which changes what a probed driver, or a program that we run, meets.

#![no_main]

mod arguments;
mod bundle;
mod commands;
mod launch_arguments;

use anyhow::Result;
use arguments::{Arguments, ChooseOptions, Command, DoctorOptions};
use clap::CommandFactory;
use commands::{entry, inspect, launches, layers, list, run};
use ocl_loader_doctor as doctor;
use ocl_loader_probe::setup::Setup;
use ocl_loader_probe::{CHILD_ARGUMENT, Prober, child};
use ocl_loader_process::launch;
use ocl_loader_process::sweeper;
use ocl_loader_replay::worker;
use ocl_loader_settings::choose;
use ocl_loader_terminal::{output, shell};
use std::ffi::{OsString, c_char, c_int};

/// Gives the exit status.
fn execute(mut words: Vec<OsString>) -> Result<i32> {
    launch::take_over_signals();
    if let Some(program) = words.first() {
        shell::OWN_NAME.get_or_init(|| program.clone());
        if std::path::Path::new(program).file_stem() == Some("cllayerinfo".as_ref()) {
            words.splice(..1, ["ocl-loader".into(), "layers".into()]);
        }
    }
    let arguments = Arguments::read(words);
    bundle::unpack(include!(concat!(env!("OUT_DIR"), "/bundle.rs")))?;
    let prober = Prober::new(arguments.timeout);
    match arguments.command {
        Command::List { json } => list::print(&prober, json)?,
        Command::Doctor(DoctorOptions { no_kernel, require, json, command, .. }) => {
            let options = doctor::Options { run_kernel: !no_kernel, require, json, command };
            return doctor::examine(options, &prober);
        }
        Command::Choose(ChooseOptions { devices, program, system, clear }) => {
            choose::execute(choose::Options { devices, program, system, clear }, &prober)?
        }
        Command::Entry(command) => entry::execute(command, &prober)?,
        Command::Run(options) => return run::execute(options, &prober),
        Command::Check(options) => return inspect::check(options, &prober),
        Command::Trace(options) => return inspect::trace(options, &prober),
        Command::Profile(options) => return inspect::profile(options, &prober),
        Command::Capture(options) => return launches::capture(options, &prober),
        Command::Replay(options) => return Ok(launches::replay(options, &prober)),
        Command::Compare(options) => return launches::compare(options, &prober),
        Command::Layers { json } => layers::print(&Setup::on_our_loader(), &prober, json)?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "ocl-loader", &mut script);
            output::print(&String::from_utf8_lossy(&script))?;
        }
    }
    Ok(0)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn main(count: c_int, words: *const *const c_char) -> c_int {
    // SAFETY: the C runtime's arguments.
    let words = unsafe { launch::arguments(count, words) };
    let result = match &words[..] {
        [_, only] if only == CHILD_ARGUMENT => child::serve().map(|()| 0),
        [_, only] if only == worker::ARGUMENT => worker::serve().map(|()| 0),
        [_, first, folder] if first == sweeper::ARGUMENT => {
            sweeper::serve(folder.as_ref()).map(|()| 0)
        }
        _ => execute(words),
    };
    result.unwrap_or_else(|error| {
        output::error(format_args!("{error:#}"));
        1
    })
}
