//! The rules against made-up programs. They need no driver.

mod calls;
mod memory;
#[path = "../../../model/tests/model/program.rs"]
#[allow(dead_code)]
mod program;
mod refusals;

use ocl_loader_model::ProgramMemory;
use ocl_loader_model::api::*;
use ocl_loader_model::limits::*;
use ocl_loader_model::objects::Fact;
use ocl_loader_model::state::Intent;
use ocl_loader_rules::Case;
use program::*;

const DEVICE: u64 = 1;

/// A small device with OpenCL 1.2.
fn device() -> DeviceLimits {
    DeviceLimits {
        handle: DEVICE,
        version: (1, 2),
        language_versions: vec![(1, 1), (1, 2)],
        address_bits: 64,
        largest_allocation: 1 << 20,
        largest_constant_buffer: 1 << 16,
        alignment: 128,
        max_work_group_size: 1024,
        max_work_item_sizes: vec![1024; 3],
        local_memory: 1 << 15,
        ..DeviceLimits::default()
    }
}

fn program_on(device: DeviceLimits) -> Program {
    Program::with_limits(ContextLimits { platform_version: Some((1, 2)), devices: vec![device] })
}

fn pointer(name: &str, is_const: bool) -> KernelParameter {
    KernelParameter {
        name: name.into(),
        type_name: "float*".into(),
        element_size: Some(4),
        address_space: CL_KERNEL_ARG_ADDRESS_GLOBAL,
        access: CL_KERNEL_ARG_ACCESS_NONE,
        is_read_only: is_const,
    }
}

impl Program {
    /// A kernel of a new program, whose work-groups may have 256 items.
    fn kernel(&mut self, name: &str, parameters: Vec<KernelParameter>) -> u64 {
        let text = self.text("kernel void k() {}");
        let strings = self.store(&[text]);
        let program = self.create(clCreateProgramWithSource, &[self.context, 1, strings]);
        self.call(clBuildProgram, &[program]);
        let limits = KernelLimits {
            argument_count: parameters.len() as u32,
            parameters: Some(parameters),
            devices: vec![KernelOnDevice {
                device: DEVICE,
                max_work_group_size: 256,
                ..<_>::default()
            }],
        };
        let handle = cl_kernel::from_address(self.last_handle + (1 << 12));
        self.facts = vec![Fact::Kernel { handle, name: name.into(), limits: Some(limits.into()) }];
        self.create(clCreateKernel, &[program])
    }

    fn set_buffer(&mut self, kernel: u64, index: u64, buffer: u64) -> Intent {
        let value = self.store(&[buffer]);
        self.call(clSetKernelArg, &[kernel, index, POINTER_SIZE as u64, value])
    }

    /// Applies a rule to the last call.
    fn judge<T>(&self, intent: &Intent, rule: impl FnOnce(&Case) -> T) -> T {
        let (call, read) =
            (&self.last_call.unwrap(), &|from, into: &mut [u8]| self.heap.read_bytes(from, into));
        rule(&Case {
            call,
            effect: &call.effect(&self.heap),
            state: &self.state,
            intent,
            facts: &[],
            read,
        })
    }
}
