//! Paths, files and who owns them.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

/// Colon list. A packager replaces it by setting the variable for the build.
pub const SYSTEM_VENDOR_FOLDERS: &str = match option_env!("OCL_LOADER_VENDOR_DIRS") {
    Some(folders) => folders,
    None if cfg!(target_os = "freebsd") => {
        "/usr/local/etc/OpenCL/vendors:/usr/local/share/OpenCL/vendors"
    }
    None => "/etc/OpenCL/vendors:/usr/share/OpenCL/vendors",
};

/// Colon list. A packager replaces it by setting the variable for the build.
pub const SYSTEM_LAYER_FOLDERS: &str = match option_env!("OCL_LOADER_LAYER_DIRS") {
    Some(folders) => folders,
    None if cfg!(target_os = "freebsd") => "/usr/local/etc/OpenCL/layers",
    None => "/etc/OpenCL/layers",
};

pub fn split_paths(list: &OsStr) -> Vec<PathBuf> {
    std::env::split_paths(list).filter(|path| !path.as_os_str().is_empty()).collect()
}

pub fn path_from_bytes(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// Whether the dynamic linker would search for this name.
pub fn is_bare_name(path: &Path) -> bool {
    !path.as_os_str().as_bytes().contains(&b'/')
}

/// The file and its size, or `None` if it is not a regular one. Never waits on a pipe.
pub fn open_regular(path: &Path) -> io::Result<Option<(File, u64)>> {
    let file =
        File::options().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(path)?;
    let metadata = file.metadata()?;
    Ok(metadata.is_file().then_some((file, metadata.len())))
}

pub fn is_null_device(path: &Path) -> bool {
    path.canonicalize().is_ok_and(|target| target == Path::new("/dev/null"))
}

pub struct Ownership {
    pub owner: u32,
    pub world_writable: bool,
}

impl Ownership {
    pub fn of(path: &Path) -> io::Result<Self> {
        let metadata = fs::metadata(path)?;
        Ok(Self { owner: metadata.uid(), world_writable: metadata.mode() & 0o002 != 0 })
    }

    pub fn is_root_or_us(&self) -> bool {
        // SAFETY: takes nothing and cannot fail.
        self.owner == 0 || self.owner == unsafe { libc::geteuid() }
    }
}
