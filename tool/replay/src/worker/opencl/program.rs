//! Programs, their builds, and the arguments of their kernels.

use super::{Block, Context, Kernel, Owned, check};
use anyhow::{Result, bail, ensure};
use ocl_loader_capture::encode::Code;
use ocl_loader_capture::format::Language;
use ocl_loader_discovery::{query_text, query_value};
use ocl_loader_model::api::*;
use ocl_loader_probe::OpenLoader;
use std::ffi::CString;
use std::ptr::{null, null_mut};

impl Context {
    pub fn load(&self, code: &Code) -> Result<Program> {
        let (cl, context, device) = (self.cl, self.context.handle, self.device);
        // Some drivers look for a NUL whatever the length is.
        let (content, size) = ([&code.content[..], &[0]].concat(), code.content.len());
        let start = content.as_ptr();
        // SAFETY: our own objects, and bytes with their sizes.
        unsafe {
            let program = match code.language {
                Language::Source => create!(
                    cl,
                    clCreateProgramWithSource(context, 1, &mut start.cast(), &size),
                    clReleaseProgram
                ),
                Language::Binary => create!(
                    cl,
                    clCreateProgramWithBinary(
                        context,
                        1,
                        &device,
                        &size,
                        &mut start.cast(),
                        null_mut()
                    ),
                    clReleaseProgram
                ),
                Language::Il => {
                    let languages = query_text(&|room, value, size| {
                        cl.clGetDeviceInfo(device, CL_DEVICE_IL_VERSION, room, value, size)
                    });
                    ensure!(
                        languages.is_ok_and(|list| !list.is_empty()),
                        "the program is SPIR-V, which the device does not take"
                    );
                    create!(
                        cl,
                        clCreateProgramWithIL(context, start.cast(), size),
                        clReleaseProgram
                    )
                }
            }?;
            for constant in &code.constants {
                let (size, value) = (constant.bytes.len(), constant.bytes.as_ptr().cast());
                call!(
                    cl,
                    clSetProgramSpecializationConstant(program.handle, constant.id, size, value)
                )?;
            }
            Ok(Program { program, device })
        }
    }

    pub fn link(&self, inputs: &[Program], options: &str) -> Result<Program> {
        let (cl, device, options) = (self.cl, self.device, CString::new(options)?);
        let (inputs, mut status) =
            (Vec::from_iter(inputs.iter().map(|input| input.program.handle)), CL_SUCCESS);
        let (context, count) = (self.context.handle, inputs.len() as cl_uint);
        // SAFETY: our own objects, a C string, and a list with its length.
        let handle = unsafe {
            cl.clLinkProgram(
                context,
                1,
                &device,
                options.as_ptr(),
                count,
                inputs.as_ptr(),
                None,
                null_mut(),
                &mut status,
            )
        };
        // Without a program there is no log.
        if handle == cl_program::NULL {
            check("clLinkProgram", status)?;
            bail!("clLinkProgram gave no program");
        }
        let program = Program {
            program: Owned { cl, handle, release: OpenLoader::clReleaseProgram },
            device,
        };
        program.check_build(status).map(|()| program)
    }
}

#[derive(Debug)]
pub struct BuildFailure {
    cause: String,
    pub log: String,
}

impl std::fmt::Display for BuildFailure {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.cause)
    }
}

impl std::error::Error for BuildFailure {}

pub struct Program {
    program: Owned<cl_program>,
    device: cl_device_id,
}

impl Program {
    fn check_build(&self, status: cl_int) -> Result<()> {
        let Err(error) = check("the build", status) else { return Ok(()) };
        let Owned { cl, handle, .. } = self.program;
        // SAFETY: our own program, and the query module gives the buffers.
        let log = query_text(&|room, value, size| unsafe {
            cl.clGetProgramBuildInfo(handle, self.device, CL_PROGRAM_BUILD_LOG, room, value, size)
        });
        bail!(BuildFailure { cause: error.to_string(), log: log.unwrap_or_default() })
    }

    pub fn build(&self, options: &str) -> Result<()> {
        let (&Owned { cl, handle, .. }, options) = (&self.program, CString::new(options)?);
        // SAFETY: our own program, its device and a C string.
        self.check_build(unsafe {
            cl.clBuildProgram(handle, 1, &self.device, options.as_ptr(), None, null_mut())
        })
    }

    pub fn compile(&self, options: &str) -> Result<()> {
        let (&Owned { cl, handle, .. }, options) = (&self.program, CString::new(options)?);
        // SAFETY: as above.
        self.check_build(unsafe {
            cl.clCompileProgram(
                handle,
                1,
                &self.device,
                options.as_ptr(),
                0,
                null(),
                null_mut(),
                None,
                null_mut(),
            )
        })
    }

    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let (&Owned { cl, handle, .. }, name) = (&self.program, CString::new(name)?);
        // SAFETY: our own program, and a C string.
        unsafe { create!(cl, clCreateKernel(handle, name.as_ptr()), clReleaseKernel) }
    }
}

impl Kernel {
    pub fn parameter_count(&self) -> Option<usize> {
        // SAFETY: our own kernel, and the query module gives the buffer.
        let count = query_value(&|room, value, size| unsafe {
            self.cl.clGetKernelInfo(self.handle, CL_KERNEL_NUM_ARGS, room, value, size)
        });
        Some(u32::from_ne_bytes(count.ok()?) as usize)
    }

    /// In bytes, with the arguments that are set. Some drivers tell too little.
    pub fn local_memory_size(&self, context: &Context) -> u64 {
        let (cl, device) = (self.cl, context.device);
        // SAFETY: our own kernel, its device, and the query module gives the buffer.
        let size = query_value(&|room, value, size| unsafe {
            cl.clGetKernelWorkGroupInfo(
                self.handle,
                device,
                CL_KERNEL_LOCAL_MEM_SIZE,
                room,
                value,
                size,
            )
        });
        size.map_or(0, u64::from_ne_bytes)
    }

    pub fn set_bytes(&self, index: u32, bytes: &[u8]) -> Result<()> {
        // SAFETY: our own kernel, and bytes with their size.
        unsafe {
            call!(self.cl, clSetKernelArg(self.handle, index, bytes.len(), bytes.as_ptr().cast()))
        }
    }

    pub fn set_null(&self, index: u32, size: usize) -> Result<()> {
        // SAFETY: our own kernel.
        unsafe { call!(self.cl, clSetKernelArg(self.handle, index, size, null())) }
    }

    pub fn set_object<H: TypedHandle>(&self, index: u32, object: &Owned<H>) -> Result<()> {
        self.set_bytes(index, &(object.handle.address() as usize).to_ne_bytes())
    }

    pub fn set_pointer(&self, index: u32, block: &Block, offset: usize) -> Result<()> {
        // SAFETY: our own kernel, and a pointer into our own block.
        unsafe {
            call!(self.cl, clSetKernelArgSVMPointer(self.handle, index, block.part(offset, 0)?))
        }
    }

    /// Lets it use these blocks also through pointers that are no arguments.
    pub fn let_reach<'a>(&self, blocks: impl Iterator<Item = &'a Block>) -> Result<()> {
        let starts = Vec::from_iter(blocks.map(|block| block.start));
        if starts.is_empty() {
            return Ok(());
        }
        let (size, list) = (size_of_val(&*starts), starts.as_ptr().cast());
        // SAFETY: our own kernel, and a list with its size.
        unsafe {
            call!(
                self.cl,
                clSetKernelExecInfo(self.handle, CL_KERNEL_EXEC_INFO_SVM_PTRS, size, list)
            )
        }
    }
}
