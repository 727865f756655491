//! Tells the user's own code from that of libraries, by where its files are.

use std::path::Path;

/// Python packages that only hand calls on to OpenCL.
const BINDINGS: [&str; 3] = ["pyopencl", "pytools", "dpctl"];
const PACKAGE_FOLDERS: [&str; 2] = ["site-packages", "dist-packages"];
const SYSTEM_FOLDERS: [&str; 6] =
    ["/usr/lib", "/usr/lib32", "/usr/lib64", "/usr/local/lib", "/lib", "/lib64"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Origin {
    Own,
    /// Installed code, which the user calls but does not edit.
    Library,
    /// A thin wrapper of OpenCL, or Python's interpreter. Stacks leave its frames out.
    Binding,
    /// A test runner, and whatever started it. The text of a stack leaves these frames out.
    Runner,
}

fn is_named(folder: &Path, names: &[&str]) -> bool {
    folder.file_name().is_some_and(|name| names.iter().any(|known| name == *known))
}

/// Such as `python3.11`, `libpython3.13t.so.1.0` or `python311.dll`.
fn is_interpreter(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let rest = name.trim_start_matches("lib").strip_prefix("python");
    let is_version = |letter: char| letter.is_ascii_digit() || ".dtw".contains(letter);
    rest.is_some_and(|rest| {
        let rest = rest.split(".so").next().unwrap_or(rest);
        rest.trim_end_matches(".exe").trim_end_matches(".dll").chars().all(is_version)
    })
}

/// Whether this file of Python code is in a package with one of these names.
pub fn is_in_package(file: &Path, names: &[&str]) -> bool {
    file.ancestors().skip(1).any(|folder| is_package(folder, names))
}

/// A clone of a package's repository has the same name, but no `__init__.py`.
fn is_package(folder: &Path, names: &[&str]) -> bool {
    is_named(folder, names) && folder.join("__init__.py").exists()
}

impl Origin {
    /// For a file of Python code, a program or a library.
    pub fn of_file(file: &Path) -> Self {
        let (text, folders) = (file.to_string_lossy(), || file.ancestors().skip(1));
        let is_standard_library = |folder: &Path| folder.join("os.py").exists();
        let is_installed = |folder: &Path| {
            is_named(folder, &PACKAGE_FOLDERS)
                || SYSTEM_FOLDERS.iter().any(|system| folder == Path::new(system))
                || is_standard_library(folder)
        };
        // These are the names that pyopencl gives to the code that it generates for each kernel.
        if text.starts_with("<pyopencl")
            || text.starts_with("<generated")
            || is_interpreter(file)
            || is_in_package(file, &BINDINGS)
        {
            Self::Binding
        } else if text.starts_with("<frozen ") || folders().any(is_installed) {
            Self::Library
        } else {
            Self::Own
        }
    }

    /// For a source file that was compiled into a program or a library of this origin.
    pub fn with_source(self, source: &Path) -> Self {
        let is_cpp_binding = source.extension().is_some_and(|extension| extension == "hpp")
            && source.parent().is_some_and(|folder| folder.ends_with("CL"));
        // The last is where Rust's standard library says that it is.
        let is_installed = ["/usr/include", "/usr/local/include", "/rustc"]
            .iter()
            .any(|folder| source.starts_with(folder));
        match (is_cpp_binding, is_installed) {
            (true, _) => Self::Binding,
            (_, true) => self.max(Self::Library),
            _ => self,
        }
    }
}
