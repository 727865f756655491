//! The command line.

use crate::launch_arguments::{CaptureOptions, CompareOptions, DeepOptions, ReplayOptions};
use clap::error::{ContextKind, ErrorKind};
use clap::{
    ArgGroup, ArgMatches, Args, CommandFactory, FromArgMatches, Parser, Subcommand, ValueHint,
};
use ocl_loader_process::{HAS_ENTRY_FILES, MANUAL};
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

const EXAMPLES: &str = "\
Examples:
  ocl-loader doctor                        Why is my GPU missing?
  ocl-loader doctor -- python3 train.py    clinfo works, so why not my program?
  ocl-loader run --devices gpu -- clpeak   Show one program only the GPUs
  ocl-loader choose --for darktable gpu:1  Always give it the second GPU
  ocl-loader check -- ./program            What does it do wrong?
  ocl-loader profile -- ./program          Where does its time go?
  ocl-loader compare -- ./program          Which kernel differs on another driver?

The variables that the library reads are described in";

/// Diagnoses and chooses OpenCL drivers, and looks inside programs
#[derive(Parser)]
#[command(name = "ocl-loader", version, after_help = format!("{EXAMPLES} {MANUAL}."))]
pub struct Arguments {
    /// How long a driver may take over one step before it counts as hanging
    #[arg(long, global = true, display_order = 99, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    pub timeout: Duration,

    #[command(subcommand)]
    pub command: Command,
}

impl Arguments {
    /// Exits for `--help`, and for a wrong command line.
    pub fn read(words: Vec<OsString>) -> Self {
        let matches = Self::command().try_get_matches_from(words);
        if mistakes_every(&matches) {
            let text = "--every takes no value, and has `capture`, `compare` and `check --deep` take every launch\n\n  \
                tip: for reports while the program runs, `check` and `profile` have --report-every SECONDS\n";
            clap::Error::raw(ErrorKind::UnknownArgument, text).exit();
        }
        matches.and_then(|all| Self::from_arg_matches(&all)).unwrap_or_else(|error| error.exit())
    }
}

/// Whether `--every` stands where `--report-every` must be meant.
fn mistakes_every(matches: &Result<ArgMatches, clap::Error>) -> bool {
    // Where `--every` exists, the number behind it is taken for the program.
    let is_before_number = |(_, options): (&str, &ArgMatches)| {
        let program = options.try_get_one::<OsString>("command").ok().flatten();
        let program = program.and_then(|program| program.to_str()).unwrap_or_default();
        matches!(options.try_get_one("every"), Ok(Some(true)))
            && seconds(program.trim_end_matches('s')).is_ok()
    };
    match matches {
        Ok(all) => all.subcommand().is_some_and(is_before_number),
        Err(error) => {
            matches!(error.kind(), ErrorKind::UnknownArgument | ErrorKind::TooManyValues)
                && error.get(ContextKind::InvalidArg).is_some_and(|it| it.to_string() == "--every")
        }
    }
}

#[derive(Subcommand)]
pub enum Command {
    /// List platforms and devices as programs see them
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Check every driver, or one program, and say how to fix what is wrong
    ///
    /// Exits with 0 if programs get a device and nothing is broken, and otherwise with 1.
    Doctor(DoctorOptions),
    /// Store a choice of devices, or show the stored ones
    Choose(ChooseOptions),
    #[command(flatten)]
    Entry(EntryCommand),
    /// Run a program on this loader, whichever loader it would use otherwise
    Run(RunOptions),
    /// Run a program, and report its overruns, missing waits, failed calls and leaks
    ///
    /// Exits with the program's status if that is not 0, with 1 for an error, and with 3 if a process went unseen or the report could not be written.
    Check(CheckOptions),
    /// Run a program, and write a line for each of its OpenCL calls
    Trace(TraceOptions),
    /// Run a program, and show which of its lines cost the most time and device memory
    Profile(ProfileOptions),
    /// Run a program, and save the first launch of each kernel with its source and its memory
    ///
    /// Exits with the program's status if that is not 0, and otherwise with 3 if a launch could not be saved or none matched.
    Capture(CaptureOptions),
    /// Run a captured launch again, and compare its results. This runs the code in the folder
    ///
    /// Exits with 0 if the results match, with 1 if they differ, and with 2 if the launch cannot be run.
    Replay(ReplayOptions),
    /// Run a program, and name the first kernel whose results differ on a second device
    ///
    /// Takes launches 1, 2, 4, 16, 64 and so on of each kernel. Exits with the program's status if that is not 0, with 1 for a difference, with 2 without a second device, and else with 3 if a launch was not compared or none matched.
    Compare(CompareOptions),
    /// List the layers, in the order in which a call meets them
    Layers {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Subcommand)]
pub enum EntryCommand {
    /// Check a driver's or a layer's library, and register it for your user
    #[command(hide = !HAS_ENTRY_FILES)]
    Add {
        /// A path, or a name such as libnvidia-opencl.so.1
        #[arg(value_hint = ValueHint::FilePath)]
        library: PathBuf,
        /// Its name [default: taken from the library]
        #[arg(long)]
        name: Option<OsString>,
        /// Register it for every user and every loader (needs root)
        #[arg(long)]
        system: bool,
    },
    /// Unregister a driver or layer, keeping its file as NAME.icd.removed
    #[command(hide = !HAS_ENTRY_FILES)]
    Remove(Registered),
    /// Turn a driver or layer off for your user
    #[command(hide = !HAS_ENTRY_FILES)]
    Disable(Registered),
    /// Turn a disabled driver or layer on again
    #[command(hide = !HAS_ENTRY_FILES)]
    Enable(Registered),
}

#[derive(Args)]
pub struct Registered {
    /// The name, as `doctor` shows it
    pub name: OsString,
    /// For every user and every loader (needs root)
    #[arg(long)]
    pub system: bool,
}

#[derive(Args)]
pub struct DoctorOptions {
    /// Do not build and run a tiny kernel on each device
    #[arg(long, overrides_with = "run_kernel")]
    pub no_kernel: bool,
    /// Build and run that kernel, which is the default
    #[arg(long)]
    pub run_kernel: bool,
    /// Fail unless each of these items matches a device that programs get
    #[arg(long, value_name = "DEVICE,...", conflicts_with = "command")]
    pub require: Option<OsString>,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// A program to run as it is, and to report on
    #[arg(last = true, value_name = "PROGRAM", value_hint = ValueHint::CommandWithArguments)]
    pub command: Vec<OsString>,
}

#[derive(Args)]
#[command(group(ArgGroup::new("change").args(["devices", "clear"])))]
pub struct ChooseOptions {
    /// The devices, as for `run --devices`
    #[arg(value_name = "DEVICE,...")]
    pub devices: Option<OsString>,
    /// For one program, by its file name or its path [default: for all programs]
    #[arg(long = "for", value_name = "PROGRAM", value_hint = ValueHint::CommandName)]
    pub program: Option<OsString>,
    /// For every user (needs root, or an elevated prompt)
    #[arg(long, requires = "change")]
    pub system: bool,
    /// Take the choice away
    #[arg(long)]
    pub clear: bool,
}

#[derive(Args)]
pub struct RunOptions {
    /// Load only these drivers, in this order: names, where * is a wildcard
    #[arg(long, value_name = "NAME,...")]
    pub drivers: Option<OsString>,
    /// Show only these devices: gpu, 0, gpu:1, nvidia:0, part of a name, or what `list` shows; ! excludes
    #[arg(long, value_name = "DEVICE,...")]
    pub devices: Option<OsString>,
    /// Add a layer on top of the others; may be repeated
    #[arg(long, value_name = "LIBRARY", value_hint = ValueHint::FilePath)]
    pub layer: Vec<PathBuf>,
    /// Try the drivers first, and leave out those that crash, hang or clash
    #[arg(long)]
    pub skip_broken: bool,
    /// Give the program the sources that you have edited in this capture
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub replace: Option<PathBuf>,
    /// Add these options to each of the program's builds
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub build_options: Option<String>,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_hint = ValueHint::CommandWithArguments)]
    pub command: Vec<OsString>,
}

// How a program is run under the tool's layer. A doc comment here would get into `--help`.
#[derive(Args)]
pub struct ProgramOptions {
    /// Leave the program on the loader that it would use anyway
    #[arg(long, conflicts_with_all = ["drivers", "devices", "skip_broken"])]
    pub own_loader: bool,
    #[command(flatten)]
    pub run: RunOptions,
}

#[derive(Args)]
pub struct InspectOptions {
    /// Write to this file [default: standard error]
    #[arg(long, short, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub output: Option<PathBuf>,
    /// Write JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub program: ProgramOptions,
}

#[derive(Args)]
pub struct CheckOptions {
    /// Leave out the findings and leaks that this file lists; may be repeated
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub suppressions: Vec<PathBuf>,
    /// Add each finding and leak of this run to this file, for --suppressions
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub write_suppressions: Option<PathBuf>,
    /// Also fail on a warning, on a leak, and if the program makes no OpenCL call
    #[arg(long)]
    pub strict: bool,
    /// Show every finding and leak with its whole stack, in place of a summary
    #[arg(long)]
    pub all: bool,
    /// Also write the findings to this file as SARIF 2.1.0, for a code review
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub sarif: Option<PathBuf>,
    /// Stop in a debugger at each new finding, as in `check --break -- gdb --args PROGRAM`
    // Otherwise the tool itself is the program's debugger there, and a process can have only one.
    #[cfg_attr(windows, arg(requires = "own_loader"))]
    #[arg(long = "break")]
    pub stops: bool,
    /// Also report this often while the program runs
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub report_every: Option<Duration>,
    #[command(flatten)]
    pub inspect: InspectOptions,
    #[command(flatten, next_help_heading = "Replaying launches")]
    pub deep: DeepOptions,
}

#[derive(Args)]
pub struct TraceOptions {
    /// Show only the functions whose names contain one of these; * is a wildcard, and ! excludes
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    pub only: Vec<String>,
    /// Show only the calls that fail
    #[arg(long)]
    pub failed: bool,
    #[command(flatten)]
    pub inspect: InspectOptions,
}

#[derive(Args)]
pub struct ProfileOptions {
    /// Also write every call and command to this file, for Perfetto
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub timeline: Option<PathBuf>,
    /// Also report this often while the program runs
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub report_every: Option<Duration>,
    #[command(flatten)]
    pub inspect: InspectOptions,
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a number of seconds above 0")
}
