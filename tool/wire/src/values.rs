//! The arguments and outputs of a call, in the tail of its record.

#![forbid(unsafe_code)]

use crate::record::Encoder;
use ocl_loader_model::api::Kind;
use zerocopy::IntoBytes;

/// An object by its number among those of its kind, where the program has a handle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ObjectName {
    /// 0 for NULL.
    pub number: u64,
    /// The `NameId` of a kernel, or 0.
    pub kernel: u32,
}

impl ObjectName {
    const NUMBER_BITS: u32 = 40;

    #[inline]
    pub fn to_word(self) -> u64 {
        self.number | u64::from(self.kernel) << Self::NUMBER_BITS
    }

    #[inline]
    pub fn from_word(word: u64) -> Self {
        Self { number: word % (1 << Self::NUMBER_BITS), kernel: (word >> Self::NUMBER_BITS) as u32 }
    }
}

/// What a pointer has led to. `is_cut` says that there was more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value<'a> {
    /// Nothing, since this pointer is NULL or bad.
    Unread(u64),
    Bytes {
        bytes: &'a [u8],
        is_cut: bool,
    },
    /// Each item widened to 64 bits. A structure has one for each field that is of interest.
    Numbers {
        numbers: &'a [u64],
        is_cut: bool,
    },
    /// A kernel's argument that is a handle.
    Object(Kind, ObjectName),
}

const UNREAD: u8 = 0;
const BYTES: u8 = 1;
const NUMBERS: u8 = 2;
const OBJECT: u8 = 3;

impl Encoder {
    #[inline]
    pub fn word(&mut self, word: u64) {
        self.words.push(word);
    }

    /// A value starts with a word that has its form, whether it is cut, and a count.
    #[inline]
    fn head(&mut self, form: u8, is_cut: bool, count: usize) {
        self.word(u64::from(form) | u64::from(is_cut) << 8 | (count as u64) << 16);
    }

    #[inline]
    pub fn value(&mut self, value: Value) {
        match value {
            Value::Unread(pointer) => {
                self.head(UNREAD, false, 0);
                self.word(pointer);
            }
            Value::Bytes { bytes, is_cut } => {
                self.head(BYTES, is_cut, bytes.len());
                let start = self.words.len();
                self.words.resize(start + bytes.len().div_ceil(8), 0);
                self.words[start..].as_mut_bytes()[..bytes.len()].copy_from_slice(bytes);
            }
            Value::Numbers { numbers, is_cut } => {
                self.head(NUMBERS, is_cut, numbers.len());
                self.words.extend_from_slice(numbers);
            }
            Value::Object(kind, name) => {
                self.head(OBJECT, false, kind as usize);
                self.word(name.to_word());
            }
        }
    }
}

/// What is left of a record's tail.
#[derive(Clone, Copy)]
pub struct Values<'a>(pub &'a [u64]);

impl<'a> Values<'a> {
    pub fn new(words: &'a [u64]) -> Self {
        Self(words)
    }

    /// Those that have not been taken yet.
    pub fn words(&self) -> &'a [u64] {
        self.0
    }

    #[inline]
    fn take(&mut self, count: usize) -> Option<&'a [u64]> {
        let (taken, rest) = self.0.split_at_checked(count)?;
        self.0 = rest;
        Some(taken)
    }

    #[inline]
    pub fn word(&mut self) -> Option<u64> {
        Some(self.take(1)?[0])
    }

    #[inline]
    pub fn value(&mut self) -> Option<Value<'a>> {
        let head = self.word()?;
        let (is_cut, count) = (head >> 8 & 1 == 1, usize::try_from(head >> 16).ok()?);
        Some(match head as u8 {
            UNREAD => Value::Unread(self.word()?),
            BYTES => {
                Value::Bytes { bytes: &self.take(count.div_ceil(8))?.as_bytes()[..count], is_cut }
            }
            NUMBERS => Value::Numbers { numbers: self.take(count)?, is_cut },
            OBJECT => Value::Object(Kind::from_index(count)?, ObjectName::from_word(self.word()?)),
            _ => return None,
        })
    }
}
