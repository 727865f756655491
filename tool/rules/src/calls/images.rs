//! The formats, sizes and pitches of new images.

use super::allocations::{host_pointer, inherited_flags, is_extended, object_flags};
use crate::{Case, Violation, broken_if};
use ocl_loader_model::api::*;
use ocl_loader_model::effect::{ImageFormat, ImageShape};
use ocl_loader_model::limits::ImageLimits;
use ocl_loader_model::objects::Fact;
use ocl_loader_model::rule::Rule;

pub fn broken(
    case: &Case,
    flags: u64,
    format: ImageFormat,
    shape: &ImageShape,
    host_ptr: Pointer,
) -> Option<Violation> {
    let source = if shape.source == 0 { None } else { Some(cl_mem::from_address(shape.source)) };
    let of_any_object = object_flags(flags)
        .or_else(|| inherited_flags(case, flags, source?))
        .or_else(|| host_pointer(case, flags, host_ptr));
    // A view of another image has that one's shape, and vendors let it pick one plane.
    let is_view = source.and_then(|source| case.memory(source)).is_some_and(|it| it.pixel_size > 0);
    if of_any_object.is_some() || is_view || is_extended(case, flags) {
        return of_any_object;
    }
    size(case, shape)
        .or_else(|| unsupported_format(case, format, shape))
        .or_else(|| pitches(case, pixel_size(format)?, shape, host_ptr))
        .or_else(|| outside_source(case, pixel_size(format)?, shape, source?))
}

/// Such as "CL_RGBA with CL_FLOAT".
pub fn format_name(format: ImageFormat) -> String {
    let name = |value: u32| {
        ENUMERATORS
            .get(&value.into())
            .map_or_else(|| format!("{value:#x}"), |known| known.name.into())
    };
    format!("{} with {}", name(format.order), name(format.channel_type))
}

/// The size of a pixel, and the orders that go with a type which packs all channels into one number.
fn packing(channel_type: u32) -> Option<(u64, &'static [u32])> {
    match channel_type {
        CL_UNORM_SHORT_565 | CL_UNORM_SHORT_555 => Some((2, &[CL_RGB, CL_RGBx])),
        CL_UNORM_INT_101010 => Some((4, &[CL_RGB, CL_RGBx])),
        CL_UNORM_INT_101010_2 => Some((4, &[CL_RGBA])),
        _ => None,
    }
}

/// `None` for a format of an extension, or one whose layout drivers differ on.
#[allow(non_upper_case_globals)]
fn pixel_size(format: ImageFormat) -> Option<u64> {
    let channel = match format.channel_type {
        CL_SNORM_INT8 | CL_UNORM_INT8 | CL_SIGNED_INT8 | CL_UNSIGNED_INT8 => 1,
        CL_SNORM_INT16 | CL_UNORM_INT16 | CL_SIGNED_INT16 | CL_UNSIGNED_INT16 | CL_HALF_FLOAT => 2,
        CL_SIGNED_INT32 | CL_UNSIGNED_INT32 | CL_FLOAT => 4,
        packed => return Some(packing(packed)?.0),
    };
    let channels = match format.order {
        CL_R | CL_A | CL_DEPTH | CL_LUMINANCE | CL_INTENSITY => 1,
        CL_RG | CL_RA => 2,
        CL_RGB | CL_sRGB => 3,
        CL_RGBA | CL_ARGB | CL_BGRA | CL_ABGR | CL_sRGBA | CL_sBGRA => 4,
        _ => return None,
    };
    Some(channel * channels)
}

/// A format that no driver can have.
pub fn invalid_format(format: ImageFormat) -> Option<Violation> {
    let name = format_name(format);
    broken_if!(
        format.order == CL_RGB && packing(format.channel_type).is_none(),
        ImageFormat,
        "{name} is no format: CL_RGB takes only a packed type, such as CL_UNORM_SHORT_565; use CL_RGBA"
    );
    broken_if!(
        packing(format.channel_type).is_some_and(|(_, orders)| !orders.contains(&format.order)),
        ImageFormat,
        "{name} is no format: the packed type has other channels"
    );
    None
}

fn unsupported_format(case: &Case, format: ImageFormat, shape: &ImageShape) -> Option<Violation> {
    let listed = case.facts.iter().find_map(|fact| match fact {
        Fact::ImageFormats(formats) => Some(formats),
        _ => None,
    })?;
    if listed.contains(&format) {
        return None;
    }
    if let Some(violation) = invalid_format(format) {
        return Some(violation);
    }
    let name = format_name(format);
    // An image of a buffer takes that one's access, for which the list may be longer.
    let is_certain = shape.source == 0 && pixel_size(format).is_some();
    broken_if!(
        is_certain || !case.call.is_accepted(),
        ImageFormat,
        "clGetSupportedImageFormats does not list {name} for such an image"
    );
    None
}

fn size(case: &Case, shape: &ImageShape) -> Option<Violation> {
    let [width, height, depth] = shape.size;
    let side = |name: &str, size: u64, limit_of: fn(&ImageLimits) -> u64| {
        let limit =
            case.devices()?.iter().filter_map(|one| one.images.as_ref()).map(limit_of).max()?;
        broken_if!(size == 0, ImageSize, "the image's {name} is 0");
        broken_if!(
            size > limit && limit > 0,
            ImageSize,
            "the image's {name} of {size} is {} more than the device's limit of {limit}",
            size - limit
        );
        None
    };
    let flat_width = || side("width", width, |limits| limits.largest_2d[0]);
    let flat_height = || side("height", height, |limits| limits.largest_2d[1]);
    let array = || side("array size", shape.array_size, |limits| limits.largest_array);
    match shape.image_type {
        CL_MEM_OBJECT_IMAGE1D => flat_width(),
        CL_MEM_OBJECT_IMAGE1D_BUFFER => side("width", width, |limits| limits.largest_of_buffer),
        CL_MEM_OBJECT_IMAGE1D_ARRAY => flat_width().or_else(array),
        CL_MEM_OBJECT_IMAGE2D => flat_width().or_else(flat_height),
        CL_MEM_OBJECT_IMAGE2D_ARRAY => flat_width().or_else(flat_height).or_else(array),
        CL_MEM_OBJECT_IMAGE3D => side("width", width, |limits| limits.largest_3d[0])
            .or_else(|| side("height", height, |limits| limits.largest_3d[1]))
            .or_else(|| side("depth", depth, |limits| limits.largest_3d[2])),
        _ => Some((Rule::ImageSize, "image_desc is NULL, or its type is no type of image".into())),
    }
}

fn row_pitch(pixel_size: u64, shape: &ImageShape) -> u64 {
    if shape.pitches[0] == 0 { shape.size[0].saturating_mul(pixel_size) } else { shape.pitches[0] }
}

fn pitches(
    case: &Case,
    pixel_size: u64,
    shape: &ImageShape,
    host_ptr: Pointer,
) -> Option<Violation> {
    broken_if!(
        shape.pitches != [0; 2] && host_ptr.is_null() && shape.source == 0,
        Pitch,
        "an image without a host_ptr must have pitches of 0"
    );
    let (row, slice) = (row_pitch(pixel_size, shape), shape.pitches[1]);
    let (least, of_row) = (shape.size[0].saturating_mul(pixel_size), "the row pitch");
    super::transfers::pitch(of_row, row, least, pixel_size).or_else(|| {
        let rows = match shape.image_type {
            CL_MEM_OBJECT_IMAGE1D_ARRAY => 1,
            CL_MEM_OBJECT_IMAGE2D_ARRAY | CL_MEM_OBJECT_IMAGE3D => shape.size[1],
            CL_MEM_OBJECT_IMAGE2D if shape.source != 0 => {
                return rows_of_buffer(case, pixel_size, row);
            }
            _ => return None,
        };
        super::transfers::pitch("the slice pitch", slice, row.saturating_mul(rows), row)
    })
}

fn rows_of_buffer(case: &Case, pixel_size: u64, row: u64) -> Option<Violation> {
    let devices = case.devices()?;
    let pixels =
        devices.iter().filter_map(|one| Some(one.images.as_ref()?.pitch_alignment)).max()?;
    broken_if!(
        pixels == 0,
        UnsupportedFeature,
        "the device does not report cl_khr_image2d_from_buffer"
    );
    // With that extension, each format has an alignment of its own.
    let is_by_format =
        devices.iter().any(|one| one.extensions.contains("cl_ext_image_requirements_info"));
    broken_if!(
        row % (pixels * pixel_size) != 0 && !is_by_format,
        Pitch,
        "the row pitch of {row} bytes is no multiple of {pixels} pixels, CL_DEVICE_IMAGE_PITCH_ALIGNMENT"
    );
    None
}

fn outside_source(
    case: &Case,
    pixel_size: u64,
    shape: &ImageShape,
    source: cl_mem,
) -> Option<Violation> {
    let needed = match shape.image_type {
        CL_MEM_OBJECT_IMAGE1D_BUFFER => shape.size[0].saturating_mul(pixel_size),
        CL_MEM_OBJECT_IMAGE2D => row_pitch(pixel_size, shape).saturating_mul(shape.size[1]),
        _ => return None,
    };
    let size = case.memory(source)?.region.bytes();
    broken_if!(
        needed > size,
        ImageSize,
        "the image needs {needed} bytes, and its buffer has {size}"
    );
    None
}
