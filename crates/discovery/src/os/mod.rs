//! All that is particular to the operating system: Linux and FreeBSD.

mod files;
mod image;
mod library;
mod memory;
mod process;

pub use files::*;
pub use image::*;
pub use library::*;
pub use memory::*;
pub use process::*;
