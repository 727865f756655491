//! Where each version of CPython keeps what we read, on 64-bit little-endian systems.
//!
//! The numbers are what `offsetof` gives with that version's headers, internal ones included. They
//! stay the same within a minor version. In an object, they count from the end of its `PyObject`.

#![forbid(unsafe_code)]

use super::lines;

/// `ob_sval` of a `bytes` object. Its length is the first field, as a string's is.
pub const BYTES_DATA: usize = 16;
/// `state` of a string.
pub const STRING_STATE: usize = 16;
/// A frame with this `owner` or a higher one only marks where C has called Python.
pub const FIRST_NATIVE_OWNER: u8 = 3;
/// From 3.14 on, a frame's reference to its code has flags here.
pub const TAG_BITS: usize = 3;

/// How a frame says which instruction it is at.
pub enum Instruction {
    /// `f_lasti`, which counts units of `size` bytes.
    Index { field: usize, size: usize },
    /// `prev_instr` or `instr_ptr`, which points into the code's `co_code_adaptive`.
    Pointer { field: usize, bytecode: usize },
    /// `instr_ptr`, which points into the copy `tlbc_index` among the code's `co_tlbc`.
    InThreadsCopy { field: usize, copy_index: usize, copies: usize },
}

pub struct Layout {
    /// The size of a `PyObject`.
    pub header: usize,
    /// The pointers that lead from a `PyThreadState` to its innermost frame.
    pub current_frame: &'static [usize],

    // A frame. These count from its start.
    pub previous: usize,
    pub code: usize,
    pub owner: Option<usize>,
    pub instruction: Instruction,

    // A code object.
    pub file: usize,
    pub function: usize,
    pub first_line: usize,
    pub line_table: usize,
    pub find_line: fn(table: &[u8], first_line: i32, offset: usize) -> Option<u32>,

    // A string. Its state has `kind` at this bit, followed by `compact` and `ascii`.
    pub string_kind_bit: u32,
    pub ascii_data: usize,
    pub other_data: usize,
}

const V3_9: Layout = Layout {
    header: 16,
    current_frame: &[24],
    previous: 24,
    code: 32,
    owner: None,
    instruction: Instruction::Index { field: 104, size: 1 },
    file: 88,
    function: 96,
    first_line: 24,
    line_table: 104,
    find_line: lines::in_3_9,
    string_kind_bit: 2,
    ascii_data: 32,
    other_data: 56,
};

const V3_10: Layout = Layout {
    instruction: Instruction::Index { field: 96, size: 2 },
    find_line: lines::in_3_10,
    ..V3_9
};

const V3_11: Layout = Layout {
    current_frame: &[56, 8],
    previous: 48,
    instruction: Instruction::Pointer { field: 56, bytecode: 168 },
    file: 96,
    function: 104,
    first_line: 56,
    line_table: 120,
    find_line: lines::since_3_11,
    ..V3_10
};

const V3_12: Layout = Layout {
    current_frame: &[56, 0],
    previous: 8,
    code: 0,
    owner: Some(70),
    instruction: Instruction::Pointer { field: 56, bytecode: 176 },
    first_line: 52,
    ascii_data: 24,
    other_data: 40,
    ..V3_11
};

const V3_13: Layout = Layout {
    current_frame: &[72],
    instruction: Instruction::Pointer { field: 56, bytecode: 184 },
    ..V3_12
};

const V3_13_FREE_THREADED: Layout = Layout { header: 32, ..V3_13 };

const V3_14: Layout = Layout {
    owner: Some(74),
    instruction: Instruction::Pointer { field: 56, bytecode: 192 },
    ..V3_13
};

const V3_14_FREE_THREADED: Layout = Layout {
    header: 32,
    owner: Some(78),
    instruction: Instruction::InThreadsCopy { field: 56, copy_index: 72, copies: 192 },
    // After a whole byte, Microsoft's compiler starts a bit field in the next word.
    string_kind_bit: if cfg!(windows) { 32 } else { 8 },
    ..V3_14
};

impl Layout {
    /// Takes the text of `sys.version`.
    pub fn of(version: &str) -> Option<Self> {
        if !cfg!(all(target_pointer_width = "64", target_endian = "little")) {
            return None;
        }
        let (minor, _) = version.strip_prefix("3.")?.split_once('.')?;
        Some(match (minor, version.contains("free-threading")) {
            ("9", false) => V3_9,
            ("10", false) => V3_10,
            ("11", false) => V3_11,
            ("12", false) => V3_12,
            ("13", false) => V3_13,
            ("13", true) => V3_13_FREE_THREADED,
            ("14", false) => V3_14,
            ("14", true) => V3_14_FREE_THREADED,
            _ => return None,
        })
    }
}
