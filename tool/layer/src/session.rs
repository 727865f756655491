//! What the tool has asked for, and what lies below the layer.

use ocl_loader_model::api::Table;
use ocl_loader_wire::Settings;
use std::sync::OnceLock;

pub struct Session {
    pub settings: Settings,
    /// The functions of the next layer, or of the loader.
    pub next: Table,
}

pub static SESSION: OnceLock<Session> = OnceLock::new();

#[inline]
pub fn session() -> &'static Session {
    SESSION.get().expect("hooks are handed out only in a session")
}
