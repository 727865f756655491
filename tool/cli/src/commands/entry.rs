//! `ocl-loader add`, `remove`, `disable` and `enable`.

use crate::arguments::EntryCommand;
use anyhow::Result;
use ocl_loader_probe::Prober;

#[cfg(unix)]
pub fn execute(command: EntryCommand, prober: &Prober) -> Result<()> {
    use ocl_loader_settings::entries;
    match command {
        EntryCommand::Add { library, name, system } => entries::add(&library, name, system, prober),
        EntryCommand::Remove(entry) => entries::remove(&entry.name, entry.system),
        EntryCommand::Disable(entry) => entries::disable(&entry.name, entry.system, prober),
        EntryCommand::Enable(entry) => entries::enable(&entry.name, entry.system),
    }
}

#[cfg(windows)]
pub fn execute(_: EntryCommand, _: &Prober) -> Result<()> {
    use ocl_loader_terminal::shell;
    anyhow::bail!(
        "this command changes .icd files, which Windows does not have. `{}` gives the commands that \
         mend the registry, and `{}` steers programs to a driver",
        shell::tool("doctor"),
        shell::tool("choose")
    )
}
