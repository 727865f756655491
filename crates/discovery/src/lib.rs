//! From settings to an ordered list of platforms:
//! `settings → entries → selection → drivers → order → visible devices → layers`.
//!
//! Every entry ends in one [`LoadStatus`]. The library logs it and the tool explains it, so the
//! two cannot disagree.

#![no_std]

extern crate alloc;

pub mod choice;
pub mod devices;
mod driver;
mod drivers;
mod entry;
mod icd2;
mod keep;
pub mod layers;
mod opening;
mod pipeline;
mod plan;
mod platform;
mod query;
mod report;
mod routes;
pub mod selection;
pub mod selector;
mod status;
pub mod stored;
mod text;
pub mod visible;

pub use drivers::Drivers;
pub use entry::Entry;
pub use keep::{keep, keep_all};
pub use opening::Event;
pub use pipeline::{Discovered, discover_drivers, discover_layers};
pub use plan::Plan;
pub use platform::Platform;
pub use query::{query_count, query_list, query_text, query_value};
pub use routes::{Health, Routes, dispatch_of};
pub use status::{LoadStatus, PlatformFault, Stage};
pub use text::Printable;
