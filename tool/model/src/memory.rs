//! What the pointers among a call's arguments lead to.

use crate::Pointer;
use crate::api::POINTER_SIZE;
use zerocopy::{FromBytes, IntoBytes};

/// The memory of the program. Any pointer may be a bad one, which a driver would refuse or never
/// follow, so every read can fail.
pub trait ProgramMemory {
    /// Fills `into`, or gives false.
    fn read_bytes(&self, from: Pointer, into: &mut [u8]) -> bool;

    #[inline]
    fn read<T: FromBytes + IntoBytes>(&self, from: Pointer) -> Option<T> {
        let mut value = T::new_zeroed();
        if self.read_bytes(from, value.as_mut_bytes()) { Some(value) } else { None }
    }

    /// A number of 4 or 8 bytes.
    #[inline]
    fn read_number(&self, from: Pointer, size: usize) -> Option<u64> {
        if size == 4 { self.read::<u32>(from).map(u64::from) } else { self.read(from) }
    }

    /// A `size_t`, a pointer or a handle.
    #[inline]
    fn read_word(&self, from: Pointer) -> Option<u64> {
        self.read_number(from, POINTER_SIZE)
    }

    /// The first `count` of three sizes, with `rest` for the others.
    #[inline]
    fn read_sizes(&self, from: Pointer, count: u32, rest: u64) -> Option<[u64; 3]> {
        let mut sizes = [rest as usize; 3];
        let wanted = sizes.get_mut(..count as usize)?.as_mut_bytes();
        if self.read_bytes(from, wanted) { Some(sizes.map(|size| size as u64)) } else { None }
    }

    /// So many bytes, which may be many.
    fn read_vec(&self, from: Pointer, length: u64) -> Option<Vec<u8>> {
        let (mut bytes, length) = (Vec::new(), usize::try_from(length).ok()?);
        bytes.try_reserve_exact(length).ok()?;
        bytes.resize(length, 0);
        if self.read_bytes(from, &mut bytes) { Some(bytes) } else { None }
    }

    /// A C string without its NUL, cut after `most` bytes. It is read byte by byte, since a program
    /// under AddressSanitizer aborts if even one byte behind the NUL is touched.
    fn read_text(&self, from: Pointer, most: usize) -> Option<Vec<u8>> {
        let mut text = Vec::new();
        while text.len() < most {
            match self.read::<u8>(from.offset(text.len() as u64))? {
                0 => break,
                byte => text.push(byte),
            }
        }
        Some(text)
    }

    /// Keys and values of `size` bytes each, with the final 0. It stops after `most` numbers.
    fn read_properties(&self, from: Pointer, size: usize, most: usize) -> Option<Vec<u64>> {
        let mut list = Vec::new();
        while list.len() < most && (list.len() % 2 == 0 || list.last() != Some(&0)) {
            list.push(self.read_number(from.offset((list.len() * size) as u64), size)?);
        }
        Some(list)
    }
}

/// Memory of which nothing can be read.
pub struct NoMemory;

impl ProgramMemory for NoMemory {
    fn read_bytes(&self, _: Pointer, _: &mut [u8]) -> bool {
        false
    }
}

/// A list of handles or pointers in the program's memory.
#[derive(Clone, Copy, Debug, Default)]
pub struct List {
    pub start: Pointer,
    pub count: u64,
}

impl List {
    pub fn new(start: Pointer, count: impl Into<u64>) -> Self {
        Self { start, count: count.into() }
    }

    /// Visits the items, as far as they can be read.
    #[inline]
    pub fn for_each(self, memory: &impl ProgramMemory, mut visit: impl FnMut(u64)) {
        /// A larger count is a slip, and we must not take minutes over it.
        const MOST: u64 = 1 << 21;
        let (mut piece, mut done) = ([0_usize; 32], 0);
        while done < self.count.min(MOST) {
            let length = (self.count - done).min(piece.len() as u64);
            let (piece, from) = (&mut piece[..length as usize], done * POINTER_SIZE as u64);
            if !memory.read_bytes(self.start.offset(from), piece.as_mut_bytes()) {
                return;
            }
            piece.iter().for_each(|item| visit(*item as u64));
            done += length;
        }
    }

    pub fn to_vec(self, memory: &impl ProgramMemory) -> Vec<u64> {
        let mut items = Vec::new();
        self.for_each(memory, |item| items.push(item));
        items
    }
}
