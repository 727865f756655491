//! What the layer tells the tool, and the way from one to the other.
//!
//! The tool opens an [`Inbox`] and passes [`Settings`] to the program in a variable. In each process
//! the layer opens an [`Outbox`], and writes [`Record`]s into a ring of memory that the tool has
//! mapped too. So a crash loses nothing, and the program has no thread or descriptor of ours.
//!
//! What happens often is a small structure of numbers. The rest is a [`Notice`], in JSON. Both sides
//! come from one build, so the format has no version. The program can scribble on its ring, so the
//! tool trusts nothing that it reads there.

mod control;
mod inbox;
mod kernel_value;
pub mod launches;
mod notice;
mod outbox;
mod profile;
pub mod record;
mod ring;
mod settings;
pub mod test_runner;
mod values;

pub use control::{Control, Gap};
pub use inbox::{Inbox, Stream};
pub use kernel_value::KernelValue;
pub use notice::*;
pub use ocl_loader_model::finding::{Finding, FindingKind};
pub use outbox::Outbox;
pub use profile::{Build, Launch, WorkSizes};
pub use record::Record;
pub use settings::{Mode, Settings};
pub use values::{ObjectName, Value, Values};
