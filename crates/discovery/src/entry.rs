//! A driver or layer that the loader knows of.

#![forbid(unsafe_code)]

use crate::status::LoadStatus;
use ocl_loader_os::prelude::*;
use ocl_loader_os::{Omission, Registration, Variable};

#[derive(Clone)]
pub struct Entry {
    pub registration: Registration,
    /// The variable that leaves it out.
    pub deselected_by: Option<Variable>,
    /// The index of the first item of `OCL_ICD_DRIVERS_SELECT` that names it.
    pub rank: usize,
}

impl From<Registration> for Entry {
    fn from(registration: Registration) -> Self {
        Self { registration, deselected_by: None, rank: 0 }
    }
}

impl Entry {
    /// The library to open, or why there is none.
    pub fn to_open(&self) -> Result<&Path, LoadStatus> {
        match (&self.registration.omission, self.deselected_by) {
            // A broken registration is not a fault if the user has left it out anyway.
            (None | Some(Omission::Broken(_)), Some(variable)) => {
                Err(LoadStatus::Deselected(variable))
            }
            (Some(omission), _) => Err(LoadStatus::Omitted(omission.clone())),
            (None, None) => {
                self.registration.library.as_deref().ok_or(LoadStatus::Omitted(Omission::TurnedOff))
            }
        }
    }
}
