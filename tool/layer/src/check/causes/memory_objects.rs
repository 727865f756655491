//! Why a buffer, an image or a block could not be made, read or written.

use super::{Cause, dimensions};
use crate::call::Intercepted;
use crate::driver::Live;
use ocl_loader_model::api::*;
use ocl_loader_model::effect::{Creation, Place, Storage, Transfer, Work};
use ocl_loader_model::rule::Rule;
use ocl_loader_model::{Effect, Region};

pub fn explain(call: &Intercepted) -> Option<Cause> {
    match (call.effect, call.effect.work()) {
        (Effect::Create(creation), _) => bad_creation(call, creation),
        (_, Some(Work::Transfer(transfer) | Work::Map { region: transfer, .. })) => {
            bad_transfer(call, transfer)
        }
        _ => None,
    }
}

fn bad_creation(call: &Intercepted, creation: Creation) -> Option<Cause> {
    use Creation::*;
    match (creation, call.status) {
        (Buffer { size, .. } | SubBuffer { size, .. }, CL_INVALID_BUFFER_SIZE)
        | (Block { size, .. }, CL_INVALID_BUFFER_SIZE | CL_SUCCESS) => bad_size(call, size),
        (Buffer { host_ptr, .. } | Image { host_ptr, .. }, CL_INVALID_HOST_PTR) => {
            let cause = match host_ptr {
                Pointer::NULL => "the flags ask to use or copy host_ptr, which is NULL",
                _ => "host_ptr is given without CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR",
            };
            Some((Rule::HostPointer, cause.into()))
        }
        (SubBuffer { .. }, CL_MISALIGNED_SUB_BUFFER_OFFSET) => {
            let bytes = devices(call).into_iter().filter_map(Live::alignment_in_bits).max()? / 8;
            Some((
                Rule::SubBufferAlignment,
                format!("a sub-buffer must start at a multiple of {bytes} bytes"),
            ))
        }
        (SubBuffer { buffer, origin, size, flags }, CL_INVALID_VALUE) => {
            outside_buffer(call, buffer, Region::linear(origin, size)).or_else(|| bad_flags(flags))
        }
        (Buffer { flags, .. } | Image { flags, .. }, CL_INVALID_VALUE) => bad_flags(flags),
        _ => None,
    }
}

/// Those of the call's context.
fn devices(call: &Intercepted) -> Vec<Live<'_, cl_device_id>> {
    let context =
        call.live_argument::<cl_context>().or_else(|| call.live_argument::<cl_mem>()?.context());
    context.map(|context| context.devices()).unwrap_or_default()
}

fn bad_size(call: &Intercepted, size: u64) -> Option<Cause> {
    let limit = devices(call).into_iter().filter_map(Live::largest_allocation).max()?;
    let cause = match size {
        0 => "an allocation cannot have 0 bytes".into(),
        _ if size <= limit => return None,
        _ => format!(
            "{size} bytes are {} more than the limit of {limit} for one allocation",
            size - limit
        ),
    };
    Some((Rule::AllocationSize, cause))
}

fn bad_flags(flags: u64) -> Option<Cause> {
    const ACCESS: u64 = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
    const OWN_STORAGE: u64 = CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;
    let cause = if (flags & ACCESS).count_ones() > 1 {
        "the flags give more than one kind of access"
    } else if flags & CL_MEM_USE_HOST_PTR != 0 && flags & OWN_STORAGE != 0 {
        "CL_MEM_USE_HOST_PTR excludes the other flags about host_ptr"
    } else {
        return None;
    };
    Some((Rule::MemoryFlags, cause.into()))
}

fn bad_transfer(call: &Intercepted, transfer: &Transfer) -> Option<Cause> {
    match call.status {
        CL_MEM_COPY_OVERLAP => {
            Some((Rule::CopyOverlap, "the source and the destination overlap".into()))
        }
        CL_INVALID_OPERATION => {
            const HOST_ACCESS: u64 =
                CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
            let flags = call.live_argument::<cl_mem>()?.flags()? & HOST_ACCESS;
            let (_, name) = MEM_FLAGS.iter().find(|(flag, _)| flags & flag != 0)?;
            Some((Rule::HostAccess, format!("the memory object was made with {name}")))
        }
        CL_INVALID_VALUE if transfer.size.contains(&0) => {
            Some((Rule::TransferRange, "the size is 0".into()))
        }
        CL_INVALID_VALUE => {
            let mut places = [transfer.from, transfer.to].into_iter().flatten();
            places.find_map(|place| bad_place(call, transfer, &place)).or_else(|| bad_pattern(call))
        }
        _ => None,
    }
}

fn bad_place(call: &Intercepted, transfer: &Transfer, place: &Place) -> Option<Cause> {
    match place.storage {
        Storage::Pointer(pointer) => {
            pointer.is_null().then(|| (Rule::HostPointer, "the pointer is NULL".into()))
        }
        Storage::Buffer(buffer) => {
            let pixel_size =
                transfer.image().map_or(Some(1), |image| call.live(image)?.pixel_size())?;
            outside_buffer(call, buffer, transfer.region(place, pixel_size))
        }
        Storage::Image(image) => outside_image(call, image, place.origin, transfer.size),
    }
}

/// The name of the parameter that has this object.
fn parameter_name(call: &Intercepted, memory: cl_mem) -> Option<&'static str> {
    let mut parameters = call.signature().parameters.iter().zip(call.words);
    Some(
        parameters
            .find(|(parameter, word)| {
                parameter.value_type.kind() == Some(Kind::Mem) && *word == memory.address()
            })?
            .0
            .name,
    )
}

fn outside_buffer(call: &Intercepted, buffer: cl_mem, region: Region) -> Option<Cause> {
    let (start, end, size, name) =
        (region.start, region.end(), call.live(buffer)?.size()?, parameter_name(call, buffer)?);
    let excess = end.checked_sub(size).filter(|excess| *excess > 0)?;
    Some((
        Rule::TransferRange,
        format!(
            "the range from byte {start} to {end} ends {excess} bytes past `{name}`, which has {size}"
        ),
    ))
}

fn outside_image(
    call: &Intercepted,
    handle: cl_mem,
    origin: [u64; 3],
    size: [u64; 3],
) -> Option<Cause> {
    let (image, name) = (call.live(handle)?, parameter_name(call, handle)?);
    let sides = [image.width(), image.height(), image.depth(), image.array_size()];
    let sides =
        Vec::from_iter(sides.into_iter().flatten().filter(|side| *side > 0).chain([1; 3]).take(3));
    let ends =
        Vec::from_iter(origin.iter().zip(size).map(|(start, size)| start.saturating_add(size)));
    let cause = format!(
        "the region reaches {}, and `{name}` is only {}",
        dimensions(&ends),
        dimensions(&sides)
    );
    ends.iter().zip(&sides).any(|(end, side)| end > side).then_some((Rule::TransferRange, cause))
}

fn bad_pattern(call: &Intercepted) -> Option<Cause> {
    let (offset, size, pattern_size) = match call.args() {
        Args::clEnqueueFillBuffer { offset, size, pattern_size, .. }
        | Args::clCommandFillBufferKHR { offset, size, pattern_size, .. } => {
            (offset, size, pattern_size)
        }
        Args::clEnqueueSVMMemFill { svm_ptr: start, size, pattern_size, .. }
        | Args::clEnqueueMemFillINTEL { dst_ptr: start, size, pattern_size, .. } => {
            (start.0, size, pattern_size)
        }
        _ => return None,
    };
    let is_uneven = [offset, size].iter().any(|bytes| bytes.checked_rem(pattern_size) != Some(0));
    is_uneven.then(|| {
        (Rule::FillPattern, "offset and size must be multiples of the pattern's size".into())
    })
}
