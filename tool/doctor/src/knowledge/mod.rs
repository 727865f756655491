//! All that the tool knows of vendors and sandboxes, as tables.
//!
//! To add a fact, add a row, and name where it is stated. Paths are patterns, with `*` and `[0-9]`.

mod causes;
mod drivers;
mod library_names;
mod surroundings;
mod vendors;

pub use causes::*;
pub use drivers::*;
pub use library_names::*;
pub use surroundings::*;
pub use vendors::*;
