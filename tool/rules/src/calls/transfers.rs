//! Reads, writes, copies, fills and maps.

use super::allocations::HOST_ACCESS;
use super::images::format_name;
use crate::words::{dimensions, flag_names};
use crate::{Case, Violation, broken_if};
use ocl_loader_model::Region;
use ocl_loader_model::api::*;
use ocl_loader_model::effect::{Place, Storage, Transfer};
use ocl_loader_model::limits::ImageLayout;
use ocl_loader_model::state::WRITING_MAP;

/// `map_flags` is `None` unless the command is a map.
pub fn broken(case: &Case, transfer: &Transfer, map_flags: Option<u64>) -> Option<Violation> {
    let image = match transfer.image() {
        Some(image) => Some(case.image(image)?),
        None => None,
    };
    let mut places = [&transfer.from, &transfer.to].into_iter().flatten();
    empty(case, transfer)
        .or_else(|| places.find_map(|place| bad_place(case, transfer, place, image)))
        .or_else(|| exclusive_map_flags(map_flags?))
        .or_else(|| host_access(case, transfer, map_flags))
        .or_else(|| mapped_twice(case, transfer, map_flags?))
        .or_else(|| different_formats(case, transfer))
        .or_else(|| overlap(case, transfer, image))
        .or_else(|| pattern(case))
}

fn empty(case: &Case, transfer: &Transfer) -> Option<Violation> {
    if !transfer.size.contains(&0) {
        return None;
    }
    let parameters = case.call.signature().parameters;
    broken_if!(
        parameters.iter().any(|one| one.name == "region"),
        TransferRange,
        "`region` is NULL or has a 0; a dimension that is not used takes 1"
    );
    // The specification now allows a plain transfer of nothing, which it once forbade.
    let is_map =
        matches!(case.call.function, Function::clEnqueueMapBuffer | Function::clEnqueueSVMMap);
    broken_if!(is_map || case.is_refused_with(CL_INVALID_VALUE), TransferRange, "the size is 0");
    None
}

fn bad_place(
    case: &Case,
    transfer: &Transfer,
    place: &Place,
    image: Option<&ImageLayout>,
) -> Option<Violation> {
    let region = || transfer.region(place, image.map_or(1, |image| image.pixel_size));
    match place.storage {
        Storage::Image(handle) => outside_image(case, handle, place.origin, transfer.size),
        Storage::Buffer(buffer) => rectangle_pitches(place, transfer.size)
            .or_else(|| outside_buffer(case, buffer, region())),
        Storage::Pointer(pointer) => {
            let is_needed = transfer.bytes(1) > 0 || case.is_refused_with(CL_INVALID_VALUE);
            broken_if!(pointer.is_null() && is_needed, HostPointer, "the pointer is NULL");
            match image {
                Some(image) => image_pitches(place, transfer.size, image),
                None => rectangle_pitches(place, transfer.size),
            }
        }
    }
}

/// A pitch must be at least `least`, and a multiple of `unit`. With 0, the driver works it out.
pub fn pitch(name: &str, pitch: u64, least: u64, unit: u64) -> Option<Violation> {
    if pitch == 0 {
        return None;
    }
    broken_if!(pitch < least, Pitch, "{name} is {pitch} bytes, and must be at least {least}");
    broken_if!(
        pitch.checked_rem(unit)? != 0,
        Pitch,
        "{name} is {pitch} bytes, and must be a multiple of {unit}"
    );
    None
}

fn rectangle_pitches(place: &Place, [width, rows, _]: [u64; 3]) -> Option<Violation> {
    let [row, slice] = place.pitches;
    pitch("a row pitch", row, width, 1).or_else(|| {
        let row = row.max(width);
        pitch("a slice pitch", slice, row.saturating_mul(rows), row)
    })
}

/// For the host's side of a read or a write.
fn image_pitches(
    place: &Place,
    [width, rows, _]: [u64; 3],
    image: &ImageLayout,
) -> Option<Violation> {
    let ([row, slice], least) = (place.pitches, width.saturating_mul(image.pixel_size));
    pitch("the row pitch", row, least, 1).or_else(|| {
        let rows = match image.image_type {
            CL_MEM_OBJECT_IMAGE1D_ARRAY => 1,
            CL_MEM_OBJECT_IMAGE2D_ARRAY | CL_MEM_OBJECT_IMAGE3D => rows,
            _ => {
                broken_if!(
                    slice != 0,
                    Pitch,
                    "the slice pitch is {slice}, and must be 0 for a 1D or 2D image"
                );
                return None;
            }
        };
        pitch("the slice pitch", slice, row.max(least).saturating_mul(rows), 1)
    })
}

pub fn outside_buffer(case: &Case, buffer: cl_mem, region: Region) -> Option<Violation> {
    let object = case.objects().get(case.objects().find(buffer)?)?;
    // A buffer of OpenGL's has no details.
    let size = object.details.memory().map_or(object.bytes, |memory| memory.region.bytes());
    let (start, end) = (region.start, region.end());
    broken_if!(
        end > size && size > 0,
        TransferRange,
        "the range from byte {start} to {end} ends {} bytes past `{}`, which has {size}",
        end - size,
        case.name_of(buffer)
    );
    None
}

fn outside_image(
    case: &Case,
    handle: cl_mem,
    origin: [u64; 3],
    size: [u64; 3],
) -> Option<Violation> {
    // With several levels, the origin also says which is meant.
    let image = case.image(handle).filter(|image| !image.has_mip_levels)?;
    let ends = [0, 1, 2].map(|axis| origin[axis].saturating_add(size[axis]));
    broken_if!(
        ends.iter().zip(&image.sides).any(|(end, side)| end > side),
        TransferRange,
        "the region reaches {}, and `{}` is only {}",
        dimensions(&ends),
        case.name_of(handle),
        dimensions(&image.sides)
    );
    None
}

fn exclusive_map_flags(flags: u64) -> Option<Violation> {
    broken_if!(
        flags & CL_MAP_WRITE_INVALIDATE_REGION != 0 && flags & (CL_MAP_READ | CL_MAP_WRITE) != 0,
        MemoryFlags,
        "{} exclude each other",
        flag_names(MAP_FLAGS, flags)
    );
    None
}

fn mapped_twice(case: &Case, transfer: &Transfer, flags: u64) -> Option<Violation> {
    if flags & WRITING_MAP == 0 {
        return None;
    }
    let place = transfer.from?;
    let (Storage::Buffer(handle) | Storage::Image(handle)) = place.storage else { return None };
    // The model does not know where the pixels of an image lie in its buffer.
    let memory = case.memory(handle).filter(|it| it.pixel_size == 0 || it.owner.is_none())?;
    let owner = match memory.owner {
        Some(owner) => case.objects().memory(owner)?,
        None => memory,
    };
    let region = transfer.region(&place, 1).moved_by(memory.region.start);
    let overlapping = owner
        .mappings
        .iter()
        .filter(|other| other.is_for_writing && other.region.overlaps(&region));
    // If the driver has accepted this map, the model already has its mapping too.
    broken_if!(
        overlapping.count() > usize::from(case.call.is_accepted()),
        MapOverlap,
        "a part of this region is mapped for writing already"
    );
    None
}

fn host_access(case: &Case, transfer: &Transfer, map_flags: Option<u64>) -> Option<Violation> {
    use Storage::{Buffer, Image, Pointer};
    let (handle, reads, writes) = match (transfer.from?.storage, transfer.to.map(|to| to.storage)) {
        (Buffer(from) | Image(from), Some(Pointer(_))) => (from, true, false),
        (Pointer(_), Some(Buffer(to) | Image(to))) => (to, false, true),
        (Buffer(from) | Image(from), None) => {
            (from, map_flags? & CL_MAP_READ != 0, map_flags? & !CL_MAP_READ != 0)
        }
        _ => return None,
    };
    // A part that says nothing of the host's access takes it from what it was made of, unless it is a
    // plane of an image that `cl_intel_planar_yuv` has freed from that rule.
    let objects = case.objects();
    let lineage = std::iter::successors(objects.find(handle), |id| objects.get(*id)?.parent);
    let mut all_flags = lineage.map_while(|id| Some(objects.memory(id)?.flags));
    let own = all_flags.next()?;
    let inherited = all_flags.take_while(|it| it & CL_MEM_ACCESS_FLAGS_UNRESTRICTED_INTEL == 0);
    let flags = [own].into_iter().chain(inherited).find(|it| it & HOST_ACCESS != 0)? & HOST_ACCESS;
    broken_if!(
        (reads && flags != CL_MEM_HOST_READ_ONLY) || (writes && flags != CL_MEM_HOST_WRITE_ONLY),
        HostAccess,
        "`{}` was made with {}",
        case.name_of(handle),
        flag_names(MEM_FLAGS, flags)
    );
    None
}

fn different_formats(case: &Case, transfer: &Transfer) -> Option<Violation> {
    let (Storage::Image(from), Storage::Image(to)) = (transfer.from?.storage, transfer.to?.storage)
    else {
        return None;
    };
    let (from, to) = (case.image(from)?.format, case.image(to)?.format);
    broken_if!(
        from != to,
        ImageFormat,
        "the source has {}, and the destination {}",
        format_name(from),
        format_name(to)
    );
    None
}

fn overlap(case: &Case, transfer: &Transfer, image: Option<&ImageLayout>) -> Option<Violation> {
    // With several levels, the origins also say which are meant.
    if image.is_some_and(|image| image.has_mip_levels) {
        return None;
    }
    let (from, to) = (transfer.from?, transfer.to?);
    let in_owner = |buffer, place| {
        let id = case.objects().find(buffer)?;
        let memory = case.objects().memory(id)?;
        Some((memory.owner.unwrap_or(id), transfer.region(place, 1).moved_by(memory.region.start)))
    };
    let overlaps = match (from.storage, to.storage) {
        (Storage::Buffer(source), Storage::Buffer(target)) => {
            let (source, target) = (in_owner(source, &from)?, in_owner(target, &to)?);
            source.0 == target.0 && source.1.overlaps(&target.1)
        }
        (Storage::Image(source), Storage::Image(target)) if source != target => false,
        (Storage::Image(_), Storage::Image(_)) | (Storage::Pointer(_), Storage::Pointer(_)) => {
            transfer.region(&from, 1).overlaps(&transfer.region(&to, 1))
        }
        _ => false,
    };
    broken_if!(overlaps, CopyOverlap, "the source and the destination overlap");
    None
}

fn pattern(case: &Case) -> Option<Violation> {
    let (start, size, pattern) = match case.call.args() {
        Args::clEnqueueFillBuffer { offset, size, pattern_size, .. }
        | Args::clCommandFillBufferKHR { offset, size, pattern_size, .. } => {
            (offset, size, pattern_size)
        }
        Args::clEnqueueSVMMemFill { svm_ptr: start, size, pattern_size, .. }
        | Args::clCommandSVMMemFillKHR { svm_ptr: start, size, pattern_size, .. }
        | Args::clEnqueueMemFillINTEL { dst_ptr: start, size, pattern_size, .. } => {
            (start.0, size, pattern_size)
        }
        _ => return None,
    };
    broken_if!(
        !pattern.is_power_of_two() || pattern > 128,
        FillPattern,
        "the pattern has {pattern} bytes, and must have a power of two up to 128"
    );
    broken_if!(
        start % pattern != 0 || size % pattern != 0,
        FillPattern,
        "the start and the size must be multiples of the pattern's {pattern} bytes"
    );
    None
}
