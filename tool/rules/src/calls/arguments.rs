//! What a kernel's arguments must be.

use crate::words::flag_names;
use crate::{Case, Violation, broken_if};
use ocl_loader_model::api::*;
use ocl_loader_model::details::{ArgumentValue, Kernel};
use ocl_loader_model::effect::ArgumentSource;
use ocl_loader_model::limits::{KernelLimits, KernelParameter, argument_label};
use ocl_loader_model::rule::Rule;
use ocl_loader_model::{Effect, ObjectId, ProgramMemory};

pub fn broken(
    case: &Case,
    kernel: cl_kernel,
    index: u32,
    source: ArgumentSource,
) -> Option<Violation> {
    let kernel = case.objects().find(kernel)?;
    let limits = case.objects().kernel(kernel)?.limits.as_ref()?;
    let count = limits.argument_count;
    broken_if!(
        index >= count,
        ArgumentIndex,
        "there is no argument {index}: the kernel has {count}, counted from 0"
    );
    let parameter = case.parameter(index);
    let known = match (parameter, source) {
        (Some(parameter), ArgumentSource::Bytes { size, value }) => {
            wrong_bytes(case, parameter, size, value)
        }
        _ => None,
    };
    let (rule, predicate) = known
        .or_else(|| foreign_object(case, kernel, source, parameter))
        .or_else(|| refused(case, source))?;
    Some((rule, format!("{} {predicate}", argument_label(index, parameter))))
}

// The texts below are the ends of sentences. `broken` puts "argument 0 (int* out)" in front.

fn wrong_bytes(
    case: &Case,
    parameter: &KernelParameter,
    size: u64,
    value: Pointer,
) -> Option<Violation> {
    if parameter.is_local() {
        broken_if!(
            !value.is_null(),
            ArgumentValue,
            "is local memory, which takes a size and a NULL value"
        );
        broken_if!(
            size == 0 && case.context()?.platform_version? < (3, 1),
            ArgumentSize,
            "is local memory, whose size may be 0 only from OpenCL 3.1 on"
        );
        return None;
    }
    if let Some(wanted) = parameter.size() {
        broken_if!(size != wanted, ArgumentSize, "takes {wanted} bytes, but was given {size}");
    }
    if parameter.address_space == CL_KERNEL_ARG_ADDRESS_PRIVATE && !parameter.is_image() {
        broken_if!(value.is_null(), ArgumentValue, "needs a value, but was given NULL");
        return None;
    }
    let handle = if value.is_null() { 0 } else { case.read_word(value)? };
    broken_if!(
        handle == 0 && parameter.is_image(),
        ArgumentValue,
        "needs an image, but was given NULL"
    );
    let object = case.objects().find(cl_mem::from_address(handle))?;
    wrong_memory(case, parameter, object)
}

fn wrong_memory(case: &Case, parameter: &KernelParameter, object: ObjectId) -> Option<Violation> {
    let memory = case.objects().memory(object)?;
    let Some(image) = &memory.image else {
        broken_if!(
            memory.pixel_size == 0 && parameter.is_image(),
            ArgumentValue,
            "takes an image, but was given a buffer"
        );
        if parameter.address_space != CL_KERNEL_ARG_ADDRESS_CONSTANT {
            return None;
        }
        let limit = case.devices()?.iter().map(|device| device.largest_constant_buffer).max()?;
        let size = memory.region.bytes();
        broken_if!(
            size > limit,
            ConstantMemory,
            "is constant memory of {size} bytes, {} more than the device's limit of {limit}",
            size - limit
        );
        return None;
    };
    broken_if!(
        parameter.type_name.ends_with('*'),
        ArgumentValue,
        "takes a buffer, but was given an image"
    );
    let given = match image.image_type {
        CL_MEM_OBJECT_IMAGE1D => "image1d_t",
        CL_MEM_OBJECT_IMAGE1D_BUFFER => "image1d_buffer_t",
        CL_MEM_OBJECT_IMAGE1D_ARRAY => "image1d_array_t",
        CL_MEM_OBJECT_IMAGE2D => "image2d_t",
        CL_MEM_OBJECT_IMAGE2D_ARRAY => "image2d_array_t",
        _ => "image3d_t",
    };
    // Depth and multisample images have types of their own, which start in the same way.
    let dimensions = |name: &'_ str| (name.as_bytes().get(5).copied(), name.contains("_array"));
    broken_if!(
        parameter.is_image() && dimensions(&parameter.type_name) != dimensions(given),
        ArgumentValue,
        "was given an {given}"
    );
    let (qualifier, forbidden) = match parameter.access {
        CL_KERNEL_ARG_ACCESS_READ_ONLY => ("read_only", CL_MEM_WRITE_ONLY),
        CL_KERNEL_ARG_ACCESS_WRITE_ONLY => ("write_only", CL_MEM_READ_ONLY),
        _ => return None,
    };
    broken_if!(
        memory.flags & forbidden != 0,
        ImageAccess,
        "is {qualifier}, but the image was made with {}",
        flag_names(MEM_FLAGS, forbidden)
    );
    None
}

fn foreign_object(
    case: &Case,
    kernel: ObjectId,
    source: ArgumentSource,
    parameter: Option<&KernelParameter>,
) -> Option<Violation> {
    let ArgumentSource::Bytes { size, value } = source else { return None };
    if case.objects().count(Kind::Context) < 2
        || size != POINTER_SIZE as u64
        || parameter.is_some_and(KernelParameter::is_plain_value)
    {
        return None;
    }
    let object = case.objects().find_argument(case.read_word(value)?)?;
    broken_if!(
        case.objects().get(object)?.is_held()
            && case.objects().context_of(object)? != case.objects().context_of(kernel)?,
        MixedContexts,
        "was given an object of another context than the kernel's"
    );
    None
}

/// Explains a refusal by its status alone, where the parameter's type is not known well enough.
fn refused(case: &Case, source: ArgumentSource) -> Option<Violation> {
    let (rule, predicate) = match (case.call.status, source) {
        (CL_INVALID_ARG_SIZE, ArgumentSource::Bytes { size, .. }) => {
            return Some((Rule::ArgumentSize, format!("does not take {size} bytes")));
        }
        (
            CL_INVALID_ARG_VALUE | CL_INVALID_MEM_OBJECT | CL_INVALID_SAMPLER,
            ArgumentSource::Bytes { value, .. },
        ) => {
            let object =
                case.read_word(value).and_then(|handle| case.objects().find_argument(handle));
            let predicate = match object {
                _ if value.is_null() => "needs a value, but was given NULL",
                Some(_) => "does not take an object of this type, or with these flags",
                None => "takes the address of a handle of its type, and this is none",
            };
            (Rule::ArgumentValue, predicate)
        }
        (CL_INVALID_ARG_VALUE, _) => (Rule::ArgumentValue, "does not take this pointer"),
        _ => return None,
    };
    Some((rule, predicate.into()))
}

pub fn unset(case: &Case, kernel: &Kernel, limits: &KernelLimits) -> Option<Violation> {
    // A function that we do not see may have set them, and a recorded launch may get them later.
    let may_be_set =
        case.objects().has_unseen_functions || matches!(case.effect, Effect::Record { .. });
    if may_be_set && !case.is_refused_with(CL_INVALID_KERNEL_ARGS) {
        return None;
    }
    let is_unset = |index: &u32| {
        kernel.arguments.get(*index as usize).is_none_or(|one| one.value == ArgumentValue::Unset)
    };
    let unset = (0..limits.argument_count).filter(is_unset);
    let labels = Vec::from_iter(unset.map(|index| argument_label(index, case.parameter(index))));
    let verb = if labels.len() == 1 { "is" } else { "are" };
    broken_if!(!labels.is_empty(), ArgumentUnset, "{} {verb} not set", labels.join(" and "));
    None
}
