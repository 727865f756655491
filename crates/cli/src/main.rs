//! `ocl-loader`: lists, diagnoses and chooses OpenCL drivers.
//!
//! It plans with the library's own discovery code, and runs drivers only in child processes.

mod arguments;
mod doctor;
mod known;
mod layers;
mod list;
mod machine;
mod output;
mod probe;
mod register;
mod run;
mod setup;
mod shell;
mod survey;

use anyhow::Result;
use arguments::{Arguments, Command};
use clap::{CommandFactory, Parser};
use probe::Prober;
use setup::Setup;
use std::process::ExitCode;

fn execute(arguments: Arguments) -> Result<ExitCode> {
    let prober = Prober { timeout: arguments.timeout, run_kernel: false };
    match arguments.command {
        Command::List { json } => list::print(&Setup::read(), prober, json)?,
        Command::Doctor { json, run_kernel } => {
            return doctor::examine(&Setup::read(), Prober { run_kernel, ..prober }, json);
        }
        Command::Add { library, name, system } => register::add(&library, name, system, prober)?,
        Command::Remove { name, system } => register::remove(&name, system)?,
        Command::Disable { name } => register::disable(&name, prober)?,
        Command::Enable { name } => register::enable(&name)?,
        Command::Run(options) => return run::execute(options, prober),
        Command::Layers { json } => layers::print(&Setup::read(), prober, json)?,
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "ocl-loader", &mut script);
            output::print(&String::from_utf8_lossy(&script))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn main() -> ExitCode {
    let mut words = Vec::from_iter(std::env::args_os());
    let result = match &words[..] {
        [_, only] if only == probe::CHILD_ARGUMENT => probe::child::serve(),
        [program, ..] if std::path::Path::new(program).ends_with("cllayerinfo") => {
            words.splice(..1, ["ocl-loader".into(), "layers".into()]);
            execute(Arguments::parse_from(words))
        }
        _ => execute(Arguments::parse_from(words)),
    };
    result.unwrap_or_else(|error| {
        output::error(format_args!("{error:#}"));
        ExitCode::FAILURE
    })
}
