//! Finds, starts and orders the OpenCL drivers and layers of a machine.
//!
//! 1. A [`Plan`] lists an [`Entry`] for each driver or layer that the system or a variable names,
//!    and marks those that [`selection`] leaves out. Nothing is loaded yet.
//! 2. [`Drivers`] opens and starts each driver, checks each [`Platform`] and its dispatch table,
//!    and puts the platforms in order.
//! 3. A [`choice`] of devices, from a variable or [`stored`] in a file, says which are [`visible`].
//! 4. [`layers`] are stacked on top.
//!
//! The loader runs these steps through [`discover_drivers`] and [`discover_layers`], and the tool
//! runs them one by one. Every entry ends in one [`LoadStatus`], which the loader logs and the
//! tool explains, so the two cannot disagree.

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
pub mod selection;
pub mod selector;
mod status;
pub mod stored;
mod table;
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
pub use status::{LoadStatus, PlatformFault, Stage};
pub use table::{ExaminedTable, SlotState, dispatch_of};
pub use text::Printable;
