//! What a kernel's parameters are. Most drivers keep that only if the build was told to, and we do not
//! change the program's builds. So where it is needed, we build a copy of our own.

use super::{Live, Owned};
use crate::call::next;
use crate::thread::{THREAD, Thread};
use ocl_loader_model::api::*;
use std::ffi::CString;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ptr::{null, null_mut};

#[derive(Clone)]
pub struct KernelParameter {
    pub name: String,
    pub type_name: String,
    pub address_space: cl_uint,
    /// The qualifier of an image.
    pub access: cl_uint,
    /// Whether the kernel promises to write nothing through it.
    pub is_read_only: bool,
}

impl Live<'_, cl_kernel> {
    /// `None` if the driver has not kept them.
    pub fn parameters(self) -> Option<Vec<KernelParameter>> {
        const CL_KERNEL_ARG_TYPE_CONST: u64 = 1;
        let describe = |index| {
            let address_space = self.address_space(index)?;
            let access = self.image_access(index).unwrap_or(CL_KERNEL_ARG_ACCESS_NONE);
            let is_read_only = address_space == CL_KERNEL_ARG_ADDRESS_CONSTANT
                || access == CL_KERNEL_ARG_ACCESS_READ_ONLY
                || self
                    .type_qualifiers(index)
                    .is_some_and(|qualifiers| qualifiers & CL_KERNEL_ARG_TYPE_CONST != 0);
            let (name, type_name) = (self.argument_name(index)?, self.argument_type(index)?);
            Some(KernelParameter { name, type_name, address_space, access, is_read_only })
        };
        (0..self.argument_count()?).map(describe).collect()
    }
}

impl Owned<cl_kernel> {
    /// Whether an argument is a buffer, as the specification lets only a buffer be set to NULL.
    pub fn takes_buffer(self, index: u32) -> bool {
        // SAFETY: a kernel that nobody else has, and a value that the driver must check for.
        unsafe { next().clSetKernelArg(self.0, index, POINTER_SIZE, null()) == CL_SUCCESS }
    }
}

impl Live<'_, cl_program> {
    /// A kernel object that the program does not know of.
    pub fn new_kernel(self, name: &str) -> Option<Owned<cl_kernel>> {
        let name = CString::new(name).ok()?;
        // SAFETY: a live program and a C string. The new reference is ours.
        unsafe { Owned::new(next().clCreateKernel(self.0, name.as_ptr(), null_mut())) }
    }

    /// The same source, built so that the driver keeps what its kernels' parameters are.
    pub fn copy_with_parameters(self) -> Option<Owned<cl_program>> {
        // The compiler runs on this thread, which the program may never have meant to build on.
        const STACK_FOR_COMPILER: usize = 256 << 10;
        THREAD.with(Thread::stack_left).filter(|left| *left >= STACK_FOR_COMPILER)?;
        let (context, device) = (self.context()?, *self.devices().first()?);
        // The program has seen the warnings already.
        let options = CString::new(self.build_options(device)? + " -w -cl-kernel-arg-info").ok()?;
        let source =
            CString::from_vec_with_nul(self.source()).ok().filter(|source| !source.is_empty())?;
        // SAFETY: live objects, lists of one item, and C strings. The new reference is ours.
        unsafe {
            let copy = next().clCreateProgramWithSource(
                context.0,
                1,
                &mut source.as_ptr(),
                null(),
                null_mut(),
            );
            let copy = Owned::new(copy)?;
            (next().clBuildProgram(copy.0, 1, &device.0, options.as_ptr(), None, null_mut())
                == CL_SUCCESS)
                .then_some(copy)
        }
    }
}

/// The same for programs that are built from the same text in the same way, in any process.
pub fn digest(program: Live<cl_program>) -> u64 {
    let builds =
        program.devices().into_iter().map(|device| (device.name(), program.build_options(device)));
    let source = Some(program.source()).filter(|source| source.len() > 1);
    let binaries = source.is_none().then(|| program.binary_sizes());
    let content = (source, binaries, program.kernel_names(), Vec::from_iter(builds));
    BuildHasherDefault::<DefaultHasher>::new().hash_one(content)
}
