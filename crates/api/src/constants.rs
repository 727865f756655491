//! The queries and flags that the project itself uses.

use crate::*;

pub const CL_PLATFORM_VERSION: cl_uint = 0x0901;
pub const CL_PLATFORM_NAME: cl_uint = 0x0902;
pub const CL_PLATFORM_EXTENSIONS: cl_uint = 0x0904;
pub const CL_PLATFORM_ICD_SUFFIX_KHR: cl_uint = 0x0920;
pub const CL_PLATFORM_UNLOADABLE_KHR: cl_uint = 0x0921;

pub const CL_DEVICE_TYPE: cl_uint = 0x1000;
pub const CL_DEVICE_VENDOR_ID: cl_uint = 0x1001;
pub const CL_DEVICE_GLOBAL_MEM_SIZE: cl_uint = 0x101F;
pub const CL_DEVICE_COMPILER_AVAILABLE: cl_uint = 0x1028;
pub const CL_DEVICE_NAME: cl_uint = 0x102B;
pub const CL_DEVICE_VENDOR: cl_uint = 0x102C;
pub const CL_DEVICE_EXTENSIONS: cl_uint = 0x1030;
pub const CL_DEVICE_PLATFORM: cl_uint = 0x1031;
pub const CL_DEVICE_UUID_KHR: cl_uint = 0x106A;
pub const CL_DEVICE_TOPOLOGY_AMD: cl_uint = 0x4037;
pub const CL_DEVICE_BOARD_NAME_AMD: cl_uint = 0x4038;
pub const CL_DEVICE_PCI_BUS_INFO_KHR: cl_uint = 0x410F;
pub const CL_PROGRAM_BUILD_LOG: cl_uint = 0x1183;

pub const CL_DEVICE_TYPE_DEFAULT: cl_device_type = 1 << 0;
pub const CL_DEVICE_TYPE_CPU: cl_device_type = 1 << 1;
pub const CL_DEVICE_TYPE_GPU: cl_device_type = 1 << 2;
pub const CL_DEVICE_TYPE_ACCELERATOR: cl_device_type = 1 << 3;
pub const CL_DEVICE_TYPE_CUSTOM: cl_device_type = 1 << 4;
pub const CL_DEVICE_TYPE_ALL: cl_device_type = 0xFFFF_FFFF;

pub const CL_DEVICE_TOPOLOGY_TYPE_PCIE_AMD: cl_uint = 1;

pub const CL_CONTEXT_PLATFORM: cl_context_properties = 0x1084;
pub const CL_MEM_READ_WRITE: cl_bitfield = 1 << 0;

pub const CL_LAYER_API_VERSION: cl_uint = 0x4240;
pub const CL_LAYER_NAME: cl_uint = 0x4241;
pub const CL_LAYER_API_VERSION_100: cl_uint = 100;

pub const CL_ICDL_OCL_VERSION: cl_uint = 1;
pub const CL_ICDL_VERSION: cl_uint = 2;
pub const CL_ICDL_NAME: cl_uint = 3;
pub const CL_ICDL_VENDOR: cl_uint = 4;
