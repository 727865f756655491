//! Removes a temporary folder after the tool has been killed, which no handler is told of.
//!
//! A second process of the tool waits for the end of a pipe that the first one holds.

use std::io;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

/// Starts the tool as a sweeper. The folder comes next.
pub const ARGUMENT: &str = "--sweep";

/// The killed program's files stay in use for a moment.
const ATTEMPTS: u32 = 100;
const PAUSE: Duration = Duration::from_millis(50);

/// To be dropped once the folder is gone. The sweeper then ends with nothing to do.
pub(crate) struct Sweeper(Child);

impl Sweeper {
    pub fn start(folder: &Path) -> io::Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg(ARGUMENT).arg(folder);
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        // Without a console, it is not told of Ctrl-C or of the window's closing.
        #[cfg(windows)]
        std::os::windows::process::CommandExt::creation_flags(
            &mut command,
            windows_sys::Win32::System::Threading::DETACHED_PROCESS,
        );
        let mut child = command.spawn()?;
        // On Unix the sweeper forks and this child exits, since the tool later waits for all its
        // children.
        if cfg!(unix) {
            let pipe = child.stdin.take();
            child.wait()?;
            child.stdin = pipe;
        }
        Ok(Self(child))
    }
}

impl Drop for Sweeper {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// The sweeper's `main`.
pub fn serve(folder: &Path) -> anyhow::Result<()> {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let is_ours = name.starts_with(crate::scratch::PREFIX)
        && folder.parent().is_some_and(|it| crate::paths::is_same_file(it, &std::env::temp_dir()));
    anyhow::ensure!(is_ours, "{} is no temporary folder of this tool", folder.display());
    #[cfg(unix)]
    nix::unistd::daemon(true, true)?;
    io::copy(&mut io::stdin(), &mut io::sink())?;
    for _ in 0..ATTEMPTS {
        if std::fs::remove_dir_all(folder).is_ok() || !folder.exists() {
            break;
        }
        std::thread::sleep(PAUSE);
    }
    Ok(())
}
