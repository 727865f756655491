//! What the debugger has seen of one process.

use crate::windows::pe::Module;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

#[derive(Default)]
pub struct Process {
    pub program: PathBuf,
    /// In the order of their loading.
    pub libraries: Vec<PathBuf>,
    /// The first of them that is an OpenCL loader.
    pub loader: Option<PathBuf>,
    /// The process may have handled it.
    pub last_exception: Option<Exception>,
    /// Why the debugger left before the process ended, such as "it outlives the program".
    pub unwatched: Option<&'static str>,
    /// `None` if it still runs.
    pub status: Option<ExitStatus>,
}

pub struct Exception {
    pub code: i32,
    /// The nearest module below the address that raised it, and the distance.
    pub(super) nearest: Option<(PathBuf, usize)>,
}

impl Exception {
    /// The DLL or program that raised it. Generated code and wild jumps are in none.
    pub fn module(&self) -> Option<&Path> {
        let (file, offset) = self.nearest.as_ref()?;
        (*offset < Module::read(file)?.size as usize).then_some(file)
    }
}

impl Process {
    /// The module in which it crashed. An exception that ends a process becomes its status.
    pub fn crash_site(&self) -> Option<&Path> {
        let code = self.status?.code()?;
        self.last_exception.as_ref().filter(|exception| exception.code == code)?.module()
    }
}
