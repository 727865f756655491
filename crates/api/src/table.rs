//! Dispatch tables that we own, and typed calls through them.

use crate::*;
use core::ops::{Index, IndexMut};
use core::ptr::NonNull;

/// The address of a C function whose signature is known from where it was found.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Function(NonNull<c_void>);

// SAFETY: code is not tied to a thread.
unsafe impl Send for Function {}
// SAFETY: as above.
unsafe impl Sync for Function {}

impl Function {
    #[inline(always)]
    pub const fn new(pointer: *const c_void) -> Option<Self> {
        match NonNull::new(pointer.cast_mut()) {
            Some(pointer) => Some(Self(pointer)),
            None => None,
        }
    }

    /// The address for a C caller, where NULL stands for `None`.
    #[inline(always)]
    pub const fn pointer(function: Option<Self>) -> *mut c_void {
        match function {
            Some(function) => function.0.as_ptr(),
            None => core::ptr::null_mut(),
        }
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0.as_ptr() as usize
    }

    /// # Safety
    /// `F` is this function's pointer type.
    #[inline(always)]
    pub unsafe fn cast<F: Copy>(self) -> F {
        const { assert!(size_of::<F>() == size_of::<Self>()) };
        // SAFETY: the caller's promise.
        unsafe { core::mem::transmute_copy(&self) }
    }
}

/// A full-length table, laid out as `cl_icd_dispatch`.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Table(pub [Option<Function>; Slot::COUNT]);

impl Table {
    pub const EMPTY: Self = Self([None; Slot::COUNT]);

    pub fn from_fn(mut function_for: impl FnMut(Slot) -> Option<Function>) -> Self {
        let mut table = Self::EMPTY;
        Slot::all().for_each(|slot| table[slot] = function_for(slot));
        table
    }
}

impl Index<Slot> for Table {
    type Output = Option<Function>;

    fn index(&self, slot: Slot) -> &Self::Output {
        &self.0[slot as usize]
    }
}

impl IndexMut<Slot> for Table {
    fn index_mut(&mut self, slot: Slot) -> &mut Self::Output {
        &mut self.0[slot as usize]
    }
}

impl Dispatch for Table {
    fn function(&self, slot: Slot) -> Option<Function> {
        self[slot]
    }
}

/// A table without holes, in which every function has its slot's signature.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct FullTable([Function; Slot::COUNT]);

impl FullTable {
    /// # Safety
    /// Each address is that of a function with its slot's signature, which outlives the table.
    pub const unsafe fn new(addresses: [*const c_void; Slot::COUNT]) -> Self {
        // SAFETY: `Function` is a pointer that is not NULL, as no function's address is.
        Self(unsafe {
            core::mem::transmute::<[_; Slot::COUNT], [Function; Slot::COUNT]>(addresses)
        })
    }

    /// # Safety
    /// The function has the slot's signature, and outlives the table.
    #[inline(always)]
    pub unsafe fn set(&mut self, slot: Slot, function: Function) {
        self.0[slot as usize] = function;
    }

    #[inline(always)]
    pub fn get(&self, slot: Slot) -> Function {
        self.0[slot as usize]
    }

    #[inline(always)]
    pub fn raw(&self) -> RawTable {
        RawTable(self.0.as_ptr().cast())
    }
}

impl Dispatch for FullTable {
    fn function(&self, slot: Slot) -> Option<Function> {
        Some(self.get(slot))
    }
}

macro_rules! typed_calls {
    ($($row:tt $name:ident($($parameter:ident: $type:ty),*) -> $result:ty;)*) => {
        /// The pointer type of each entry point, under the entry point's name.
        pub mod signature {
            use crate::*;
            $(pub type $name = unsafe extern "system" fn($($type),*) -> $result;)*
        }

        /// Anything that has OpenCL functions, with a typed method for each.
        /// A function that it lacks gives `CL_INVALID_OPERATION`.
        #[allow(clippy::too_many_arguments, clippy::unused_unit)]
        pub trait Dispatch {
            fn function(&self, slot: Slot) -> Option<Function>;

            $(
                /// # Safety
                /// The slot holds a function of this signature, and the arguments meet its contract.
                unsafe fn $name(&self, $($parameter: $type),*) -> $result {
                    // SAFETY: the caller's promise.
                    unsafe {
                        match self.function(Slot::$name) {
                            Some(function) => function.cast::<signature::$name>()($($parameter),*),
                            None => refuse!(CL_INVALID_OPERATION; $($parameter)*),
                        }
                    }
                }
            )*
        }
    };
}

entry_points!(typed_calls);
