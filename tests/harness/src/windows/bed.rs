//! Beds under Wine. While one of a bed's programs runs, the prefix's registry and system folder
//! hold what the bed's files say.

use super::machine;
use crate::{Bed, Outcome};
use std::fs::File;
use std::os::windows::io::AsRawHandle;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use windows_sys::Win32::System::Threading::WaitForSingleObject;

impl Bed {
    pub(crate) fn install(&mut self, loader: &Path) {
        self.copy("lib/OpenCL.dll", loader);
        self.set("APPDATA", "@/home/.config").set("TEMP", "@").set("PATH", r"C:\windows\system32");
        for (name, value) in std::env::vars().filter(|(name, _)| name.starts_with("WINE")) {
            self.variables.insert(name, value.into());
        }
    }

    /// Windows has no folders of `.icd` files, so every bed is like this.
    pub fn with_default_folders() -> Self {
        Self::default()
    }

    pub(crate) fn limit(&self, _: &mut Command) {}

    pub fn execute(&self, command: &mut Command) -> Outcome {
        let _machine = machine::occupy(self);
        // Wine's desktop process may inherit these, and would hold a pipe open.
        let [stdout, stderr] = ["stdout", "stderr"].map(|name| self.write(name, ""));
        let open = |file| File::options().append(true).open(file).unwrap();
        let child = command.stdout(open(&stdout)).stderr(open(&stderr)).spawn();
        let mut child =
            child.unwrap_or_else(|error| panic!("{:?}: {error}", command.get_program()));
        let hangs =
            unsafe { WaitForSingleObject(child.as_raw_handle(), self.timeout_seconds * 1000) } != 0;
        let _ = child.kill();
        let [stdout, stderr] = [stdout, stderr].map(|file| std::fs::read(file).unwrap());
        Outcome { hangs, ..Output { status: child.wait().unwrap(), stdout, stderr }.into() }
    }

    /// Starts the command, and kills it once `wait` has returned.
    pub fn kill_when(&self, command: &mut Command, wait: impl FnOnce()) {
        let _machine = machine::occupy(self);
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        wait();
        child.kill().unwrap();
        child.wait().unwrap();
    }

    pub fn copy(&self, name: impl AsRef<Path>, source: impl AsRef<Path>) -> PathBuf {
        self.write(name, std::fs::read(self.path(source)).unwrap())
    }

    pub fn link(&self, name: &str, target: impl AsRef<Path>) -> PathBuf {
        self.copy(name, target)
    }

    /// Lowers the last letter of an export's name, which keeps the table of names sorted.
    pub fn hide_export(&self, library: &Path, export: &str) {
        let (mut bytes, name) = (std::fs::read(library).unwrap(), format!("\0{export}\0"));
        let at = bytes.windows(name.len()).rposition(|window| window == name.as_bytes()).unwrap();
        bytes[at + export.len()] -= 1;
        std::fs::write(library, bytes).unwrap();
    }
}
