//! Drivers and layers as the system registers them, in a form that is the same on every system.

#![forbid(unsafe_code)]

use crate::prelude::*;
use crate::{Defect, Searched, Variable};
use core::fmt;

/// The drivers or the layers in loading order, and the places that were searched for them.
#[derive(Default)]
pub struct Scan {
    pub searched: Vec<Searched>,
    pub registrations: Vec<Registration>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The system holds the registration, in a file or a key.
    Stored,
    /// This variable names the library.
    Variable(Variable),
}

#[derive(Clone)]
pub struct Registration {
    /// What the selection variables and the tool call it.
    pub name: Vec<u8>,
    pub origin: Origin,
    /// Where it is stored, or the library where a variable names one.
    pub place: PathBuf,
    /// In the form that [`Plugin::open`](crate::Plugin::open) takes.
    pub library: Option<PathBuf>,
    /// Set when the library is not to be opened.
    pub omission: Option<Omission>,
    /// Whether its platforms come first, whatever devices they have.
    pub is_pinned: bool,
}

impl Registration {
    pub fn of_library(library: PathBuf, variable: Variable) -> Self {
        Self {
            name: crate::native::driver_name(&library).into(),
            origin: Origin::Variable(variable),
            place: library.clone(),
            library: Some(library),
            omission: None,
            is_pinned: variable == Variable::Filenames,
        }
    }
}

impl fmt::Display for Registration {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.origin {
            Origin::Stored => self.place.display().fmt(out)?,
            Origin::Variable(variable) => out.write_str(variable.name())?,
        }
        self.library.iter().try_for_each(|library| write!(out, " -> {}", library.display()))
    }
}

/// Why a registration's library is not opened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Omission {
    TurnedOff,
    Masked { by: PathBuf },
    Overridden { by: PathBuf },
    Broken(Defect),
}

impl From<Defect> for Omission {
    fn from(defect: Defect) -> Self {
        Self::Broken(defect)
    }
}

impl fmt::Display for Omission {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::TurnedOff => out.write_str(crate::native::TURNED_OFF),
            Self::Masked { by } => write!(out, "masked by {}", by.display()),
            Self::Overridden { by } => write!(out, "overridden by {}", by.display()),
            Self::Broken(defect) => defect.fmt(out),
        }
    }
}

/// Why a library did not open.
#[derive(Clone, Debug)]
pub enum LoadError {
    NotAFile,
    Truncated,
    /// In the system's own words.
    Refused(String),
}

impl fmt::Display for LoadError {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NotAFile => out.write_str("the library is not a regular file"),
            Self::Truncated => out.write_str("the library is truncated"),
            Self::Refused(message) => write!(out, "failed to load: {message}"),
        }
    }
}
