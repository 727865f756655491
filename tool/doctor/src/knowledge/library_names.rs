//! What a library's file name tells.

use std::path::Path;

/// The file's name without `lib` and without `.so` or `.dll` and what follows.
pub fn stem(library: &Path) -> String {
    let name = library.file_name().unwrap_or_default().to_string_lossy();
    let name = name.split_once(".so").or(name.split_once(".dll")).map_or(&*name, |(stem, _)| stem);
    name.strip_prefix("lib").unwrap_or(name).into()
}

/// Whether the file is named like a loader, also with the hash that Python's wheels add.
pub fn is_named_like_loader(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_ascii_lowercase();
    stem(name.as_ref()).split('-').next() == Some("opencl")
}

/// What the builds of one library for several architectures have in common.
pub fn family(library: &Path) -> String {
    stem(library).replace(|letter: char| letter.is_ascii_digit(), "")
}
