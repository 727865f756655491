//! A driver or layer that the loader knows of.

#![forbid(unsafe_code)]

use crate::verdict::Verdict;
use ocl_loader_os::prelude::*;
use ocl_loader_os::{Omission, Record, Variable};

#[derive(Clone)]
pub struct Entry {
    pub record: Record,
    /// The variable that leaves it out.
    pub deselected_by: Option<Variable>,
    /// Position in `OCL_ICD_DRIVERS_SELECT`.
    pub rank: usize,
}

impl From<Record> for Entry {
    fn from(record: Record) -> Self {
        Self { record, deselected_by: None, rank: 0 }
    }
}

impl Entry {
    /// The library to open, or why there is none.
    pub fn to_open(&self) -> Result<&Path, Verdict> {
        match (&self.record.omission, self.deselected_by) {
            // A broken record that the user left out is no longer a fault.
            (None | Some(Omission::Broken(_)), Some(variable)) => {
                Err(Verdict::Deselected(variable))
            }
            (Some(omission), _) => Err(Verdict::Omitted(omission.clone())),
            (None, None) => {
                self.record.library.as_deref().ok_or(Verdict::Omitted(Omission::TurnedOff))
            }
        }
    }
}
