//! Why a buffer or an image could not be made, read or written.

use super::sizes::dimensions;
use crate::ask::{Ask, Live};
use crate::call::Call;
use crate::check::live::{live, live_argument};
use ocl_loader_model::constants::*;
use ocl_loader_model::meaning::Kind;

pub fn explain(call: &Call) -> Option<String> {
    match call.status {
        CL_INVALID_BUFFER_SIZE => bad_size(call),
        CL_INVALID_HOST_PTR => Some(match call.get("host_ptr")? {
            0 => "the flags ask to use or copy host_ptr, which is NULL".into(),
            _ => "host_ptr is given without CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR".into(),
        }),
        CL_MEM_COPY_OVERLAP => Some("the source and the destination overlap".into()),
        CL_MISALIGNED_SUB_BUFFER_OFFSET => {
            let bytes = device_limit(call, CL_DEVICE_MEM_BASE_ADDR_ALIGN)? / 8;
            Some(format!("a sub-buffer must start at a multiple of {bytes} bytes"))
        }
        CL_INVALID_OPERATION if call.signature.event.is_some() => {
            let flags = live_argument(call, Kind::Mem)?.number(CL_MEM_FLAGS)?;
            let (_, name) = MEM_FLAGS
                .iter()
                .find(|(flag, name)| flags & flag != 0 && name.starts_with("CL_MEM_HOST_"))?;
            Some(format!("the memory object was made with {name}"))
        }
        CL_INVALID_VALUE => bad_range(call).or_else(|| bad_value(call)),
        _ => None,
    }
}

/// The largest that a device of the call's context has.
fn device_limit(call: &Call, query: cl_uint) -> Option<u64> {
    let context = live_argument(call, Kind::Context)
        .or_else(|| live_argument(call, Kind::Mem)?.object(CL_MEM_CONTEXT))?;
    context.objects(CL_CONTEXT_DEVICES).into_iter().filter_map(|device| device.number(query)).max()
}

fn bad_size(call: &Call) -> Option<String> {
    match (call.get("size").unwrap_or(0), device_limit(call, CL_DEVICE_MAX_MEM_ALLOC_SIZE)?) {
        (0, _) => Some("a buffer cannot have 0 bytes".into()),
        (size, limit) => Some(format!(
            "{size} bytes are {} more than the limit of {limit} for one buffer",
            size.checked_sub(limit)?
        )),
    }
}

fn bad_range(call: &Call) -> Option<String> {
    let objects = call.signature.parameters.iter().zip(call.arguments());
    let mut objects = objects.filter(|(parameter, _)| parameter.item.kind() == Some(Kind::Mem));
    objects.find_map(|(parameter, handle)| {
        let (name, object) = (parameter.name, live(Kind::Mem, *handle)?);
        match name.strip_suffix("image") {
            Some(side) => outside_image(call, name, side, object),
            None => outside_buffer(call, name, name.strip_suffix("buffer")?, object),
        }
    })
}

/// The first byte and the one after the last. `side` is empty, `src_` or `dst_`.
fn byte_range(call: &Call, side: &str) -> Option<(u128, u128)> {
    let range = |start: u64, size: u64| (start.into(), u128::from(start) + u128::from(size));
    if let [start, size] = call.list("buffer_create_info")[..] {
        return Some(range(start, size));
    }
    if let Some(size) = call.get("size") {
        return Some(range(call.get(&format!("{side}offset"))?, size));
    }
    let side = if side.is_empty() { "buffer_" } else { side };
    let ([x, y, z], [width, height, depth]) = (
        <[u64; 3]>::try_from(call.list(&format!("{side}origin"))).ok()?,
        <[u64; 3]>::try_from(call.list("region")).ok()?,
    );
    let pitch = |name| call.get(&format!("{side}{name}_pitch")).filter(|pitch| *pitch > 0);
    let row = pitch("row").unwrap_or(width);
    let slice = pitch("slice").or(row.checked_mul(height))?;
    let offset = |x: u64, y: u64, z: u64| {
        z.checked_mul(slice)?.checked_add(y.checked_mul(row)?)?.checked_add(x)
    };
    Some(range(offset(x, y, z)?, offset(width, height.checked_sub(1)?, depth.checked_sub(1)?)?))
}

fn outside_buffer(call: &Call, name: &str, side: &str, buffer: Live) -> Option<String> {
    let ((start, end), size) = (byte_range(call, side)?, u128::from(buffer.number(CL_MEM_SIZE)?));
    (end > size).then(|| {
        format!(
            "the range from byte {start} to {end} ends {} bytes past `{name}`, which has {size}",
            end - size
        )
    })
}

fn outside_image(call: &Call, name: &str, side: &str, image: Live) -> Option<String> {
    let sizes = [CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH, CL_IMAGE_ARRAY_SIZE];
    let sizes = sizes.into_iter().filter_map(|query| image.number(query)).filter(|size| *size > 0);
    let sizes = Vec::from_iter(sizes.chain([1; 3]).take(3));
    let (origin, region) = (call.list(&format!("{side}origin")), call.list("region"));
    let ends =
        Vec::from_iter(origin.iter().zip(&region).map(|(start, size)| start.saturating_add(*size)));
    let is_outside = ends.iter().zip(&sizes).any(|(end, size)| end > size);
    is_outside.then(|| {
        format!(
            "the region reaches {}, and `{name}` is only {}",
            dimensions(&ends),
            dimensions(&sizes)
        )
    })
}

fn bad_value(call: &Call) -> Option<String> {
    const ACCESS: u64 = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
    const OWN_STORAGE: u64 = CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;
    let flags = call.get("flags").filter(|_| call.get("host_ptr").is_some()).unwrap_or(0);
    let is_off_pattern =
        |name| Some(call.get(name)?.checked_rem(call.get("pattern_size")?) != Some(0));
    let cause = match () {
        _ if call.get("ptr") == Some(0) => "`ptr` is NULL",
        _ if call.get("size") == Some(0) || call.list("region").contains(&0) => "the size is 0",
        _ if is_off_pattern("offset") == Some(true) || is_off_pattern("size") == Some(true) => {
            "offset and size must be multiples of the pattern's size"
        }
        _ if (flags & ACCESS).count_ones() > 1 => "the flags give more than one kind of access",
        _ if flags & CL_MEM_USE_HOST_PTR != 0 && flags & OWN_STORAGE != 0 => {
            "CL_MEM_USE_HOST_PTR excludes the other flags about host_ptr"
        }
        _ => return None,
    };
    Some(cause.into())
}
