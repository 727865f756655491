//! A temporary folder with a loader, fakes and `.icd` files, and the environment that finds them.

use crate::scenario::{self, Scenario};
use crate::{Loader, Outcome, built};
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

pub struct Bed {
    pub root: PathBuf,
    /// The folder that `driver` and `register` write to.
    pub vendors: &'static str,
    pub timeout_seconds: u32,
    /// A command that scenarios run under.
    pub runner: Vec<OsString>,
    /// The program that holds the scenarios.
    pub program: PathBuf,
    pub(crate) variables: BTreeMap<String, OsString>,
}

impl Default for Bed {
    fn default() -> Self {
        Self::with_loader(&built::loader_under_test())
    }
}

impl Bed {
    /// The loader reads only the bed's `vendors` and `layers` folders.
    pub fn with_loader(loader: &Path) -> Self {
        static SERIAL: AtomicU32 = AtomicU32::new(0);
        let name = format!("ocl-test-{}-{}", std::process::id(), SERIAL.fetch_add(1, Relaxed));
        let runner = std::env::var("OCL_TEST_RUNNER").unwrap_or_default();
        let mut bed = Self {
            root: std::env::temp_dir().canonicalize().unwrap().join(name),
            vendors: "vendors",
            timeout_seconds: if runner.is_empty() { 10 } else { 120 },
            runner: runner.split_whitespace().map(Into::into).collect(),
            program: std::env::current_exe().unwrap(),
            variables: BTreeMap::new(),
        };
        fs::create_dir(&bed.root).unwrap();
        for (variable, folder) in [
            ("OCL_ICD_VENDORS", "vendors/"),
            ("OPENCL_LAYER_PATH", "layers"),
            ("HOME", "home"),
            ("LD_LIBRARY_PATH", "lib"),
        ] {
            fs::create_dir(bed.path(folder)).unwrap();
            bed.set(variable, bed.path(folder));
        }
        bed.link("lib/libOpenCL.so.1", loader);
        bed.link("lib/libOpenCL.so", loader);
        bed.set("PATH", "/usr/bin:/bin");
        // A peer may need the libraries that lie beside it.
        if !loader.starts_with(built::target_root()) {
            for library in loader.parent().unwrap().read_dir().unwrap().flatten() {
                let link = bed.path("lib").join(library.file_name());
                let _ = std::os::unix::fs::symlink(library.path(), link);
            }
        }
        bed
    }

    /// The loader reads its default folders. The system ones are the bed's `system` and `share`.
    pub fn with_default_folders() -> Self {
        let mut bed = Self::with_loader(&built::relocated_loader());
        bed.vendors = "system";
        bed.unset("OCL_ICD_VENDORS").unset("OPENCL_LAYER_PATH");
        bed
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root.join(name)
    }

    /// In `value`, `@` stands for the bed's folder.
    pub fn set(&mut self, variable: &str, value: impl AsRef<OsStr>) -> &mut Self {
        let expanded =
            value.as_ref().to_str().map(|text| text.replace('@', self.root.to_str().unwrap()));
        self.variables.insert(variable.into(), expanded.map_or(value.as_ref().into(), Into::into));
        self
    }

    pub fn unset(&mut self, variable: &str) -> &mut Self {
        self.variables.remove(variable);
        self
    }

    /// A command that has the bed's environment and nothing else.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.variables).current_dir(&self.root).stdin(Stdio::null());
        let seconds = self.timeout_seconds;
        unsafe {
            command.pre_exec(move || {
                libc::alarm(seconds);
                libc::setrlimit(libc::RLIMIT_CORE, &std::mem::zeroed());
                Ok(())
            })
        };
        command
    }

    pub fn execute(&self, command: &mut Command) -> Outcome {
        let output =
            command.output().unwrap_or_else(|error| panic!("{:?}: {error}", command.get_program()));
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into());
        Outcome { code: output.status.code(), signal: output.status.signal(), stdout, stderr }
    }

    fn play(&self, scenario: Scenario) -> Outcome {
        let mut words =
            self.runner.iter().map(OsString::as_os_str).chain([self.program.as_os_str()]);
        let mut command = self.command(words.next().unwrap());
        self.execute(command.args(words).env(scenario::VARIABLE, scenario.encode()))
    }

    /// Runs `body` in a new process that has opened the loader, and expects it to succeed.
    #[track_caller]
    pub fn run(&self, body: fn(&Loader)) -> Outcome {
        self.attempt(body).ok()
    }

    /// The same, however it ends.
    pub fn attempt(&self, body: fn(&Loader)) -> Outcome {
        self.play(Scenario::WithLoader(body))
    }

    /// As `run`, in a process that has opened nothing.
    #[track_caller]
    pub fn run_bare(&self, body: fn()) -> Outcome {
        self.play(Scenario::Bare(body)).ok()
    }

    /// Makes `command`, which ends in this test program, print the platforms' names.
    pub fn list_under(&self, command: &mut Command) -> Outcome {
        self.execute(
            command
                .arg(&self.program)
                .env(scenario::VARIABLE, Scenario::WithLoader(print_platforms).encode()),
        )
    }

    /// Prints the platforms' names on one line.
    #[track_caller]
    pub fn list(&self) -> Outcome {
        self.run(print_platforms)
    }

    #[track_caller]
    pub fn platforms(&self) -> String {
        self.list().lines()
    }
}

fn print_platforms(cl: &Loader) {
    println!(
        "{}",
        Vec::from_iter(cl.platforms().into_iter().map(|id| cl.platform_name(id))).join(" ")
    );
}

impl Drop for Bed {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.root);
    }
}
