//! Copies of pieces, as commands of the program's command buffer.

use super::{Origin, Piece};
use crate::call::invoke;
use crate::driver::Live;
use crate::memory::pointer_to;
use ocl_loader_model::api::*;

/// Adds copies to a command buffer that is being recorded, each after the one before.
pub struct Recorder<'a> {
    command_buffer: cl_command_buffer_khr,
    /// As the program passes it, which may be NULL.
    queue: cl_command_queue,
    context: Live<'a, cl_context>,
    platform: Live<'a, cl_platform_id>,
    /// The sync points that the next command must wait for.
    pub waits: Vec<u32>,
}

impl<'a> Recorder<'a> {
    /// # Safety
    /// The program is passing the command buffer and `queue` to a function that records a command.
    pub unsafe fn new(
        command_buffer: cl_command_buffer_khr,
        queue: cl_command_queue,
        runs_on: Live<'a, cl_command_queue>,
        waits: Vec<u32>,
    ) -> Option<Self> {
        Some(Self {
            command_buffer,
            queue,
            context: runs_on.context()?,
            platform: runs_on.device()?.platform()?,
            waits,
        })
    }

    /// Gives the copy, which must be kept for as long as the command buffer is.
    pub fn copy(&mut self, piece: &Piece) -> Result<Piece, ErrorCode> {
        let (mut done, size) = (0_u32, piece.size as u64);
        let sync_points =
            if self.waits.is_empty() { Pointer::NULL } else { pointer_to(self.waits.as_mut_ptr()) };
        /// Adds the arguments that all these functions have.
        macro_rules! command {
            ($function:ident { $($own:tt)* }) => {
                Args::$function {
                    command_buffer: self.command_buffer,
                    queue: self.queue,
                    properties: Pointer::NULL,
                    num_sync_points: self.waits.len() as u32,
                    sync_points,
                    sync_point: pointer_to(&raw mut done),
                    mutable_handle: Pointer::NULL,
                    $($own)*
                }
            };
        }
        let (copy, arguments) = match piece.origin {
            Origin::Buffer { ref object, offset } => {
                let (copy, dst_buffer) = Piece::in_new_buffer(self.context, piece.size)?;
                let (src_buffer, src_offset, dst_offset) = (object.0, offset as u64, 0);
                (
                    copy,
                    command!(clCommandCopyBufferKHR {
                        src_buffer,
                        dst_buffer,
                        src_offset,
                        dst_offset,
                        size
                    }),
                )
            }
            Origin::Image { ref object, ref origin, ref region } => {
                let (copy, dst_buffer) = Piece::in_new_buffer(self.context, piece.size)?;
                let (src_image, dst_offset) = (object.0, 0);
                let [src_origin, region] =
                    [origin, region].map(|sides| pointer_to(sides.as_ptr().cast_mut()));
                (
                    copy,
                    command!(clCommandCopyImageToBufferKHR {
                        src_image,
                        dst_buffer,
                        src_origin,
                        region,
                        dst_offset
                    }),
                )
            }
            Origin::Block { address, .. } => {
                // Never freed, since a command buffer may still run after its release.
                let dst_ptr = pointer_to(vec![0_u8; piece.size].leak().as_mut_ptr());
                let src_ptr = Pointer(address as u64);
                let origin = Origin::Block { address: dst_ptr.0 as usize, copy: None };
                (
                    Piece { origin, ..*piece },
                    command!(clCommandSVMMemcpyKHR { dst_ptr, src_ptr, size }),
                )
            }
        };
        let call = arguments.to_call();
        let target =
            self.platform.function(call.function).ok_or(ErrorCode(CL_INVALID_OPERATION))?;
        // SAFETY: the program's calls are seen only in a version of the extension that has these
        // signatures. The objects are live, and each pointer is to a variable of ours or to a piece.
        ErrorCode::check(unsafe { invoke(call.function, target, &call.words) } as cl_int)?;
        self.waits = vec![done];
        Ok(copy)
    }
}
