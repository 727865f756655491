//! What the tool does only on Windows.

pub mod doctor;

use crate::arguments::EntryCommand;
use crate::probe::Prober;
use ocl_loader_host::shell;

pub fn change_entry(_: EntryCommand, _: &Prober) -> anyhow::Result<()> {
    anyhow::bail!(
        "this command changes .icd files, which Windows does not have. `{}` gives the commands that \
         mend the registry, and `{}` steers programs to a driver",
        shell::tool("doctor"),
        shell::tool("choose")
    )
}
