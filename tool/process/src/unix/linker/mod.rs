//! What dynamic linkers say.

pub mod message;
pub mod trace;
