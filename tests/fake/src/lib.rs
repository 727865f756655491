//! A driver and a layer for tests. Each copy of the library reads `<its path>.conf`, which has
//! `key=value` settings separated by semicolons. The keys are described where they are used.

#![allow(non_snake_case, unsafe_op_in_unsafe_fn, clippy::undocumented_unsafe_blocks)]

mod actions;
mod config;
mod driver;
mod extensions;
mod layer;
mod modest;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod native;
mod objects;
mod queries;
mod recorder;

extern "C" fn loaded() {
    actions::perform("on_load");
}

extern "C" fn unloaded() {
    actions::perform("on_unload");
}
