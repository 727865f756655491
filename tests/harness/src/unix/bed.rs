//! What a bed does in Unix's way.

use crate::{Bed, Outcome, built};
use std::os::unix::fs::symlink;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::Command;

impl Bed {
    pub(crate) fn install(&mut self, loader: &Path) {
        self.link("lib/libOpenCL.so.1", loader);
        self.link("lib/libOpenCL.so", loader);
        self.set("OCL_ICD_VENDORS", "@/vendors/").set("OPENCL_LAYER_PATH", "@/layers");
        self.set("HOME", "@/home").set("LD_LIBRARY_PATH", "@/lib").set("PATH", "/usr/bin:/bin");
        // A peer may need the libraries that lie beside it.
        if !loader.starts_with(built::target_root()) {
            for library in loader.parent().unwrap().read_dir().unwrap().flatten() {
                let _ = symlink(library.path(), self.path("lib").join(library.file_name()));
            }
        }
    }

    /// The loader reads its default folders. The system ones are the bed's `system` and `share`.
    pub fn with_default_folders() -> Self {
        let mut bed = Self::with_loader(&built::relocated_loader());
        bed.vendors = "system";
        bed.unset("OCL_ICD_VENDORS").unset("OPENCL_LAYER_PATH");
        bed
    }

    /// Gives the command the bed's time-out, and keeps it from dumping core.
    pub(crate) fn limit(&self, command: &mut Command) {
        let seconds = self.timeout_seconds;
        unsafe {
            command.pre_exec(move || {
                libc::alarm(seconds);
                // A shell has its background jobs ignore these, and the tests may be one.
                libc::signal(libc::SIGINT, libc::SIG_DFL);
                libc::signal(libc::SIGQUIT, libc::SIG_DFL);
                libc::setrlimit(libc::RLIMIT_CORE, &std::mem::zeroed());
                Ok(())
            })
        };
    }

    pub fn execute(&self, command: &mut Command) -> Outcome {
        let output =
            command.output().unwrap_or_else(|error| panic!("{:?}: {error}", command.get_program()));
        let signal = output.status.signal();
        Outcome { signal, hangs: signal == Some(libc::SIGALRM), ..output.into() }
    }

    /// The way to place a file that will be run. Another process writes it: if this one did, a
    /// child that another test forks meanwhile would hold it open, and running it would fail.
    pub fn copy(&self, name: impl AsRef<Path>, source: impl AsRef<Path>) -> PathBuf {
        let path = self.new_file(name);
        self.execute(self.command("cp").arg(source.as_ref()).arg(&path)).ok();
        path
    }

    pub fn link(&self, name: &str, target: impl AsRef<Path>) -> PathBuf {
        let path = self.new_file(name);
        symlink(target, &path).unwrap();
        path
    }

    pub fn pipe(&self, name: &str) -> PathBuf {
        let path = self.new_file(name);
        self.execute(self.command("mkfifo").arg(&path)).ok();
        path
    }

    /// Expects the C++ compiler to accept `source`, and so each `static_assert` in it to hold.
    pub fn check_cpp(&self, source: &str) {
        let file = self.write("check.cpp", source);
        let mut compiler = Command::new("c++");
        self.execute(compiler.args(["-std=c++17", "-fsyntax-only"]).arg(file)).ok();
    }

    pub(crate) fn hide_export(&self, library: &Path, export: &str) {
        self.patch(library, &format!("\0{export}\0"), "\0_");
    }
}

/// A bed with real drivers, in which Mesa's have a software device.
pub fn real_bed(loader: &Path, drivers: &[&str]) -> Bed {
    let mut bed = Bed::with_loader(loader);
    bed.timeout_seconds = 300;
    bed.set("RUSTICL_ENABLE", "llvmpipe").set("LP_CL", "1");
    bed.register_all(drivers);
    bed
}
