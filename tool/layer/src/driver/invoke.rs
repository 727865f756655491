//! Calls any function with its arguments as plain words.

use super::Driver;
use ocl_loader_model::api::*;
use ocl_loader_model::{Words, all_functions};

/// Every argument and result has 0, 4 or 8 bytes.
#[inline(always)]
pub fn to_word<T: Copy>(value: T) -> u64 {
    // SAFETY: each arm reads as many bytes as there are, and no C type of OpenCL has padding.
    unsafe {
        match size_of::<T>() {
            8 => std::mem::transmute_copy(&value),
            4 => std::mem::transmute_copy::<T, u32>(&value).into(),
            _ => 0,
        }
    }
}

/// # Safety
/// The word is a valid `T`.
#[inline(always)]
pub unsafe fn from_word<T: Copy>(word: u64) -> T {
    // SAFETY: the caller's promise.
    unsafe {
        match size_of::<T>() {
            8 => std::mem::transmute_copy(&word),
            _ => std::mem::transmute_copy(&(word as u32)),
        }
    }
}

macro_rules! invoke {
    ($($row:tt $name:ident($($parameter:ident: $type:ty $([$($note:tt)*])?),*) -> $result:ty;)*) => {
        impl Driver {
            /// The driver may run a callback of the program's, and C++ may throw from there.
            ///
            /// # Safety
            /// `target` is that function, and the arguments meet its contract.
            #[allow(clippy::unused_unit)]
            pub unsafe fn invoke(&self, function: Function, target: FunctionPointer, words: &Words) -> u64 {
                match function {$(Function::$name => {
                    let [$($parameter,)* ..] = *words;
                    // SAFETY: the caller's promise.
                    to_word(unsafe {
                        target.cast::<unsafe extern "system-unwind" fn($($type),*) -> $result>()($(from_word($parameter)),*)
                    })
                })*}
            }
        }
    };
}

all_functions!(invoke);
