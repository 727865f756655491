//! What can be wrong with a call, a value, a file or a place.

use super::wide;
use crate::SIZE_LIMIT;
use crate::prelude::*;
use core::fmt;
use core::ptr::null;
use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::System::Diagnostics::Debug::*;

/// A Win32 error code, displayed in the system's words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error(pub WIN32_ERROR);

impl Error {
    pub fn last() -> Self {
        // SAFETY: takes nothing.
        Self(unsafe { GetLastError() })
    }

    pub(super) fn check(code: WIN32_ERROR) -> Result<(), Self> {
        if code == ERROR_SUCCESS { Ok(()) } else { Err(Self(code)) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let flags = FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS;
        let mut words = [0; 512];
        // SAFETY: a buffer of the size given. It stays empty on failure.
        unsafe { FormatMessageW(flags, null(), self.0, 0, words.as_mut_ptr(), 512, null()) };
        write!(out, "{} (error {})", wide::decode(&words).trim_ascii(), self.0)
    }
}

/// What is wrong with a registry value or a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Defect {
    Unreadable(Error),
    NotANumber,
    TooLarge,
}

impl fmt::Display for Defect {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unreadable(error) => write!(out, "cannot be read: {error}"),
            Self::NotANumber => out.write_str("the value's type is not REG_DWORD"),
            Self::TooLarge => write!(out, "the file is larger than {} KiB", SIZE_LIMIT / 1024),
        }
    }
}

/// A key, a folder, a variable or a part of the system in which something was sought.
pub struct Searched {
    pub path: PathBuf,
    pub problem: Option<Problem>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Problem {
    Missing,
    Unreadable(Error),
    /// A function with error codes of its own, and the code.
    Failed(&'static str, u32),
    Elevated,
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        match error.0 {
            ERROR_FILE_NOT_FOUND | ERROR_PATH_NOT_FOUND => Self::Missing,
            ERROR_MOD_NOT_FOUND | ERROR_PROC_NOT_FOUND => Self::Missing,
            _ => Self::Unreadable(error),
        }
    }
}

impl Searched {
    /// A machine without a display, or a sandbox, makes the system's own lists fail.
    pub fn is_at_fault(&self) -> bool {
        matches!(self.problem, Some(Problem::Unreadable(_) | Problem::Elevated))
    }
}

impl fmt::Display for Searched {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}: ", self.path.display())?;
        match self.problem {
            None => out.write_str("searched"),
            Some(Problem::Missing) => out.write_str("not there"),
            Some(Problem::Unreadable(error)) => write!(out, "cannot be read: {error}"),
            Some(Problem::Failed(function, code)) => write!(out, "{function} gives {code:#x}"),
            Some(Problem::Elevated) => out.write_str("ignored, because the process is elevated"),
        }
    }
}
