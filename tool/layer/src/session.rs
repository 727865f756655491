//! What the tool has asked for, and what lies below the layer.

use ocl_loader_model::constants::Table;
use ocl_loader_model::record::Mode;
use std::path::PathBuf;
use std::sync::OnceLock;

pub struct Session {
    pub mode: Mode,
    pub folder: PathBuf,
    pub next: Table,
}

pub static SESSION: OnceLock<Session> = OnceLock::new();

#[inline]
pub fn session() -> &'static Session {
    SESSION.get().expect("hooks are handed out only in a session")
}
