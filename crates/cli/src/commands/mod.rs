//! One module for each command that every system has.

pub mod choose;
pub mod doctor;
pub mod inspect;
pub mod layers;
pub mod list;
pub mod run;
