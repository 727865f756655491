//! What the model knows of a kernel's arguments, copied so that it can be used outside the lock.

use crate::driver::Unowned;
use ocl_loader_model::api::*;
use ocl_loader_model::details::Kernel;
use ocl_loader_model::limits::KernelParameter;
use ocl_loader_model::program::Build;
use ocl_loader_model::{ObjectId, State};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::sync::Arc;

pub struct Snapshot {
    pub kernel: Kernel,
    pub name: String,
    pub build: Arc<Build>,
    /// `None` if they are not known yet.
    pub parameters: Option<Vec<KernelParameter>>,
    /// The arguments that are objects, and have not been released.
    pub objects: FxHashMap<ObjectId, Object>,
    /// All in the kernel's context, in the order of their addresses.
    pub blocks: Vec<Block>,
}

pub enum Object {
    Sampler(Unowned<cl_sampler>),
    /// The model has no range for a buffer that is shared with a graphics API.
    Memory(Unowned<cl_mem>, Option<Part>),
}

/// The bytes of a memory object, in the object that owns them.
#[derive(Clone)]
pub struct Part {
    pub owner: ObjectId,
    pub range: Range<u64>,
    pub is_read_only: bool,
    /// Counted from the owner's first byte.
    pub unwritten_in_owner: Vec<Range<u64>>,
}

pub struct Block {
    pub id: ObjectId,
    pub kind: Kind,
    pub range: Range<u64>,
    pub is_read_only: bool,
    pub unwritten: Vec<Range<u64>>,
    /// Its index in the launch's memory, once it is there.
    pub memory: Option<usize>,
}

impl Snapshot {
    /// For the kernel of the current call. `None` if its build was not seen.
    pub fn of(id: ObjectId, model: &State) -> Option<Self> {
        let (objects, kernel) = (&model.objects, model.objects.kernel(id)?);
        let object = |id: ObjectId| {
            let handle = objects.get(id).filter(|object| object.is_held())?.handle;
            let part = objects.memory(id).map(|memory| {
                let (owner, range) =
                    (memory.owner.unwrap_or(id), memory.region.start..memory.region.end());
                let is_read_only = memory.flags & CL_MEM_READ_ONLY != 0;
                Part {
                    owner,
                    range,
                    is_read_only,
                    unwritten_in_owner: model.unwritten(owner, 0..u64::MAX),
                }
            });
            // SAFETY: a program keeps the arguments of a launch at least until the call returns.
            let object = unsafe {
                match handle.kind {
                    Kind::Sampler => {
                        Object::Sampler(Unowned::new(cl_sampler::from_address(handle.address)))
                    }
                    Kind::Mem => {
                        Object::Memory(Unowned::new(cl_mem::from_address(handle.address)), part)
                    }
                    _ => return None,
                }
            };
            Some((id, object))
        };
        let context = objects.context_of(id);
        let block = |id| {
            let (object, region) =
                (objects.get(id).filter(|it| it.parent == context)?, objects.memory(id)?.region);
            let (kind, range) = (object.handle.kind, region.start..region.end());
            Some(Block {
                id,
                kind,
                is_read_only: kind == Kind::Svm
                    && objects.memory(id)?.flags & CL_MEM_READ_ONLY != 0,
                unwritten: model.unwritten(id, range.clone()),
                range,
                memory: None,
            })
        };
        Some(Self {
            name: objects.name(kernel.name)?.into(),
            build: objects.build_of(id)?.original().clone(),
            parameters: objects.parameters(objects.get(id)?.parent?, kernel.name).map(Vec::from),
            objects: kernel.arguments.iter().filter_map(|it| object(it.value.object()?)).collect(),
            blocks: objects.held_blocks().filter_map(block).collect(),
            kernel: kernel.clone(),
        })
    }
}
