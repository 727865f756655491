//! Asks the driver what the model has to know about the objects that a call has made.

#![forbid(unsafe_code)]

use crate::call::Intercepted;
use crate::driver::Driver;
use ocl_loader_model::api::*;
use ocl_loader_model::effect::Creation;
use ocl_loader_model::objects::Fact;
use ocl_loader_model::{Effect, List, State};
use std::sync::Arc;

/// How much the model needs to know.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Detail {
    #[default]
    NamesAndSizes,
    /// Also the limits of devices and kernels, which rules, guards and captures need.
    All,
}

impl Detail {
    /// The limits of a kernel are asked for once, and serve all later kernel objects of that name.
    #[inline]
    pub fn needed(call: &Intercepted, model: &State) -> Self {
        let is_known = call.function == Function::clCreateKernel
            && model.objects.knows_kernel(call, &call.memory);
        if model.ignores_commands || is_known { Self::NamesAndSizes } else { Self::All }
    }
}

#[inline]
pub fn gather(call: &Intercepted, detail: Detail, driver: &Driver) -> Vec<Fact> {
    match call.effect {
        Effect::Create(creation) => of_new_objects(call, creation, detail == Detail::All, driver),
        Effect::Nothing if detail == Detail::All => Vec::from_iter(exported_binaries(call, driver)),
        _ => Vec::new(),
    }
}

fn of_new_objects(
    call: &Intercepted,
    creation: Creation,
    with_limits: bool,
    driver: &Driver,
) -> Vec<Fact> {
    let mut facts = Vec::new();
    match creation {
        Creation::Kernels => {
            for kernel in call.made::<cl_kernel>(driver) {
                let limits = if with_limits { kernel.limits().map(Arc::new) } else { None };
                let handle = kernel.handle();
                facts.extend(kernel.name().map(|name| Fact::Kernel { handle, name, limits }));
            }
        }
        Creation::Image { flags, shape, .. } => {
            for image in call.made::<cl_mem>(driver) {
                facts.extend(image.size().map(Fact::MemorySize));
                facts.extend(image.image_layout().map(Fact::Image));
            }
            if with_limits {
                let context = call.context(driver);
                let formats = context.and_then(|it| it.image_formats(flags, shape.image_type));
                facts.extend(formats.map(Fact::ImageFormats));
            }
        }
        Creation::Other => {
            let sizes = call.made::<cl_mem>(driver).into_iter().filter_map(|memory| memory.size());
            facts.extend(sizes.map(Fact::MemorySize));
            if with_limits {
                let contexts = call.made::<cl_context>(driver).into_iter();
                facts.extend(contexts.map(|context| Fact::Context(context.limits().into())));
            }
        }
        _ => {}
    }
    facts
}

/// The binaries that the driver has just written for the program.
fn exported_binaries(call: &Intercepted, driver: &Driver) -> Option<Fact> {
    let Args::clGetProgramInfo { query: CL_PROGRAM_BINARIES, value, .. } = call.args() else {
        return None;
    };
    if !call.is_accepted() || value.is_null() {
        return None;
    }
    let sizes = call.live::<cl_program>(driver)?.binary_sizes();
    let starts = List::new(value, sizes.len() as u64).to_vec(&call.memory);
    let copy =
        |(start, size)| call.memory.with_bytes(Pointer(start), size as usize, <[u8]>::to_vec);
    Some(Fact::Binaries(starts.into_iter().zip(sizes).filter_map(copy).collect()))
}
