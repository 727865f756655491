//! The layer's own calls to the driver, typed so that safe code cannot make a bad one.
//!
//! A [`Live`] object is one that certainly exists, and is all that can be asked about. An [`Owned`]
//! object carries a reference of ours. Neither is to be used while the layer's lock is held.

mod blocks;
mod buffers;
mod limits;
mod private_build;
mod queries;
mod snapshot;
mod staging;
mod transfers;

pub use blocks::{Block, UnifiedFunctions};
pub use buffers::{HostPages, PrivateQueue};
pub use limits::*;
pub use private_build::{KernelParameter, digest};
pub use snapshot::{Bounce, Piece, Recorder};
pub use staging::Staging;
pub use transfers::{Reading, Store};

use crate::call::{Intercepted, next};
use crate::process;
use ocl_loader_model::api::*;
use ocl_loader_model::effect::Creation;
use ocl_loader_model::objects::Fact;
use ocl_loader_model::{Effect, ObjectId};
use std::marker::PhantomData;

/// An object that exists for at least the lifetime `'a`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Live<'a, H>(H, PhantomData<&'a ()>);

impl<H: TypedHandle> Live<'_, H> {
    /// # Safety
    /// The object exists for the whole lifetime.
    #[inline]
    pub unsafe fn new(handle: H) -> Self {
        Self(handle, PhantomData)
    }

    #[inline]
    pub fn handle(self) -> H {
        self.0
    }
}

impl Intercepted {
    /// One of the objects that this call was given or has made, if it certainly exists: the driver
    /// has just accepted it, or else the model knows that it is held.
    #[inline]
    pub fn live<H: TypedHandle>(&self, handle: H) -> Option<Live<'_, H>> {
        let (wanted, mut is_in_call) = (AnyHandle::from(handle), false);
        self.each_input(&self.memory, |_, given| is_in_call |= given == wanted);
        is_in_call |= self.returned_handle() == Some(wanted);
        let is_accepted = self.is_accepted() && !matches!(self.effect, Effect::Release(_));
        let is_held = || process::with(|process| process.state.objects.find_held(wanted).is_some());
        // SAFETY: a program keeps the objects of a call until that returns.
        (is_in_call && (is_accepted || is_held()?)).then(|| unsafe { Live::new(handle) })
    }

    /// The first argument of this type, likewise.
    pub fn live_argument<H: TypedHandle>(&self) -> Option<Live<'_, H>> {
        self.live(self.first()?)
    }

    /// Visits the objects of this type that the call has made.
    pub fn each_made<'a, H: TypedHandle>(&'a self, mut visit: impl FnMut(Live<'a, H>)) {
        if self.effect.creates() && self.is_accepted() {
            self.each_output(&self.memory, |made| {
                if made.kind == H::KIND {
                    // SAFETY: the program has not got it yet, so it cannot have released it.
                    visit(unsafe { Live::new(H::from_address(made.address)) })
                }
            });
        }
    }

    /// What the model must be told of the objects that the call has made.
    #[inline]
    pub fn facts(&self) -> Vec<Fact> {
        let mut facts = Vec::new();
        match self.effect {
            Effect::Create(Creation::Kernels) => self.each_made(|kernel: Live<cl_kernel>| {
                facts.extend(kernel.name().map(|name| Fact::KernelName(kernel.handle(), name)))
            }),
            Effect::Create(creation @ (Creation::Image { .. } | Creation::Plain)) => self
                .each_made(|memory: Live<cl_mem>| {
                    let is_image = matches!(creation, Creation::Image { .. });
                    let pixel_size = is_image.then(|| memory.pixel_size()).flatten().unwrap_or(0);
                    facts.extend(memory.size().map(|bytes| Fact::MemorySize { bytes, pixel_size }))
                }),
            _ => {}
        }
        facts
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
    cl_context clRetainContext clReleaseContext
    cl_event clRetainEvent clReleaseEvent
    cl_kernel clRetainKernel clReleaseKernel
    cl_mem clRetainMemObject clReleaseMemObject
    cl_program clRetainProgram clReleaseProgram
    cl_sampler clRetainSampler clReleaseSampler
    cl_command_queue clRetainCommandQueue clReleaseCommandQueue
}

/// A reference of the layer's own.
pub struct Owned<H: Counted>(H);

impl<H: Counted> Owned<H> {
    /// # Safety
    /// The handle is NULL, or carries a reference that nobody else will give up.
    #[inline]
    pub unsafe fn new(handle: H) -> Option<Self> {
        (handle.address() != 0).then(|| Self(handle))
    }

    #[inline]
    pub fn retain(object: Live<H>) -> Option<Self> {
        // SAFETY: a live object.
        (unsafe { object.0.retain() } == CL_SUCCESS).then(|| Self(object.0))
    }

    /// An object that is no argument of the current call, if the program still holds it.
    ///
    /// Only the lock keeps another thread from releasing it meanwhile, so this is the one call to the
    /// driver that is made under the lock. A retain neither blocks nor calls back.
    pub fn retain_tracked(id: ObjectId) -> Option<Self> {
        process::with(|process| {
            let object = process.state.objects.get(id).filter(|object| object.is_held())?;
            let handle =
                (object.handle.kind == H::KIND).then(|| H::from_address(object.handle.address))?;
            // SAFETY: the model counts a release before the driver gets it.
            Self::retain(unsafe { Live::new(handle) })
        })?
    }

    #[inline]
    pub fn live(&self) -> Live<'_, H> {
        Live(self.0, PhantomData)
    }
}

impl<H: Counted> Drop for Owned<H> {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the reference is ours.
        unsafe { self.0.release() }
    }
}
