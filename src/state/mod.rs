//! What start-up leaves behind. It is written once and never freed, so a call takes no lock.

pub mod dispatch_mode;
pub mod gates;
pub mod platforms;
