//! The command line of the commands that save or replay launches.

use crate::arguments::{InspectOptions, ProgramOptions, seconds};
use clap::{Args, ValueHint, value_parser};
use ocl_loader_launches::{Sampling, StatedType, Tolerance};
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Args)]
pub struct SamplingOptions {
    /// Take only the launches of these kernels
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    kernel: Vec<String>,
    /// Take these launches of each kernel, counted from 1
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = value_parser!(u64).range(1..))]
    launch: Vec<u64>,
    /// Take every launch
    #[arg(long, conflicts_with = "launch")]
    every: bool,
    /// The most that the saved launches may take on the disk, such as 500M or 20G
    #[arg(long, value_name = "SIZE", default_value = "4G", value_parser = size)]
    limit: u64,
    #[command(flatten)]
    types: TypeOptions,
}

#[derive(Args)]
pub struct TypeOptions {
    /// Read a buffer as this type, such as out=float. NAME is the argument's name, number or declared type
    #[arg(long = "type", value_name = "[KERNEL:]NAME=TYPE,...", value_delimiter = ',')]
    pub types: Vec<StatedType>,
}

impl SamplingOptions {
    pub fn is_selective(&self) -> bool {
        !self.kernel.is_empty()
            || !self.launch.is_empty()
            || self.every
            || !self.types.types.is_empty()
    }

    pub fn with_patience(self, patience: Duration) -> Sampling {
        Sampling {
            kernels: self.kernel,
            numbers: self.launch,
            every: self.every,
            types: self.types.types,
            limit: self.limit,
            patience,
        }
    }
}

#[derive(Args)]
pub struct ReplayTimeout {
    /// How long a replay may take to build or to run a kernel
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    pub replay_timeout: Duration,
}

#[derive(Args)]
pub struct ToleranceOptions {
    /// How far floats may differ, relative to their size; doubles get its square. 0 allows no rounding
    #[arg(long, value_name = "SHARE", default_value_t = Tolerance::default().relative, value_parser = share)]
    tolerance: f64,
    /// How much further any two numbers may differ, whatever their size
    #[arg(long, value_name = "AMOUNT", default_value = "0", value_parser = amount)]
    absolute_tolerance: f64,
}

impl From<ToleranceOptions> for Tolerance {
    fn from(options: ToleranceOptions) -> Self {
        Self { relative: options.tolerance, absolute: options.absolute_tolerance }
    }
}

#[derive(Args)]
pub struct CaptureOptions {
    /// The folder in which each launch gets its own
    #[arg(long, short, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub output: PathBuf,
    #[command(flatten)]
    pub sampling: SamplingOptions,
    /// Write the list of what was saved to this file [default: standard error]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub report: Option<PathBuf>,
    /// Write that list as JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub program: ProgramOptions,
}

#[derive(Args)]
pub struct ReplayOptions {
    /// The folder of one launch
    #[arg(value_name = "DIR/LAUNCH", value_hint = ValueHint::DirPath)]
    pub folder: PathBuf,
    /// Run it on each of these, as for `run --devices` [default: the device it was captured on, or the first]
    #[arg(long, value_name = "DEVICE,...")]
    pub devices: Option<OsString>,
    /// Run it this many times, and give the median time
    #[arg(long, value_name = "N", default_value = "1", value_parser = value_parser!(u32).range(1..))]
    pub repeat: u32,
    /// Look for faults inside the kernel, as `check --deep` does, and not at its results
    #[arg(long)]
    pub check: bool,
    /// Add these options to the build
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub build_options: Option<String>,
    #[command(flatten)]
    pub types: TypeOptions,
    #[command(flatten)]
    pub tolerance: ToleranceOptions,
    #[command(flatten)]
    pub timeout: ReplayTimeout,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct CompareOptions {
    /// The second device, as for --devices [default: one of another driver]
    #[arg(long, value_name = "DEVICE,...")]
    pub with: Option<OsString>,
    /// Save the first launch that differs in this folder
    #[arg(long, value_name = "DIR", default_value = "captures", value_hint = ValueHint::DirPath)]
    pub save: PathBuf,
    #[command(flatten)]
    pub tolerance: ToleranceOptions,
    #[command(flatten)]
    pub sampling: SamplingOptions,
    #[command(flatten)]
    pub timeout: ReplayTimeout,
    #[command(flatten)]
    pub inspect: InspectOptions,
}

#[derive(Args)]
pub struct DeepOptions {
    /// Also replay some launches of each kernel with each access checked; needs clang
    #[arg(long)]
    pub deep: bool,
    /// Also name the first kernel that turns finite inputs into NaN or infinity
    #[arg(long)]
    pub nan: bool,
    #[command(flatten)]
    pub sampling: SamplingOptions,
    #[command(flatten)]
    pub timeout: ReplayTimeout,
}

fn size(text: &str) -> Result<u64, &'static str> {
    let digits = text.trim_end_matches(char::is_alphabetic);
    let unit = text[digits.len()..].to_ascii_uppercase();
    let power = ["", "K", "M", "G", "T"]
        .iter()
        .position(|known| *known == unit.trim_end_matches(['I', 'B']));
    let bytes = digits
        .parse::<u64>()
        .ok()
        .zip(power)
        .and_then(|(number, power)| number.checked_mul(1 << (10 * power)));
    bytes.ok_or("expected a whole number of bytes, or one with K, M, G or T")
}

fn share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|share| (0.0..1.0).contains(share))
        .ok_or("expected a number from 0 to below 1")
}

fn amount(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|amount| (0.0..f64::INFINITY).contains(amount))
        .ok_or("expected a number that is not negative")
}
