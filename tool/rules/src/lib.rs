//! The rules of `check`: pure functions from the model, and often a call, to findings.
//!
//! They need no driver, keep no state and have no `unsafe` code. The layer gathers what only a
//! driver can tell, and calls them:
//!
//! | When | Function |
//! | --- | --- |
//! | A call has a released object | [`released::finding`] |
//! | A call is about to be forwarded | [`order::before`], [`order::unflushed_wait`] |
//! | The driver has accepted it | [`calls::portability`], [`order::after`] |
//! | The driver has refused it | [`refusals::finding`] |
//! | The model has found a hazard | [`hazards::finding`] |
//! | A command has failed later | [`refusals::failed_command`] |
//! | A guard is damaged | [`overruns::finding`] |
//!
//! A finding needs proof. So a rule gives `None` whenever the model lacks a fact that it needs.
//!
//! # Adding a rule for a single call
//!
//! 1. Give it an identifier in `ocl_loader_model::rule`, and a row with its cure in `docs/rules.md`.
//! 2. Write a function that takes a [`Case`] and uses `broken_if!`, in the file of [`calls`] that has
//!    its subject. Add it to the chain in that file's `broken`.
//! 3. Test it in this crate's `tests/rules/calls.rs`, with a call that breaks it and one that does not.
//!
//! If it needs a new answer from the driver, add a field in `ocl_loader_model::limits`, and fill that
//! in the layer's `driver/limits.rs`.

#![forbid(unsafe_code)]

pub mod calls;
mod case;
pub mod hazards;
pub mod order;
pub mod overruns;
mod questions;
pub mod refusals;
pub mod released;
mod words;

pub use case::Case;

/// A rule that a call has broken, and how.
pub type Cause = (ocl_loader_model::rule::Rule, String);

/// Returns this rule and this text from the enclosing function, if the condition holds.
macro_rules! broken_if {
    ($condition:expr, $rule:ident, $($text:tt)*) => {
        if $condition {
            return Some((ocl_loader_model::rule::Rule::$rule, format!($($text)*)));
        }
    };
}
use broken_if;
