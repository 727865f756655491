//! The arguments of kernels.

use super::State;
use crate::api::*;
use crate::details::{Argument, ArgumentValue, Details, ReplacedArgument};
use crate::effect::ArgumentSource;
use crate::{Caller, List, ObjectId, ProgramMemory};
use zerocopy::FromBytes;

/// No device takes more arguments, or a larger one.
const MOST_ARGUMENTS: u32 = 1 << 16;
const LARGEST_ARGUMENT: u64 = 1 << 20;
const MOST_REPLACED: usize = 64;

impl State {
    #[inline]
    pub(super) fn set_argument(
        &mut self,
        kernel: cl_kernel,
        index: u32,
        source: ArgumentSource,
        memory: &impl ProgramMemory,
        caller: Caller,
    ) {
        if index >= MOST_ARGUMENTS {
            return;
        }
        let Some(id) = self.objects.find(kernel) else { return };
        let mut bytes = std::mem::take(&mut self.spare_bytes);
        bytes.clear();
        let value = match source {
            ArgumentSource::Bytes { size, value } if value.is_null() => {
                ArgumentValue::Null { size }
            }
            ArgumentSource::Bytes { size, value } => {
                bytes.resize(size.min(LARGEST_ARGUMENT) as usize, 0);
                memory.read_bytes(value, &mut bytes);
                let handle = usize::read_from_bytes(&bytes).ok();
                let object = handle.and_then(|handle| self.objects.find_argument(handle as u64));
                let is_usable =
                    |id: &_| self.objects.get(*id).is_some_and(|object| !object.is_gone());
                object.filter(is_usable).map_or(ArgumentValue::Plain, ArgumentValue::Object)
            }
            ArgumentSource::Pointer(Pointer(address)) => {
                // A freed block's address may be the host's by now, where the device can use that.
                let is_meant =
                    |block: &_| self.objects.is_held(*block) || !self.takes_host_pointers(id);
                let block = self.objects.block_at_or_ending(address).filter(is_meant);
                ArgumentValue::Pointer { address, block }
            }
            ArgumentSource::DeviceAddress(address) => {
                ArgumentValue::Pointer { address, block: None }
            }
        };

        let Some(kernel) = self.objects.details_mut(id).and_then(Details::kernel_mut) else {
            return;
        };
        if kernel.arguments.len() <= index as usize {
            kernel.arguments.resize(index as usize + 1, Argument::default());
        }
        let new = Argument { value, bytes, set_by: caller, was_launched: false };
        let old = std::mem::replace(&mut kernel.arguments[index as usize], new);
        kernel.replaced.retain(|lost| (lost.index, lost.set_by.thread) != (index, caller.thread));
        let is_lost = old.set_by.thread != caller.thread
            && !old.was_launched
            && old.value != ArgumentValue::Unset
            && (old.value, &old.bytes) != (value, &kernel.arguments[index as usize].bytes);
        if is_lost && kernel.replaced.len() < MOST_REPLACED {
            kernel.replaced.push(ReplacedArgument {
                index,
                set_by: old.set_by,
                replaced_by: caller,
            });
        }
        self.spare_bytes = old.bytes;
    }

    /// Whether a device of the kernel may take any pointer of the host as an argument.
    fn takes_host_pointers(&self, kernel: ObjectId) -> bool {
        const CL_DEVICE_SVM_FINE_GRAIN_SYSTEM: u64 = 1 << 2;
        self.objects.limits_of(kernel).is_none_or(|context| {
            let mut capabilities = context.devices.iter().map(|device| device.svm_capabilities);
            capabilities.any(|it| it & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM != 0)
        })
    }

    pub(super) fn set_exec_info(
        &mut self,
        kernel: cl_kernel,
        pointers: List,
        memory: &impl ProgramMemory,
    ) {
        let blocks = pointers
            .to_vec(memory)
            .into_iter()
            .filter_map(|address| self.objects.block_at_or_ending(address));
        let blocks = Vec::from_iter(blocks);
        let Some(kernel) = self.details_mut(kernel).and_then(Details::kernel_mut) else { return };
        kernel.reaches_further = true;
        if pointers.count > 0 {
            kernel.listed_blocks = blocks;
        } else {
            kernel.reaches_any_block = true;
        }
    }

    /// Marks the arguments as used. Gives one that this thread has set and another has replaced.
    #[inline]
    pub(super) fn launch_arguments(
        &mut self,
        kernel: cl_kernel,
        thread: u32,
    ) -> Option<ReplacedArgument> {
        let kernel = self.details_mut(kernel)?.kernel_mut()?;
        kernel.arguments.iter_mut().for_each(|argument| argument.was_launched = true);
        let lost = *kernel.replaced.iter().find(|lost| lost.set_by.thread == thread)?;
        kernel.replaced.retain(|lost| lost.set_by.thread != thread);
        Some(lost)
    }
}
