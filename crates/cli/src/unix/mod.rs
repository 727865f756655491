//! What the tool does only on Unix.

pub mod doctor;
mod folders;
mod register;
mod registry;

use crate::arguments::EntryCommand;
use crate::probe::Prober;

pub fn change_entry(command: EntryCommand, prober: &Prober) -> anyhow::Result<()> {
    match command {
        EntryCommand::Add { library, name, system } => {
            register::add(&library, name, system, prober)
        }
        EntryCommand::Remove(entry) => register::remove(&entry),
        EntryCommand::Disable(entry) => register::disable(&entry, prober),
        EntryCommand::Enable(entry) => register::enable(&entry),
    }
}
