//! Reads all kinds of memory for a capture, in [pieces](Piece) of a few megabytes: with
//! [commands in a queue](reads), or with [copies in a command buffer](recorder).

mod reads;
mod recorder;

pub use reads::Bounce;
pub use recorder::Recorder;

use super::{Live, Owned};
use ocl_loader_model::api::*;
use std::sync::Arc;

/// So much is read at a time, which a processor's cache still holds when it is written out.
const PIECE_SIZE: u64 = 4 << 20;

/// Some bytes on a device.
#[derive(Clone)]
pub struct Piece {
    origin: Origin,
    size: usize,
    /// Whether its flags forbid the host to read it. A copy may still be read.
    is_hidden: bool,
}

#[derive(Clone)]
enum Origin {
    Buffer {
        object: Arc<Owned<cl_mem>>,
        offset: usize,
    },
    Image {
        object: Arc<Owned<cl_mem>>,
        origin: [usize; 3],
        region: [usize; 3],
    },
    /// With the function that copies unified memory, unless it is SVM.
    Block {
        address: usize,
        copy: Option<FunctionPointer>,
    },
}

/// The start and the size of each piece of a range.
fn split(start: u64, length: u64, step: u64) -> impl Iterator<Item = (usize, usize)> {
    (0..length)
        .step_by(step as usize)
        .map(move |at| ((start + at) as usize, step.min(length - at) as usize))
}

fn is_hidden(object: &Owned<cl_mem>) -> bool {
    object
        .live()
        .flags()
        .is_none_or(|flags| flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY) != 0)
}

impl Piece {
    pub fn size(&self) -> usize {
        self.size
    }

    pub fn of_buffer(object: Arc<Owned<cl_mem>>, offset: u64, length: u64) -> Vec<Self> {
        let is_hidden = is_hidden(&object);
        let piece = |(offset, size)| Self {
            origin: Origin::Buffer { object: object.clone(), offset },
            size,
            is_hidden,
        };
        split(offset, length, PIECE_SIZE).map(piece).collect()
    }

    /// Whole rows, slice by slice.
    pub fn of_image(
        object: Arc<Owned<cl_mem>>,
        [width, height, depth]: [u64; 3],
    ) -> Option<Vec<Self>> {
        let (row, is_hidden) =
            (object.live().pixel_size()?.checked_mul(width)?, is_hidden(&object));
        let rows = PIECE_SIZE.checked_div(row)?.max(1);
        let places = (0..depth as usize)
            .flat_map(|z| split(0, height, rows).map(move |(y, rows)| (z, y, rows)));
        let piece = |(z, y, rows)| Self {
            origin: Origin::Image {
                object: object.clone(),
                origin: [0, y, z],
                region: [width as usize, rows, 1],
            },
            size: rows * row as usize,
            is_hidden,
        };
        Some(places.map(piece).collect())
    }

    /// # Safety
    /// The range is in a block that stays while the pieces are read. `copy` is the driver's
    /// `clEnqueueMemcpyINTEL` if that is unified memory.
    pub unsafe fn of_block(address: u64, length: u64, copy: Option<FunctionPointer>) -> Vec<Self> {
        let piece = |(address, size)| Self {
            origin: Origin::Block { address, copy },
            size,
            is_hidden: false,
        };
        split(address, length, PIECE_SIZE).map(piece).collect()
    }

    fn in_new_buffer(context: Live<cl_context>, size: usize) -> Result<(Self, cl_mem), ErrorCode> {
        let object = context.new_buffer(CL_MEM_READ_WRITE, size, None);
        let object = Arc::new(object.ok_or(ErrorCode(CL_MEM_OBJECT_ALLOCATION_FAILURE))?);
        let handle = object.0;
        Ok((Self { origin: Origin::Buffer { object, offset: 0 }, size, is_hidden: false }, handle))
    }
}
