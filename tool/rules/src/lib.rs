//! The rules of `check`: pure functions from the model, and often a call, to findings.
//!
//! They need no driver, keep no state and have no `unsafe` code. The layer gathers what only a
//! driver can tell, and calls them:
//!
//! | When | Function |
//! | --- | --- |
//! | A call has a released object | [`released::finding`] |
//! | A call is about to be forwarded | [`order::before`] |
//! | The driver has accepted it | [`calls::portability`], [`order::after`], [`order::polled_without_flush`] |
//! | The driver has refused it | [`refusals::finding`] |
//! | The model has found a hazard | [`hazards::finding`] |
//! | A command has failed later | [`refusals::failed_command`] |
//! | A guard is damaged | [`overruns::finding`] |
//! | The program exits | [`order::reads_never_awaited`] |
//!
//! A few rules are elsewhere, since they need more than the model. Those that hash the host's memory
//! are in the layer's `observers/check/host_memory`. Leaks and crashes are found in `tool/report`,
//! and the faults inside a kernel in `tool/launches`.
//!
//! A finding needs proof. So a rule gives `None` whenever the model lacks a fact that it needs.
//!
//! # Adding a rule for a single call
//!
//! One function serves twice. If the driver has refused the call, it gives the cause of an error. If
//! the driver has accepted the call, it gives a warning about portability.
//!
//! 1. Give the rule an identifier in `tool/model/src/rule.rs`, and a row with its cure in
//!    `docs/rules.md`. A system test compares the two lists.
//! 2. Write a function that takes a [`Case`] and uses `broken_if!`, in the file of [`calls`] that has
//!    its subject, and call it from that file's `broken`. A new file needs an arm in
//!    [`calls::first_broken`], for the call's `Effect` in `tool/model/src/call_effects.rs`.
//! 3. Test it in `tests/rules/calls.rs`, with a call that breaks it and one that does not:
//!    `cargo test -p ocl-loader-rules`, in `tool/`. A row in `tool/tests/system/check_rules.rs` tries
//!    it on a real driver.
//! 4. Say in `CHANGELOG.md` which findings it takes over, since users' suppressions name rules.
//!
//! Some rules need more:
//!
//! | If the rule | Then |
//! | --- | --- |
//! | Depends on the state before the call | Have `State::before` note that in the `Intent`. The rule runs after the call, its callbacks and any calls of other threads have changed the model |
//! | Needs a new answer from the driver | Add a field in `tool/model/src/limits.rs`. Ask for it in the layer's `driver/queries.rs`, and fill it in `driver/limits.rs` |
//! | Is about a query, a retain, a release, `clFlush` or `clFinish` | Add the function to `has_rules` in [`calls::portability`], which skips those calls |
//! | Is about something that a valid program may try | Add it to `is_probe` in [`refusals`], which makes the refusal a warning |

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

/// A rule that a call has broken, and the text that becomes the finding's cause.
pub type Violation = (ocl_loader_model::rule::Rule, String);

/// Returns this rule and this text from the enclosing function, if the condition holds.
macro_rules! broken_if {
    ($condition:expr, $rule:ident, $($text:tt)*) => {
        if $condition {
            return Some((ocl_loader_model::rule::Rule::$rule, format!($($text)*)));
        }
    };
}
use broken_if;
