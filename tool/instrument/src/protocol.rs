//! What the host and a checked kernel tell each other.
//!
//! The kernel has three more parameters, a buffer with the [`Settings`], one for the [`Log`], and a table
//! for finding races, with [`CELL_SIZE`] bytes a cell. That is local memory, or a buffer of zeros.
//! The layouts are stated here once, and
//! reach the code in `runtime/` as macros.

use crate::{Checked, Object, Site, Space, Use};
use serde::{Deserialize, Serialize};
use std::fmt::Write;
use std::ops::Range;

pub const CELL_SIZE: u64 = 8;

/// The words of the settings, before those of the arguments.
const SETTINGS: [&str; 8] = [
    "ZERO",
    "FILLER",
    "FIRST_FILLED",
    "END_FILLED",
    "IS_MIRRORED",
    "CELLS_PER_GROUP",
    "TRACKED_GROUPS",
    "FIRST_BLOCK",
];
const ARGUMENT_WORDS: usize = 4;

/// The log starts with these, of 32 bits each. Then come the slots, and then the spare bytes.
const NOTES: [&str; 11] = [
    "UNLOGGED_FAULT",
    "NEEDS_BYTE_CELLS",
    "CELLS_NEEDED",
    "GROUPS",
    "TOO_MANY_BARRIERS",
    "SPLIT",
    "UNKNOWN_POINTER",
    "MISSING_DIMENSION",
    "UNCOMPARED_STORE",
    "OVERLAPPING_COPY",
    "UNDECIDED_READ",
];
const FIRST_SLOT: usize = 16;
/// A work-item has a bit for each in one word.
pub const SLOTS: usize = 64;
const SLOT_WORDS: usize = 6;
/// A multiple of 16 words, as the widest vector needs.
const SPARE_WORD: usize = FIRST_SLOT + SLOTS * SLOT_WORDS;
const SPARE_WORDS: usize = 16;

/// The kinds of fault, which count from 1. [`Log::read`] says what their details mean.
const KINDS: [&str; 11] = [
    "OUTSIDE",
    "MISALIGNED",
    "READ_ONLY",
    "OUTSIDE_IMAGE",
    "RACE",
    "DIVERGENT",
    "COPY_NOT_AWAITED",
    "UNWRITTEN",
    "NAN_STORED",
    "NAN_CONVERTED",
    "INFINITY_STORED",
];

/// In the order of [`Use`].
const USES: [&str; 5] = ["READ", "WRITE", "UPDATE", "ATOMIC", "TOLERANT_ATOMIC"];

impl Use {
    pub(crate) fn macro_name(self) -> String {
        format!("CHK_{}", USES[self as usize])
    }
}

/// What a sampler gives for coordinates outside an image.
#[derive(Clone, Copy)]
pub enum Sampling {
    Defined,
    Undefined,
    UndefinedNormalized,
}

impl Sampling {
    pub fn new(has_addressing: bool, is_normalized: bool) -> Self {
        match (has_addressing, is_normalized) {
            (true, _) => Self::Defined,
            (false, false) => Self::Undefined,
            (false, true) => Self::UndefinedNormalized,
        }
    }
}

/// All of the above, in OpenCL C.
pub(crate) fn definitions() -> String {
    let mut all = vec![
        ("FIRST_ARGUMENT", SETTINGS.len()),
        ("ARGUMENT_WORDS", ARGUMENT_WORDS),
        ("FIRST_SLOT", FIRST_SLOT),
        ("SLOTS", SLOTS),
        ("SLOT_WORDS", SLOT_WORDS),
        ("SPARE_WORD", SPARE_WORD),
        ("KINDS", KINDS.len() + 1),
        ("NO_OBJECT", u32::MAX as usize),
        ("SOME_BLOCK", u32::MAX as usize - 1),
        ("DEFINED_OUTSIDE", Sampling::Defined as usize),
        ("UNDEFINED_NORMALIZED", Sampling::UndefinedNormalized as usize),
    ];
    all.extend(SETTINGS.into_iter().zip(0..).chain(NOTES.into_iter().zip(0..)));
    all.extend(USES.into_iter().zip(0..).chain(KINDS.into_iter().zip(1..)));
    let mut text = String::new();
    for (name, value) in all {
        _ = writeln!(text, "#define CHK_{name} {value}u");
    }
    for space in Space::ALL {
        _ = writeln!(text, "#define CHK_SPACE_{} {}u", space.keyword(), space as usize);
    }
    text
}

/// What an argument may reach.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    /// How far into those bytes the argument points.
    pub offset: u64,
    /// In bytes. For a sampler it is a [`Sampling`].
    pub size: u64,
    pub is_read_only: bool,
    /// Where its bytes start in the table, if that is kept for global memory.
    pub first_cell: u64,
}

#[derive(Clone, Default)]
pub struct Settings {
    /// The byte for the objects with these numbers. All others get zeros.
    pub filler: u8,
    pub filled: Range<u32>,
    /// Whether the work-items swap their ids, the last with the first.
    pub is_mirrored: bool,
    pub table: Table,
    pub arguments: Vec<Extent>,
    /// The addresses of shared memory that the kernel may reach through stored pointers.
    pub blocks: Vec<Range<u64>>,
}

/// The shape of the table of races.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Table {
    pub cells_per_group: u64,
    /// Later groups are not looked at for races.
    pub groups: u64,
}

fn to_bytes(words: Vec<u64>) -> Vec<u8> {
    words.into_iter().flat_map(u64::to_ne_bytes).collect()
}

impl Settings {
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut words = vec![
            0,
            self.filler.into(),
            self.filled.start.into(),
            self.filled.end.into(),
            self.is_mirrored.into(),
            self.table.cells_per_group,
            self.table.groups,
            (SETTINGS.len() + self.arguments.len() * ARGUMENT_WORDS) as u64,
        ];
        for Extent { offset, size, is_read_only, first_cell } in self.arguments.iter().copied() {
            words.extend([offset, size, is_read_only.into(), first_cell]);
        }
        words.extend(self.blocks.iter().flat_map(|block| [block.start, block.end - block.start]));
        words.extend([0, 0]);
        to_bytes(words)
    }
}

/// One kind of fault at one site, as the first work-item that had it saw it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fault {
    pub kind: FaultKind,
    pub site: Site,
    /// `None` for memory that is no argument and no variable, and for a fault that is no access.
    pub object: Option<Object>,
    /// Counts through the launch, with the first dimension as the fastest.
    pub first_item: u32,
    pub items: u32,
}

/// An offset counts bytes from the start of the object.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum FaultKind {
    Outside { offset: i64, size: u64, object_size: u64 },
    Misaligned { offset: i64, alignment: u64 },
    ReadOnlyWritten { offset: i64 },
    OutsideImage { pixel: [i32; 3] },
    Race { offset: i64, other: Option<Site> },
    DivergentBarrier { condition: Option<Site> },
    CopyNotAwaited,
    UnwrittenRead { offset: i64 },
    NanStored { barriers_passed: u64 },
    NanConverted { barriers_passed: u64 },
    InfinityStored { barriers_passed: u64 },
}

/// What a checked kernel has left.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Log {
    /// In the order of their sites.
    pub faults: Vec<Fault>,
    /// Whether there was a bad access that is not among the faults.
    pub has_unlogged_fault: bool,
    /// The table that would have tracked all accesses to local memory.
    pub needs_byte_cells: bool,
    pub cells_needed: u64,
    pub groups: u64,
    pub has_too_many_barriers: bool,
    /// A condition before a barrier on which a group did not agree. Its results are then void.
    pub split: Option<Site>,
    /// An access that could not be checked, since its object is not known.
    pub unknown_pointer: Option<Site>,
    /// A query for an id in a dimension that the launch lacks.
    pub missing_dimension: Option<Site>,
    /// A store of an unknown value to local memory that another work-item stores to as well.
    pub uncompared_store: Option<Site>,
    /// An asynchronous copy that may still go on after a wait for another.
    pub overlapping_copy: Option<Site>,
    /// A read of local memory that may race, on a device without 64-bit atomics.
    pub undecided_read: Option<Site>,
}

impl Log {
    /// The bytes that a run starts with.
    pub fn empty() -> Vec<u8> {
        let mut words = vec![0; SPARE_WORD + SPARE_WORDS];
        for slot in words[FIRST_SLOT..SPARE_WORD].chunks_exact_mut(SLOT_WORDS) {
            slot[1..].fill(u64::MAX);
        }
        to_bytes(words)
    }

    /// `bytes` has the length of [`Log::empty`].
    pub fn read(bytes: &[u8], checked: &Checked) -> Self {
        let half = |index: usize| u32::from_ne_bytes(std::array::from_fn(|i| bytes[index * 4 + i]));
        let word = |index: usize| u64::from_ne_bytes(std::array::from_fn(|i| bytes[index * 8 + i]));
        let site = |index: u64| checked.sites.get(index as usize).cloned();
        let read_slot = |start: usize| {
            let (key, items) = (half(start * 2) as usize, half(start * 2 + 1));
            let detail = |index: usize| word(start + 1 + index) & u64::from(u32::MAX);
            let (first, second) = (detail(2) << 32 | detail(1), detail(4) << 32 | detail(3));
            let (offset, barriers_passed) = (first as i64, first);
            let mut object = checked.objects.get(detail(0) as usize).cloned();
            let kind = match *KINDS.get((key % (KINDS.len() + 1)).checked_sub(1)?)? {
                "OUTSIDE" => {
                    FaultKind::Outside { offset, size: second & 0xFFFF, object_size: second >> 16 }
                }
                "MISALIGNED" => FaultKind::Misaligned { offset, alignment: second },
                "READ_ONLY" => FaultKind::ReadOnlyWritten { offset },
                "OUTSIDE_IMAGE" => {
                    FaultKind::OutsideImage { pixel: [1, 2, 3].map(|index| detail(index) as i32) }
                }
                "RACE" => FaultKind::Race { offset, other: site(second) },
                "UNWRITTEN" => FaultKind::UnwrittenRead { offset },
                no_access => {
                    object = None;
                    match no_access {
                        "DIVERGENT" => FaultKind::DivergentBarrier { condition: site(first) },
                        "COPY_NOT_AWAITED" => FaultKind::CopyNotAwaited,
                        "NAN_STORED" => FaultKind::NanStored { barriers_passed },
                        "NAN_CONVERTED" => FaultKind::NanConverted { barriers_passed },
                        _ => FaultKind::InfinityStored { barriers_passed },
                    }
                }
            };
            let (site, first_item) =
                (site((key / (KINDS.len() + 1)) as u64)?, (word(start + 1) >> 32) as u32);
            Some((key, Fault { kind, site, object, first_item, items }))
        };
        let mut faults =
            Vec::from_iter((FIRST_SLOT..SPARE_WORD).step_by(SLOT_WORDS).filter_map(read_slot));
        faults.sort_by_key(|(key, _)| *key);
        let note = |name: &str| {
            let index = NOTES.iter().position(|known| *known == name);
            u64::from(half(index.expect("it is one of the notes")))
        };
        // Such a note has the site's index plus 1.
        let noted_site = |name: &str| site(note(name).checked_sub(1)?);
        Self {
            faults: faults.into_iter().map(|(_, fault)| fault).collect(),
            has_unlogged_fault: note("UNLOGGED_FAULT") != 0,
            needs_byte_cells: note("NEEDS_BYTE_CELLS") != 0,
            cells_needed: note("CELLS_NEEDED"),
            groups: note("GROUPS"),
            has_too_many_barriers: note("TOO_MANY_BARRIERS") != 0,
            split: noted_site("SPLIT"),
            unknown_pointer: noted_site("UNKNOWN_POINTER"),
            missing_dimension: noted_site("MISSING_DIMENSION"),
            uncompared_store: noted_site("UNCOMPARED_STORE"),
            overlapping_copy: noted_site("OVERLAPPING_COPY"),
            undecided_read: noted_site("UNDECIDED_READ"),
        }
    }
}
