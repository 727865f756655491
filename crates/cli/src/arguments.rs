//! The command line.

use clap::{Args, Parser, Subcommand, ValueHint};
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

const EXAMPLES: &str = "\
Examples:
  ocl-loader doctor                        Why is my GPU missing?
  ocl-loader add libnvidia-opencl.so.1     Register a driver, without root
  ocl-loader run --devices gpu -- clpeak   Show one program only the GPUs

The variables that the library reads are described in libOpenCL(7).";

/// Lists, diagnoses and chooses OpenCL drivers
#[derive(Parser)]
#[command(name = "ocl-loader", version, after_help = EXAMPLES)]
pub struct Arguments {
    /// How long a driver may take over one step before it counts as hanging
    #[arg(long, global = true, display_order = 99, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    pub timeout: Duration,

    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// List platforms and devices as programs see them
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Check every driver, and say how to fix what is wrong
    ///
    /// Exits with 0 if there is a device and nothing is broken, and otherwise with 1.
    Doctor {
        /// Also build and run a tiny kernel on each device
        #[arg(long)]
        run_kernel: bool,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Check a driver's library, and register it for you
    Add {
        /// A path, or a name such as libnvidia-opencl.so.1
        #[arg(value_hint = ValueHint::FilePath)]
        library: PathBuf,
        /// The driver's name [default: taken from the library]
        #[arg(long)]
        name: Option<OsString>,
        /// Register it for every user and every loader (needs root)
        #[arg(long)]
        system: bool,
    },
    /// Unregister one of your drivers, keeping its file as NAME.icd.removed
    Remove {
        /// The driver's name, as `doctor` shows it
        name: OsString,
        /// Unregister it for every user and every loader (needs root)
        #[arg(long)]
        system: bool,
    },
    /// Turn a driver off for you
    Disable {
        /// The driver's name, as `doctor` shows it
        name: OsString,
    },
    /// Turn a disabled driver on again
    Enable {
        /// The driver's name, as `doctor` shows it
        name: OsString,
    },
    /// Run a program on this loader, whichever loader it would use otherwise
    Run(RunOptions),
    /// List the layers, in the order in which a call meets them
    Layers {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct RunOptions {
    /// Load only these drivers, in this order: names, where * is a wildcard
    #[arg(long, value_name = "NAME,...")]
    pub drivers: Option<OsString>,
    /// Show only these devices: gpu, cpu, accelerator, P:D as in `list`, or part of a name
    #[arg(long, value_name = "DEVICE,...")]
    pub devices: Option<OsString>,
    /// Try the drivers first, and leave out those that crash, hang or clash
    #[arg(long)]
    pub skip_broken: bool,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_hint = ValueHint::CommandWithArguments)]
    pub command: Vec<OsString>,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a number of seconds above 0")
}
