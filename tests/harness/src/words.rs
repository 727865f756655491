//! Arguments and results as plain numbers. Shared with the fake driver.

use ocl_loader_api::Slot;

/// The last call that a fake driver took.
#[repr(C)]
pub struct Recording {
    pub on: bool,
    pub slot: Option<Slot>,
    pub arguments: [u64; 14],
}

impl Recording {
    pub fn result_of(slot: Slot) -> u64 {
        0x7E57_0000_8000_0000 + slot as u64
    }
}

pub fn to_word<T>(value: T) -> u64 {
    // SAFETY: every parameter and result is plain data of 0, 4 or 8 bytes.
    unsafe {
        match size_of::<T>() {
            0 => 0,
            4 => std::mem::transmute_copy::<T, u32>(&value).into(),
            _ => std::mem::transmute_copy(&value),
        }
    }
}

pub fn from_word<T>(word: u64) -> T {
    // SAFETY: as above, and any bits are valid.
    unsafe {
        if size_of::<T>() == 4 {
            std::mem::transmute_copy(&(word as u32))
        } else {
            std::mem::transmute_copy(&word)
        }
    }
}
