//! A kernel launch as a value: its code, its arguments, and its memory before and after.
//!
//! A launch is stored as a folder that users keep and mail. [`format`] says what is in one,
//! [`encode`] writes it, and [`decode`] reads it and trusts nothing. The layer and the tool share
//! this crate, which never calls a driver.
//!
//! ```no_run
//! use ocl_loader_capture::decode::Folder;
//!
//! let folder = Folder::open("captures/blur-1".as_ref())?;
//! for memory in &folder.launch.memory {
//!     let has_changed = *folder.before(memory)? != *folder.after(memory)?;
//!     println!("{}: {has_changed}", memory.after);
//! }
//! # anyhow::Ok(())
//! ```

#![deny(unsafe_code)]

pub mod compare;
pub mod decode;
pub mod edits;
pub mod element;
pub mod encode;
pub mod format;
pub mod includes;
pub mod location;
pub mod nan;
pub mod npy;
pub mod reproducer;
pub mod source;
pub mod structure;
pub mod types;
