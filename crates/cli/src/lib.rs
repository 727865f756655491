//! `ocl-loader`: lists, diagnoses and chooses OpenCL drivers, and looks inside programs.
//!
//! It plans with the library's own discovery code, and runs drivers only in child processes.
//! Each module uses only those that are listed after it.

mod commands;

#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod native;

mod findings;

mod survey;

mod view;

mod setup;

mod probe;

mod arguments;
mod output;
mod verdict;

// For the property tests and the fuzz targets.
pub use commands::inspect::{describe, figures};

use anyhow::Result;
use arguments::{Arguments, Command};
use clap::{CommandFactory, Parser};
use commands::{choose, doctor, inspect, layers, list, run};
use ocl_loader_host::{installation, launch, shell};
use probe::Prober;
use setup::Setup;
use std::ffi::OsString;

/// Gives the exit status.
fn execute(mut words: Vec<OsString>) -> Result<i32> {
    launch::survive_closed_pipes();
    if let Some(program) = words.first() {
        shell::OWN_NAME.get_or_init(|| program.clone());
        if std::path::Path::new(program).file_stem() == Some("cllayerinfo".as_ref()) {
            words.splice(..1, ["ocl-loader".into(), "layers".into()]);
        }
    }
    let arguments = Arguments::parse_from(words);
    installation::unpack(include!(concat!(env!("OUT_DIR"), "/bundle.rs")))?;
    let prober = Prober::new(arguments.timeout);
    match arguments.command {
        Command::List { json } => list::print(&prober, json)?,
        Command::Doctor(options) => return doctor::examine(options, &prober),
        Command::Choose(options) => choose::execute(options, &prober)?,
        Command::Entry(command) => native::change_entry(command, &prober)?,
        Command::Run(options) => return run::execute(options, &prober),
        Command::Check(options) => return inspect::check(options, &prober),
        Command::Trace(options) => return inspect::trace(options, &prober),
        Command::Profile(options) => return inspect::profile(options, &prober),
        Command::Layers { json } => layers::print(&Setup::on_our_loader(), &prober, json)?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "ocl-loader", &mut script);
            output::print(&String::from_utf8_lossy(&script))?;
        }
    }
    Ok(0)
}

pub fn main(words: Vec<OsString>) -> i32 {
    let result = match &words[..] {
        [_, only] if only == probe::CHILD_ARGUMENT => probe::child::serve().map(|()| 0),
        _ => execute(words),
    };
    result.unwrap_or_else(|error| {
        output::error(format_args!("{error:#}"));
        1
    })
}
