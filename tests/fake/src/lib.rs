//! A driver and a layer for tests. Each copy of the library reads `<its path>.conf`, which has
//! `key=value` settings separated by semicolons. The keys are described where they are used.

#![allow(non_snake_case, unsafe_op_in_unsafe_fn, clippy::undocumented_unsafe_blocks)]

mod actions;
mod config;
mod driver;
mod layer;
mod objects;
mod recorder;

extern "C" fn loaded() {
    actions::perform("on_load");
}

extern "C" fn unloaded() {
    actions::perform("on_unload");
}

#[used]
#[unsafe(link_section = ".init_array")]
static CONSTRUCTOR: extern "C" fn() = loaded;

#[used]
#[unsafe(link_section = ".fini_array")]
static DESTRUCTOR: extern "C" fn() = unloaded;
