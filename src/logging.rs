//! Where the log goes.

#![forbid(unsafe_code)]

use log::Level;
use ocl_loader_discovery::Printable;
use ocl_loader_os::prelude::*;
use ocl_loader_os::write_stderr;

struct Stderr;

impl log::Log for Stderr {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        let label = match record.level() {
            Level::Error => "",
            Level::Warn => "warning: ",
            Level::Info => "info: ",
            Level::Debug | Level::Trace => "debug: ",
        };
        write_stderr(
            format!("ocl-loader: {label}{}\n", Printable(&record.args().to_string())).as_bytes(),
        );
    }

    fn flush(&self) {}
}

pub fn install() {
    // This fails only in a forked child that starts over, where the logger is already set.
    let _ = log::set_logger(&Stderr);
}
