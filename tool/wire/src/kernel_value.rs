//! A kernel's argument, in the tail of an [`InFlight`](crate::record::InFlight) record.

#![forbid(unsafe_code)]

use crate::record::Encoder;
use crate::{Value, Values};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KernelValue<'a> {
    /// A number or a structure.
    Bytes(&'a [u8]),
    /// A buffer or a block.
    Memory {
        size: u64,
    },
    Image {
        sides: [u64; 3],
    },
    /// Local memory, or a NULL buffer.
    Null {
        size: u64,
    },
    /// Such as a sampler.
    Other,
}

const MOST_BYTES: usize = 32;

// What is not bytes is a list of numbers that starts with one of these.
const MEMORY: u64 = 0;
const IMAGE: u64 = 1;
const NULL: u64 = 2;

impl Encoder {
    #[inline]
    pub fn kernel_value(&mut self, value: KernelValue) {
        let numbers: &[u64] = match value {
            KernelValue::Bytes(bytes) => {
                let (bytes, rest) = bytes.split_at(bytes.len().min(MOST_BYTES));
                return self.value(Value::Bytes { bytes, is_cut: !rest.is_empty() });
            }
            KernelValue::Memory { size } => &[MEMORY, size],
            KernelValue::Image { sides: [width, height, depth] } => &[IMAGE, width, height, depth],
            KernelValue::Null { size } => &[NULL, size],
            KernelValue::Other => &[],
        };
        self.value(Value::Numbers { numbers, is_cut: false });
    }
}

impl<'a> Values<'a> {
    /// Of a long structure, it has only the first bytes.
    pub fn kernel_value(&mut self) -> Option<KernelValue<'a>> {
        Some(match self.value()? {
            Value::Bytes { bytes, .. } => KernelValue::Bytes(bytes),
            Value::Numbers { numbers: &[MEMORY, size], .. } => KernelValue::Memory { size },
            Value::Numbers { numbers: &[IMAGE, x, y, z], .. } => {
                KernelValue::Image { sides: [x, y, z] }
            }
            Value::Numbers { numbers: &[NULL, size], .. } => KernelValue::Null { size },
            _ => KernelValue::Other,
        })
    }
}
