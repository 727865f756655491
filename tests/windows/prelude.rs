//! Sets up the registry, the machine and broken libraries. The tool's tests use this file too.

pub use harness::*;
pub use ocl_loader_api::*;

pub trait Seeding {
    /// A value of the `Vendors` key. `data` is a number, or else text.
    fn value(&self, name: impl AsRef<std::ffi::OsStr>, data: &str) -> &Self;
    /// Fakes of the system's calls, and drivers with these names for them to lead to.
    fn machine(&self, settings: &str, drivers: &str) -> &Self;
    /// The log at this level, from our loader whichever is under test.
    fn log(&mut self, level: &str) -> String;
}

impl Seeding for Bed {
    fn value(&self, name: impl AsRef<std::ffi::OsStr>, data: &str) -> &Self {
        let serial = self.path("vendors").read_dir().unwrap().count();
        self.write(
            format!("vendors/{serial}"),
            format!("{}\n{data}", name.as_ref().to_str().unwrap()),
        );
        self
    }

    fn machine(&self, settings: &str, drivers: &str) -> &Self {
        self.fake("machine", &format!("root={};{settings}", self.root.display()));
        drivers.split_whitespace().for_each(|name| _ = self.fake(name, ""));
        self
    }

    fn log(&mut self, level: &str) -> String {
        self.copy("lib/OpenCL.dll", built::our_loader());
        self.set("OCL_ICD_LOG", level).list().stderr
    }
}

/// The fake, marked as being for the other word size.
pub fn foreign_library(bed: &Bed, name: &str) -> std::path::PathBuf {
    let [ours, theirs] = [b"PE\0\0\x64\x86", b"PE\0\0\x4C\x01"];
    let [ours, theirs] = if usize::BITS == 64 { [ours, theirs] } else { [theirs, ours] };
    let mut bytes = std::fs::read(built::fake()).unwrap();
    let at = bytes.windows(6).position(|window| window == ours).unwrap();
    bytes[at..at + 6].copy_from_slice(theirs);
    bed.write(name, bytes)
}

/// A fake that imports `needed.dll` in place of the C runtime.
pub fn needy_library(bed: &Bed, name: &str) -> std::path::PathBuf {
    let library = bed.fake(name, "");
    bed.patch(&library, "msvcrt.dll", "needed.dll");
    library
}
