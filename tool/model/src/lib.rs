//! What the inspection layer and the tool share: the meaning of calls, and their records.

pub mod constants;
mod flags;
pub mod meaning;
pub mod record;
pub mod ring;
pub mod signature;
