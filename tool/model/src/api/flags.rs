//! The flags and the small enumerations. A name without a value is defined in
//! the loader's API crate.

use ocl_loader_api::*;

/// Values with their names.
pub type Names = &'static [(u64, &'static str)];

/// The flags that say what kernels may do with a memory object.
pub const KERNEL_ACCESS: u64 = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;

macro_rules! flags {
    ($($set:ident: $($name:ident $(= $value:literal)?)*;)*) => {$(
        $($(pub const $name: cl_bitfield = $value;)?)*
        pub const $set: Names = &[$(($name, stringify!($name))),*];
    )*};
}

flags! {
    DEVICE_TYPES: CL_DEVICE_TYPE_ALL CL_DEVICE_TYPE_DEFAULT CL_DEVICE_TYPE_CPU CL_DEVICE_TYPE_GPU
        CL_DEVICE_TYPE_ACCELERATOR CL_DEVICE_TYPE_CUSTOM;
    QUEUE_FLAGS: CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE=0x1 CL_QUEUE_PROFILING_ENABLE=0x2
        CL_QUEUE_ON_DEVICE=0x4 CL_QUEUE_ON_DEVICE_DEFAULT=0x8;
    MEM_FLAGS: CL_MEM_READ_WRITE CL_MEM_WRITE_ONLY=0x2 CL_MEM_READ_ONLY=0x4 CL_MEM_USE_HOST_PTR=0x8
        CL_MEM_ALLOC_HOST_PTR=0x10 CL_MEM_COPY_HOST_PTR=0x20 CL_MEM_HOST_WRITE_ONLY=0x80
        CL_MEM_HOST_READ_ONLY=0x100 CL_MEM_HOST_NO_ACCESS=0x200 CL_MEM_SVM_FINE_GRAIN_BUFFER=0x400
        CL_MEM_SVM_ATOMICS=0x800 CL_MEM_KERNEL_READ_AND_WRITE=0x1000
        CL_MEM_ACCESS_FLAGS_UNRESTRICTED_INTEL=0x2000000;
    MAP_FLAGS: CL_MAP_READ=0x1 CL_MAP_WRITE=0x2 CL_MAP_WRITE_INVALIDATE_REGION=0x4;
    MIGRATION_FLAGS: CL_MIGRATE_MEM_OBJECT_HOST=0x1 CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED=0x2;
    EXECUTION_STATES: CL_COMPLETE=0 CL_RUNNING=1 CL_SUBMITTED=2 CL_QUEUED=3;
    TRUTHS: CL_FALSE=0 CL_TRUE=1;
}
