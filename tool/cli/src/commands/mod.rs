//! From the arguments of each command to the crate that does its work.

pub mod entry;
pub mod inspect;
pub mod launches;
pub mod layers;
pub mod list;
pub mod run;
