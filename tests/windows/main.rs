//! What is particular to Windows, under Wine. `make windows-test` runs it with `tests/loader`.

#![cfg(windows)]
#![allow(clippy::undocumented_unsafe_blocks)]

mod elevation;
mod file;
mod prelude;
mod properties;
mod registry;
mod routes;
