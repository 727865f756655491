//! Puts files, fake drivers and fake layers into a bed.

use crate::{Bed, built};
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

impl Bed {
    pub(crate) fn new_file(&self, name: impl AsRef<Path>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let _ = fs::remove_file(&path);
        path
    }

    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.new_file(name);
        fs::write(&path, content).unwrap();
        path
    }

    /// A copy of the fake, as `NAME.so`. `hide=EXPORT` in `settings` takes an export away, and
    /// `soname=NAME` renames the library.
    pub fn fake(&self, name: &str, settings: &str) -> PathBuf {
        let path = self.write(format!("{name}.so"), fs::read(built::fake()).unwrap());
        self.write(format!("{name}.so.conf"), format!("name={name};{settings}"));
        for setting in settings.split(';').filter_map(|setting| setting.trim().split_once('=')) {
            match setting {
                ("hide", export) => self.hide_export(&path, export),
                ("soname", name) => self.patch(&path, "libfake-with-room", &format!("{name}\0")),
                _ => {}
            }
        }
        path
    }

    /// Overwrites the start of the first `old` in a file.
    pub fn patch(&self, path: &Path, old: &str, new: &str) {
        let mut bytes = fs::read(path).unwrap();
        let at = bytes.windows(old.len()).position(|window| window == old.as_bytes()).unwrap();
        bytes[at..at + new.len()].copy_from_slice(new.as_bytes());
        fs::write(path, bytes).unwrap();
    }

    /// Writes a file that names `library`.
    pub fn entry(&self, file: &str, library: impl AsRef<OsStr>) -> PathBuf {
        self.write(file, [library.as_ref().as_encoded_bytes(), b"\n"].concat())
    }

    pub fn register(&self, name: &str, library: impl AsRef<OsStr>) -> &Self {
        self.entry(&format!("{}/{name}.icd", self.vendors), library);
        self
    }

    /// Under the names 0, 1, 2 and so on.
    pub fn register_all(&self, libraries: &[impl AsRef<OsStr>]) -> &Self {
        for (index, library) in libraries.iter().enumerate() {
            self.register(&index.to_string(), library);
        }
        self
    }

    /// Each is a driver of its own.
    pub fn copies_of_sample(&self, count: usize) -> Vec<PathBuf> {
        let driver = fs::read(built::sample_driver()).unwrap();
        (0..count).map(|index| self.write(format!("{index}.so"), &driver)).collect()
    }

    /// A fake driver with its `.icd` file.
    pub fn driver(&self, name: &str, settings: &str) -> &Self {
        self.register(name, self.fake(name, settings))
    }

    /// A fake layer at the end of `OPENCL_LAYERS`.
    pub fn layer(&mut self, name: &str, settings: &str) -> &mut Self {
        let earlier = self.variables.remove("OPENCL_LAYERS").unwrap_or_default();
        let earlier = std::env::split_paths(&earlier).filter(|layer| layer.is_absolute());
        let list = std::env::join_paths(earlier.chain([self.fake(name, settings)])).unwrap();
        self.set("OPENCL_LAYERS", list)
    }
}
