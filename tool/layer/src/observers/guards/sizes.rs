//! Holds the program to the size that it has asked for, since the driver knows only the longer one.

use super::Guards;
use crate::call::Intercepted;
use crate::driver::Driver;
use ocl_loader_model::api::*;
use ocl_loader_model::effect::{Creation, ImageShape, Storage, Transfer, Work};
use ocl_loader_model::{Effect, Objects, State};

/// What is to be put right once the driver has answered.
pub enum Correction {
    /// A query has given the longer size.
    Size(u64),
    /// A query has counted our reference.
    References,
    /// An image is made of a buffer with this size.
    ImageOfBuffer { size: u64, shape: ImageShape },
}

impl Guards {
    /// The size that the program knows, if this buffer has a guard.
    fn size_of(&self, buffer: cl_mem, objects: &Objects) -> Option<u64> {
        Some(self.guards.get(&objects.find(buffer)?)?.size)
    }

    fn reaches_guard(&self, transfer: &Transfer, model: &State) -> bool {
        [&transfer.from, &transfer.to].into_iter().flatten().any(|place| {
            let Storage::Buffer(buffer) = place.storage else { return false };
            let end = || transfer.region(place, model.pixel_size(transfer)).end();
            self.size_of(buffer, &model.objects).is_some_and(|size| end() > size)
        })
    }

    /// Refuses a call that the driver would have refused, or says how to correct its answer.
    pub(super) fn keep_within_size(
        &self,
        call: &mut Intercepted,
        model: &State,
    ) -> Option<Correction> {
        let objects = &model.objects;
        match (call.effect, call.effect.work().copied()) {
            (_, Some(Work::Transfer(transfer) | Work::Map { region: transfer, .. }))
                if self.reaches_guard(&transfer, model) =>
            {
                call.answer(CL_INVALID_VALUE)
            }
            (_, Some(Work::Housekeeping { .. })) => keep_content(call),
            (Effect::Create(Creation::SubBuffer { buffer, origin, size, .. }), _)
                if origin.saturating_add(size) > self.size_of(buffer, objects)? =>
            {
                call.answer(CL_INVALID_VALUE)
            }
            (Effect::Create(Creation::Buffer { flags, size, host_ptr, .. }), _) => {
                let block = self.guards.get(&objects.block_at(host_ptr.0)?)?;
                let uses_block =
                    flags & CL_MEM_USE_HOST_PTR != 0 && host_ptr.0 == block.handle.address;
                if uses_block && size > block.size {
                    call.answer(CL_INVALID_BUFFER_SIZE);
                }
            }
            (Effect::Create(Creation::Image { shape, .. }), _) => {
                let size = self.size_of(cl_mem::from_address(shape.source), objects)?;
                return Some(Correction::ImageOfBuffer { size, shape });
            }
            (Effect::Nothing, _) => return self.correction_of_query(call, objects),
            _ => {}
        }
        None
    }

    fn correction_of_query(&self, call: &Intercepted, objects: &Objects) -> Option<Correction> {
        match call.args() {
            Args::clGetMemObjectInfo { memobj, query: CL_MEM_SIZE, .. } => {
                self.size_of(memobj, objects).map(Correction::Size)
            }
            Args::clGetMemObjectInfo { memobj, query: CL_MEM_REFERENCE_COUNT, .. } => self
                .guards
                .get(&objects.find(memobj)?)?
                .buffer
                .as_ref()
                .map(|_| Correction::References),
            Args::clGetMemAllocInfoINTEL { ptr, query: CL_MEM_ALLOC_SIZE_INTEL, .. } => {
                Some(Correction::Size(self.guards.get(&objects.block_at(ptr.0)?)?.size))
            }
            _ => None,
        }
    }
}

/// A driver that is told that it may drop an object's content may drop its guard too.
fn keep_content(call: &mut Intercepted) {
    let mut args = call.args();
    if let Args::clEnqueueMigrateMemObjects { flags, .. }
    | Args::clEnqueueMigrateMemObjectEXT { flags, .. }
    | Args::clEnqueueSVMMigrateMem { flags, .. }
    | Args::clEnqueueMigrateMemINTEL { flags, .. } = &mut args
    {
        if *flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED != 0 {
            *flags &= !CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
            // SAFETY: the same objects, without a hint that changes no defined result.
            unsafe { call.try_first(args) };
        }
    }
}

impl Correction {
    pub fn apply(&self, call: &mut Intercepted, driver: &Driver) {
        match *self {
            Self::Size(size) => call.change_answer(|_: usize| size as usize),
            Self::References => call.change_answer(|count: u32| count.saturating_sub(1)),
            // Only the driver knows the size of a pixel, so the image has had to be made.
            Self::ImageOfBuffer { size, shape } => {
                let Some(image) = call.made::<cl_mem>(driver).pop() else { return };
                let row = shape.size[0].saturating_mul(image.pixel_size().unwrap_or(0));
                let rows =
                    if shape.image_type == CL_MEM_OBJECT_IMAGE2D { shape.size[1] } else { 1 };
                let before_last_row =
                    row.max(shape.pitches[0]).saturating_mul(rows.saturating_sub(1));
                if before_last_row.saturating_add(row) > size {
                    // SAFETY: the program has not got this reference, and now never does.
                    drop(unsafe { driver.adopt(image.handle()) });
                    call.answer(CL_INVALID_IMAGE_DESCRIPTOR);
                }
            }
        }
    }
}
