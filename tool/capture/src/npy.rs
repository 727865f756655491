//! NumPy's `.npy` files: a short header in Python's syntax, and then the bytes.

use crate::element::Element;
use crate::format::{Memory, Storage};
use anyhow::{Context, Result, bail, ensure};

const MAGIC: &[u8] = b"\x93NUMPY";
const ALIGNMENT: usize = 64;

/// What comes before the bytes of this memory.
pub fn header(memory: &Memory) -> Vec<u8> {
    let element = memory.element.filter(|element| memory.size % element.size() == 0);
    let element = element.unwrap_or(Element::BYTE);
    let mut shape = match memory.storage {
        Storage::Image(image) => {
            Vec::from_iter(image.sides().into_iter().rev().filter(|side| *side != 0))
        }
        _ => vec![memory.size / element.size()],
    };
    shape.extend((element.lanes > 1).then(|| element.stored_lanes()));
    let shape = String::from_iter(shape.iter().map(|side| format!("{side},")));
    let order = if cfg!(target_endian = "little") { '<' } else { '>' };
    let (kind, size) = (element.scalar.kind(), element.scalar.size());
    let text =
        format!("{{'descr': '{order}{kind}{size}', 'fortran_order': False, 'shape': ({shape})}}");
    let prefix = MAGIC.len() + 4;
    let width = (prefix + text.len() + 1).next_multiple_of(ALIGNMENT) - prefix - 1;
    let text = format!("{text:width$}\n");
    [MAGIC, &[1, 0], &(text.len() as u16).to_le_bytes(), text.as_bytes()].concat()
}

/// Where the bytes start, also in a file that NumPy has saved again.
pub fn data_offset(file: &[u8]) -> Result<usize> {
    let (start, length) = match *file.strip_prefix(MAGIC).context("it is no .npy file")? {
        [1, _, a, b, ..] => (MAGIC.len() + 4, u32::from_le_bytes([a, b, 0, 0])),
        [2 | 3, _, a, b, c, d, ..] => (MAGIC.len() + 6, u32::from_le_bytes([a, b, c, d])),
        _ => bail!("its header is cut short, or of an unknown version"),
    };
    let text = file[start..].get(..length as usize).context("its header is cut short")?;
    let is_by_column = String::from_utf8_lossy(text).contains("'fortran_order': True");
    ensure!(!is_by_column, "it is in Fortran order");
    Ok(start + text.len())
}
