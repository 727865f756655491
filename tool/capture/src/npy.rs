//! NumPy's `.npy` files: a short header in Python's syntax, and then the bytes.

use crate::element::{Element, Scalar};
use crate::format::{Memory, Storage};
use crate::structure::{Field, Structure};
use anyhow::{Context, Result, bail, ensure};

const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy refuses a header of more than 10,000 bytes.
const LONGEST_DTYPE: usize = 9_000;
const ALIGNMENT: usize = 64;
const NATIVE_ORDER: &str = if cfg!(target_endian = "little") { "<" } else { ">" };

fn stored_element(memory: &Memory) -> Element {
    memory.element.filter(|element| memory.size % element.size() == 0).unwrap_or(Element::BYTE)
}

/// NumPy's name for the type that this memory is saved with, such as `<f4`.
pub fn dtype(memory: &Memory) -> String {
    scalar_dtype(stored_element(memory).scalar)
}

fn scalar_dtype(scalar: Scalar) -> String {
    format!("{NATIVE_ORDER}{}{}", scalar.kind(), scalar.size())
}

/// A list of fields, in which padding has no name.
fn record_dtype(structure: &Structure) -> String {
    let (mut entries, mut end) = (Vec::new(), 0);
    let padding = |size: u64| if size > 0 { Some(format!("('', '|V{size}')")) } else { None };
    for Field { name, offset, scalar } in &structure.fields {
        entries.extend(padding(offset - end));
        entries.push(format!("('{name}', '{}')", scalar_dtype(*scalar)));
        end = offset + scalar.size() as u64;
    }
    entries.extend(padding(structure.size - end));
    format!("[{}]", entries.join(", "))
}

/// What comes before the bytes of this memory.
pub fn header(memory: &Memory) -> Vec<u8> {
    let element = stored_element(memory);
    let mut shape = match memory.storage {
        Storage::Image(image) => {
            Vec::from_iter(image.sides().into_iter().rev().filter(|side| *side != 0))
        }
        _ => vec![memory.size / element.size()],
    };
    if element.lanes > 1 {
        shape.push(element.stored_lanes());
    }
    let shape = String::from_iter(shape.iter().map(|side| format!("{side},")));
    let records = memory
        .known_structure()
        .map(|it| (record_dtype(it), format!("{},", memory.size / it.size)));
    let (dtype, shape) = match records {
        Some((dtype, shape)) if dtype.len() <= LONGEST_DTYPE => (dtype, shape),
        _ => (format!("'{}'", dtype(memory)), shape),
    };
    let text = format!("{{'descr': {dtype}, 'fortran_order': False, 'shape': ({shape})}}");
    let prefix = MAGIC.len() + 4;
    let width = (prefix + text.len() + 1).next_multiple_of(ALIGNMENT) - prefix - 1;
    let text = format!("{text:width$}\n");
    [MAGIC, &[1, 0], &(text.len() as u16).to_le_bytes(), text.as_bytes()].concat()
}

/// What the header of a file says.
pub struct Header<'a> {
    /// Where the bytes start.
    pub data_offset: usize,
    /// Such as `<f4`. `None` for an array of records.
    dtype: Option<&'a str>,
}

impl<'a> Header<'a> {
    /// Also takes a file that NumPy has saved again.
    pub fn read(file: &'a [u8]) -> Result<Self> {
        let (start, length) = match *file.strip_prefix(MAGIC).context("it is no .npy file")? {
            [1, _, a, b, ..] => (MAGIC.len() + 4, u32::from_le_bytes([a, b, 0, 0])),
            [2 | 3, _, a, b, c, d, ..] => (MAGIC.len() + 6, u32::from_le_bytes([a, b, c, d])),
            _ => bail!("its header is cut short, or of an unknown version"),
        };
        let text = file[start..].get(..length as usize).context("its header is cut short")?;
        let text = std::str::from_utf8(text).context("its header is not UTF-8")?;
        ensure!(!text.contains("'fortran_order': True"), "it is in Fortran order");
        let dtype = text.split_once("'descr': '").and_then(|(_, rest)| rest.split('\'').next());
        Ok(Self { data_offset: start + text.len(), dtype })
    }

    /// Fails if the kernel would read other numbers than the file has. Plain bytes may stand for any
    /// type, and any type for them, as after NumPy's `view`.
    pub fn ensure_dtype_of(&self, memory: &Memory) -> Result<()> {
        let (wanted, found) = (dtype(memory), self.dtype.unwrap_or("records"));
        let is_bytes = |dtype: &str| dtype.ends_with("u1");
        let order = |dtype: &str| dtype.replace('|', NATIVE_ORDER);
        let is_native = self.dtype.is_none() || order(found).starts_with(NATIVE_ORDER);
        ensure!(
            order(found) == wanted || is_bytes(found) || (is_bytes(&wanted) && is_native),
            "it has the dtype {found}, and was saved as {wanted}; save it with .astype('{wanted}')"
        );
        Ok(())
    }
}
