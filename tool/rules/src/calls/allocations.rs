//! The sizes, flags and places of new buffers, sub-buffers and blocks.

use super::transfers;
use crate::words::flag_names;
use crate::{Case, Violation, broken_if};
use ocl_loader_model::api::*;
use ocl_loader_model::effect::Creation;
use ocl_loader_model::{ProgramMemory, Region};

pub const HOST_ACCESS: u64 = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const STORAGE: u64 = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;
const SVM_ONLY: u64 = CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS;

pub fn broken(case: &Case, creation: Creation) -> Option<Violation> {
    match creation {
        Creation::Buffer { flags, size, host_ptr, .. } => object_flags(flags)
            .or_else(|| host_pointer(case, flags, host_ptr))
            .or_else(|| allocation_size(case, flags, size)),
        Creation::SubBuffer { buffer, flags, origin, size } => object_flags(flags)
            .or_else(|| inherited_flags(case, flags, buffer))
            .or_else(|| sub_buffer(case, buffer, origin, size)),
        Creation::Block { sharing, flags, size, alignment } => {
            broken_if!(
                alignment != 0 && !alignment.is_power_of_two(),
                AllocationAlignment,
                "the alignment is {alignment}, and must be 0 or a power of two"
            );
            let of_flags = if sharing.kind() == Kind::Svm { svm_flags(flags) } else { None };
            of_flags.or_else(|| allocation_size(case, flags, size))
        }
        _ => None,
    }
}

/// Whether an extension has a say in the call, and may lift a rule of the core.
pub fn is_extended(case: &Case, flags: u64) -> bool {
    let has_properties = |index: usize| {
        case.read::<u64>(Pointer(case.call.words[index])).is_some_and(|key| key != 0)
    };
    let mut parameters = case.call.signature().parameters.iter();
    case.call.is_accepted()
        && (flags & !(KERNEL_ACCESS | HOST_ACCESS | STORAGE | SVM_ONLY) != 0
            || parameters.position(|one| one.name == "properties").is_some_and(has_properties))
}

fn allocation_size(case: &Case, flags: u64, size: u64) -> Option<Violation> {
    let limit = case.devices()?.iter().map(|device| device.largest_allocation).max()?;
    if (1..=limit).contains(&size) || is_extended(case, flags) {
        return None;
    }
    broken_if!(size == 0, AllocationSize, "an allocation cannot have 0 bytes");
    broken_if!(
        size > limit,
        AllocationSize,
        "{size} bytes are {} more than the limit of {limit} for one allocation, CL_DEVICE_MAX_MEM_ALLOC_SIZE",
        size - limit
    );
    None
}

fn exclusive_flags(flags: u64) -> Option<Violation> {
    let with_own_storage =
        [CL_MEM_ALLOC_HOST_PTR, CL_MEM_COPY_HOST_PTR].map(|own| own | CL_MEM_USE_HOST_PTR);
    for group in [KERNEL_ACCESS, HOST_ACCESS].into_iter().chain(with_own_storage) {
        let set = flags & group;
        broken_if!(
            set.count_ones() > 1,
            MemoryFlags,
            "{} exclude each other",
            flag_names(MEM_FLAGS, set)
        );
    }
    None
}

/// For buffers and images.
pub fn object_flags(flags: u64) -> Option<Violation> {
    let misplaced = flags & SVM_ONLY;
    broken_if!(
        misplaced != 0,
        MemoryFlags,
        "only clSVMAlloc takes {}",
        flag_names(MEM_FLAGS, misplaced)
    );
    exclusive_flags(flags)
}

fn svm_flags(flags: u64) -> Option<Violation> {
    let misplaced = flags & (HOST_ACCESS | STORAGE);
    broken_if!(
        misplaced != 0,
        MemoryFlags,
        "clSVMAlloc does not take {}",
        flag_names(MEM_FLAGS, misplaced)
    );
    broken_if!(
        flags & SVM_ONLY == CL_MEM_SVM_ATOMICS,
        MemoryFlags,
        "CL_MEM_SVM_ATOMICS needs CL_MEM_SVM_FINE_GRAIN_BUFFER"
    );
    exclusive_flags(flags)
}

pub fn host_pointer(case: &Case, flags: u64, host_ptr: Pointer) -> Option<Violation> {
    let asking = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);
    broken_if!(
        asking != 0 && host_ptr.is_null(),
        HostPointer,
        "the flags have {}, but host_ptr is NULL",
        flag_names(MEM_FLAGS, asking)
    );
    broken_if!(
        asking == 0 && !host_ptr.is_null() && !is_extended(case, flags),
        HostPointer,
        "host_ptr is given without CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR"
    );
    None
}

/// An object that uses the bytes of `whole` has no storage of its own, and allows no more access.
pub fn inherited_flags(case: &Case, flags: u64, whole: cl_mem) -> Option<Violation> {
    broken_if!(
        flags & STORAGE != 0,
        MemoryFlags,
        "an object that uses the bytes of another cannot have {}",
        flag_names(MEM_FLAGS, flags & STORAGE)
    );
    let granted = case.memory(whole)?.flags;
    // `cl_intel_planar_yuv` lets the planes of such an image have any access.
    if granted & CL_MEM_ACCESS_FLAGS_UNRESTRICTED_INTEL != 0 {
        return None;
    }
    for (limit, beyond) in [
        (CL_MEM_READ_ONLY, CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY),
        (CL_MEM_WRITE_ONLY, CL_MEM_READ_WRITE | CL_MEM_READ_ONLY),
        (CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_WRITE_ONLY),
        (CL_MEM_HOST_WRITE_ONLY, CL_MEM_HOST_READ_ONLY),
        (CL_MEM_HOST_NO_ACCESS, CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY),
    ] {
        broken_if!(
            granted & limit != 0 && flags & beyond != 0,
            MemoryFlags,
            "the flags have {}, but `{}` was made with {}",
            flag_names(MEM_FLAGS, flags & beyond),
            case.name_of(whole),
            flag_names(MEM_FLAGS, limit)
        );
    }
    None
}

fn sub_buffer(case: &Case, buffer: cl_mem, origin: u64, size: u64) -> Option<Violation> {
    broken_if!(
        case.memory(buffer)?.owner.is_some(),
        SubBufferParent,
        "`buffer` is a sub-buffer itself, and only a whole buffer can be divided"
    );
    broken_if!(size == 0, AllocationSize, "the region is NULL, or has 0 bytes");
    transfers::outside_buffer(case, buffer, Region::linear(origin, size)).or_else(|| {
        let alignment = case.devices()?.iter().map(|device| device.alignment).min()?;
        broken_if!(
            origin % alignment != 0,
            SubBufferAlignment,
            "the sub-buffer starts at byte {origin}, and must be aligned to a multiple of {alignment}, CL_DEVICE_MEM_BASE_ADDR_ALIGN"
        );
        None
    })
}
