//! Calls into the driver, typed so that safe code cannot make a bad one.
//!
//! A driver may call the program back from any function, and that callback may call OpenCL. So the
//! layer must never call the driver while it holds its lock. The compiler sees to that: each call
//! needs a borrow of the thread's [`Driver`], and taking the lock needs that exclusively.
//!
//! | Type | Is | Can be kept under the lock |
//! | --- | --- | --- |
//! | [`Live`] | An object that certainly exists, and can be asked about | no |
//! | [`Owned`] | A reference of ours, which is released when it is dropped | no |
//! | [`Kept`] | A reference of ours that is released by hand. Dropping it leaks it, and calls no driver | yes |
//! | [`Unowned`] | An object that someone else keeps alive | yes |

mod invoke;
mod limits;
mod private_build;
mod queries;
mod quirks;
mod transfers;

pub use invoke::{from_word, to_word};
pub use private_build::{end_private_builds_at_exit, forget_private_builds};
pub use transfers::{BlockCopy, Piece};

use ocl_loader_model::api::*;
use std::marker::PhantomData;
use std::sync::OnceLock;

/// The functions of the next layer, or of the loader.
static NEXT: OnceLock<Table> = OnceLock::new();

/// False if there is a table already.
pub fn set_next(table: Table) -> bool {
    NEXT.set(table).is_ok()
}

/// Where a call of a function with this slot goes.
#[inline]
pub fn target(slot: Slot) -> Option<FunctionPointer> {
    next()[slot]
}

#[inline]
fn next() -> &'static Table {
    NEXT.get().expect("hooks are handed out only after the table is set")
}

/// The right to call the driver.
pub struct Driver(PhantomData<*const ()>);

impl Driver {
    /// # Safety
    /// Only for a function that the program, the driver or the C library has just called.
    #[inline]
    pub unsafe fn new() -> Self {
        Self(PhantomData)
    }

    /// # Safety
    /// The object exists for as long as the result is used.
    #[inline]
    pub unsafe fn assume_live<H: TypedHandle>(&self, handle: H) -> Live<'_, H> {
        Live(handle, PhantomData)
    }

    /// # Safety
    /// The handle is NULL, or carries a reference that nobody else will give up.
    #[inline]
    pub unsafe fn adopt<H: Counted>(&self, handle: H) -> Option<Owned<'_, H>> {
        // SAFETY: the caller's promise.
        unsafe { Owned::new(handle) }
    }
}

#[derive(Clone, Copy)]
pub struct Live<'a, H>(H, PhantomData<&'a Driver>);

impl<H: TypedHandle> Live<'_, H> {
    #[inline]
    pub fn handle(self) -> H {
        self.0
    }
}

impl<'a, H: Counted> Live<'a, H> {
    #[inline]
    pub fn retain(self) -> Option<Owned<'a, H>> {
        // SAFETY: a live object, and then the reference that we have just got.
        unsafe { if self.0.retain() == CL_SUCCESS { Owned::new(self.0) } else { None } }
    }
}

pub struct Owned<'a, H: Counted>(H, PhantomData<&'a Driver>);

impl<H: Counted> Owned<'_, H> {
    /// # Safety
    /// As for [`Driver::adopt`]. The lifetime is that of a borrow of the driver.
    #[inline]
    unsafe fn new(handle: H) -> Option<Self> {
        if handle.address() == 0 { None } else { Some(Self(handle, PhantomData)) }
    }

    #[inline]
    pub fn live(&self) -> Live<'_, H> {
        Live(self.0, PhantomData)
    }

    #[inline]
    pub fn keep(self) -> Kept<H> {
        Kept(std::mem::ManuallyDrop::new(self).0)
    }
}

impl<H: Counted> Drop for Owned<'_, H> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the reference is ours.
        unsafe { self.0.release() }
    }
}

#[must_use = "a reference that is dropped is never released"]
pub struct Kept<H>(H);

impl<H: Counted> Kept<H> {
    #[inline]
    pub fn handle(&self) -> H {
        self.0
    }

    #[inline]
    pub fn live<'a>(&'a self, _: &'a Driver) -> Live<'a, H> {
        Live(self.0, PhantomData)
    }

    #[inline]
    pub fn release(self, _: &Driver) {
        // SAFETY: the reference is ours.
        unsafe { self.0.release() }
    }
}

#[derive(Clone, Copy)]
pub struct Unowned<H>(H);

impl<H: TypedHandle> Unowned<H> {
    /// # Safety
    /// The object exists for as long as this and its copies are used.
    #[inline]
    pub unsafe fn new(handle: H) -> Self {
        Self(handle)
    }

    #[inline]
    pub fn live(self, _: &Driver) -> Live<'_, H> {
        Live(self.0, PhantomData)
    }
}

/// A type of object that has references.
pub trait Counted: TypedHandle {
    /// # Safety
    /// The object exists.
    unsafe fn retain(self) -> cl_int;
    /// # Safety
    /// The reference is the caller's.
    unsafe fn release(self);
}

macro_rules! counted {
    ($($type:ident $retain:ident $release:ident)*) => {$(
        impl Counted for $type {
            #[inline]
            unsafe fn retain(self) -> cl_int {
                // SAFETY: the caller's promise.
                unsafe { next().$retain(self) }
            }

            #[inline]
            unsafe fn release(self) {
                // SAFETY: the caller's promise.
                unsafe { next().$release(self) };
            }
        }
    )*};
}

counted! {
    cl_event clRetainEvent clReleaseEvent
    cl_kernel clRetainKernel clReleaseKernel
    cl_mem clRetainMemObject clReleaseMemObject
    cl_program clRetainProgram clReleaseProgram
    cl_command_queue clRetainCommandQueue clReleaseCommandQueue
}
