//! Finds out what lies at an address, without a fault if the address is bad.

#![forbid(unsafe_code)]

use super::files::{self, File};
use super::image::inspect_image_at;
use super::kernel;
use crate::prelude::*;
use core::cell::OnceCell;
use core::ops::Range;

/// Where the kernel will not say, memory counts as readable.
pub fn is_readable(address: usize) -> bool {
    !kernel::is_unreadable(address - address % size_of::<u32>())
}

/// The kernel's list of this process's mappings.
struct Mappings(Vec<u8>);

struct Mapping<'a> {
    is_code: bool,
    file: Option<&'a Path>,
}

impl Mappings {
    fn read() -> Option<Self> {
        File::open(Path::new("/proc/self/maps")).ok()??.0.read_to_end().ok().map(Self)
    }

    fn at(&self, address: usize) -> Option<Mapping<'_>> {
        self.0.split(|byte| *byte == b'\n').find_map(|line| {
            let mut fields = line.split(|byte| matches!(byte, b'-' | b' '));
            let mut number =
                || usize::from_str_radix(core::str::from_utf8(fields.next()?).ok()?, 16).ok();
            let range = Range { start: number()?, end: number()? };
            if !range.contains(&address) {
                return None;
            }
            let permissions = line.split(|byte| *byte == b' ').nth(1)?;
            let file =
                line.iter().position(|byte| *byte == b'/').map(|start| Path::new(&line[start..]));
            Some(Mapping { is_code: permissions.contains(&b'x'), file })
        })
    }
}

/// Tells code from data.
#[derive(Default)]
pub struct CodeFinder(OnceCell<Option<Mappings>>);

impl CodeFinder {
    /// False only where it is certain that a call to `address` would crash.
    pub fn may_be_code(&self, address: usize) -> bool {
        let in_image =
            inspect_image_at(address, |image| image.code().any(|code| code.contains(&address)));
        // Outside all images there may be code that was made at run time.
        in_image.unwrap_or_else(|| {
            is_readable(address)
                && self.0.get_or_init(Mappings::read).as_ref().is_none_or(|mappings| {
                    mappings.at(address).is_some_and(|mapping| mapping.is_code)
                })
        })
    }
}

/// The absolute path of the library that this code is in.
pub fn own_file() -> Option<PathBuf> {
    let address = own_file as fn() -> _ as usize;
    let path = inspect_image_at(address, |image| image.path().map(Path::to_path_buf))??;
    if files::is_absolute(&path) {
        return Some(path);
    }
    // The program may have left the folder that the path starts from.
    Some(Mappings::read()?.at(address)?.file?.into())
}
