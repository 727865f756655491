//! Builds of our own, which the program never sees.
//!
//! Most drivers keep the names and types of a kernel's parameters only if the build was told to, and
//! we do not change the program's builds. So where those are needed, we build a copy of the source.

use super::{Live, Owned, next, quirks};
use crate::exit;
use crate::thread::THREAD;
use ocl_loader_capture::element::Element;
use ocl_loader_model::api::*;
use ocl_loader_model::limits::KernelParameter;
use ocl_loader_model::program::{Build, Content};
use std::ffi::CString;
use std::ptr::{null, null_mut};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Duration;

static BUILDS_UNDER_WAY: AtomicUsize = AtomicUsize::new(0);
static HAS_EXIT_BEGUN: AtomicBool = AtomicBool::new(false);

/// To be called after each build of the program's. At exit, the compiler's static objects go before
/// the program's own, whose destructors may still make calls. So private builds have to end first.
pub fn end_private_builds_at_exit() {
    extern "C" fn end_builds() {
        HAS_EXIT_BEGUN.store(true, SeqCst);
        while BUILDS_UNDER_WAY.load(SeqCst) > 0 && exit::can_call_driver() {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
    exit::register(end_builds);
}

/// For a forked child, which has none of the threads that were building.
pub fn forget_private_builds() {
    BUILDS_UNDER_WAY.store(0, SeqCst);
}

/// Whether the compiler can run on this thread, which the program may never have meant to build on.
fn can_build_here() -> bool {
    const STACK_FOR_COMPILER: usize = 256 << 10;
    THREAD.with(|thread| {
        // The specification forbids a build that blocks in a callback.
        !thread.is_in_callback() && thread.stack_left() >= Some(STACK_FOR_COMPILER)
    })
}

impl<'a> Live<'a, cl_context> {
    /// Builds a source or an IL for these devices.
    pub fn build(
        self,
        content: &Content,
        constants: &[(u32, Vec<u8>)],
        options: &[u8],
        devices: &[Live<cl_device_id>],
    ) -> Option<Owned<'a, cl_program>> {
        let options = CString::new(options).ok()?;
        let devices = Vec::from_iter(devices.iter().map(|device| device.0));
        // SAFETY: live objects, and as many bytes and items as are stated. The new reference is ours.
        unsafe {
            let program = Owned::new(match content {
                Content::Source(source) if !source.is_empty() => {
                    let mut text = source.as_ptr().cast();
                    next().clCreateProgramWithSource(
                        self.0,
                        1,
                        &mut text,
                        &source.len(),
                        null_mut(),
                    )
                }
                Content::Il(il) => {
                    next().clCreateProgramWithIL(self.0, il.as_ptr().cast(), il.len(), null_mut())
                }
                _ => return None,
            })?;
            for (id, value) in constants {
                next().clSetProgramSpecializationConstant(
                    program.0,
                    *id,
                    value.len(),
                    value.as_ptr().cast(),
                );
            }
            let (count, options) = (devices.len() as cl_uint, options.as_ptr());
            let status = next().clBuildProgram(
                program.0,
                count,
                devices.as_ptr(),
                options,
                None,
                null_mut(),
            );
            if status == CL_SUCCESS { Some(program) } else { None }
        }
    }

    /// Fills in [`Build::parameters`], if that can be done now. It takes as long as a build.
    pub fn learn_parameters(self, build: &Build) {
        if build.parameters.get().is_some() || build.content.source().is_none() || !can_build_here()
        {
            return;
        }
        BUILDS_UNDER_WAY.fetch_add(1, SeqCst);
        if !HAS_EXIT_BEGUN.load(SeqCst) {
            // The program has seen the warnings already.
            let options = [&build.options[..], b" -w -cl-kernel-arg-info"].concat();
            let devices = Vec::from_iter(self.devices().into_iter().take(1));
            let copy = self.build(&build.content, &[], &options, &devices);
            let names =
                copy.as_ref().and_then(|copy| copy.live().kernel_names()).unwrap_or_default();
            let describe = |name: &str| {
                let kernel = copy.as_ref()?.live().new_kernel(name)?;
                Some((name.into(), kernel.live().parameters()?))
            };
            _ = build.parameters.set(names.split(';').filter_map(describe).collect());
        }
        BUILDS_UNDER_WAY.fetch_sub(1, SeqCst);
    }
}

impl<'a> Live<'a, cl_program> {
    /// A kernel object that the program does not know of.
    fn new_kernel(self, name: &str) -> Option<Owned<'a, cl_kernel>> {
        let name = CString::new(name).ok()?;
        // SAFETY: a live program and a C string. The new reference is ours.
        unsafe { Owned::new(next().clCreateKernel(self.0, name.as_ptr(), null_mut())) }
    }

    /// One for each of its devices. That of a device which it is not built for is empty.
    pub fn binaries(self) -> Option<Vec<Vec<u8>>> {
        let mut binaries =
            Vec::from_iter(self.binary_sizes().iter().map(|size| vec![0; *size as usize]));
        let mut starts = Vec::from_iter(binaries.iter_mut().map(|binary| binary.as_mut_ptr()));
        let (room, list) = (size_of_val(&starts[..]), starts.as_mut_ptr().cast());
        // SAFETY: a live program, and as much room for each binary as the driver has asked for.
        let status =
            unsafe { next().clGetProgramInfo(self.0, CL_PROGRAM_BINARIES, room, list, null_mut()) };
        if status == CL_SUCCESS { Some(binaries) } else { None }
    }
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
                || self.type_qualifiers(index).unwrap_or(0) & CL_KERNEL_ARG_TYPE_CONST != 0;
            let name = quirks::parameter_name(&self.argument_name(index)?).into();
            let type_name = self.argument_type(index)?;
            let element_size = Element::named(&type_name).map(Element::size);
            Some(KernelParameter {
                name,
                type_name,
                element_size,
                address_space,
                access,
                is_read_only,
            })
        };
        (0..self.argument_count()?).map(describe).collect()
    }

    /// Whether an argument is a buffer, for a kernel whose parameters are not known. The specification
    /// lets only a buffer be set to NULL, so we try that on a second kernel object.
    pub fn takes_buffer(self, index: u32) -> bool {
        let twin = self.program().zip(self.name()).and_then(|(it, name)| it.new_kernel(&name));
        // SAFETY: a kernel that nobody else has, and a value that the driver must check for.
        twin.is_some_and(|twin| unsafe {
            next().clSetKernelArg(twin.0, index, POINTER_SIZE, null()) == CL_SUCCESS
        })
    }
}
