//! Released objects in a call.

use super::{ObjectId, Objects};
use crate::api::*;
use crate::effect::ArgumentSource;
use crate::{Call, Effect, ProgramMemory, Site};

/// A released object in a call.
#[derive(Debug, PartialEq, Eq)]
pub struct Misuse {
    pub kind: Kind,
    pub via: Via,
    /// Whether the call would release it again.
    pub is_release: bool,
    pub created: Site,
    pub released: Site,
}

/// How a call comes to an object.
#[derive(Debug, PartialEq, Eq)]
pub enum Via {
    /// The function's parameter with this index.
    Parameter(usize),
    /// The kernel's argument with this index.
    Argument(u32),
}

impl Objects {
    fn misuse(&self, id: ObjectId, kind: Kind, via: Via, is_release: bool) -> Misuse {
        let object = self.get(id);
        let (created, released) = object.map(|one| (one.created, one.released)).unwrap_or_default();
        Misuse {
            kind: object.map_or(kind, |one| one.handle.kind),
            via,
            is_release,
            created,
            released,
        }
    }

    /// The memory object or sampler whose handle equals the value for `clSetKernelArg`.
    #[inline]
    pub fn find_argument(&self, value: u64) -> Option<ObjectId> {
        let found =
            [Kind::Mem, Kind::Sampler].map(|kind| self.find(AnyHandle { kind, address: value }));
        found.into_iter().flatten().min_by_key(|id| self.all[*id].is_gone())
    }

    /// Finds the released objects in a call that is about to be made. One in a kernel's argument
    /// may yet be a number that only looks like a handle.
    #[inline]
    pub fn misuses(
        &self,
        call: &Call,
        effect: &Effect,
        memory: &impl ProgramMemory,
    ) -> Vec<Misuse> {
        let mut found = Vec::new();
        call.each_input(memory, |index, handle| {
            let Some(id) = self.find(handle) else { return };
            let is_release = match effect {
                Effect::Release(released) | Effect::BlockingFree(released) => *released == handle,
                // A block is a handle only to the functions that free it.
                _ => handle.kind.is_block(),
            };
            let object = &self.all[id];
            if object.is_gone() || (is_release && object.references == 0 && !object.is_adopted) {
                found.push(self.misuse(id, handle.kind, Via::Parameter(index), is_release));
            }
        });
        let mut check_argument = |index, id| {
            if self.get(id).is_none_or(|object| object.is_gone()) {
                found.push(self.misuse(id, Kind::Mem, Via::Argument(index), false));
            }
        };
        match (effect, effect.launch()) {
            (
                &Effect::SetArgument {
                    index, value: ArgumentSource::Bytes { size, value }, ..
                },
                _,
            ) => {
                let handle =
                    if size == POINTER_SIZE as u64 { memory.read_word(value) } else { None };
                if let Some(id) = handle.and_then(|handle| self.find_argument(handle)) {
                    check_argument(index, id);
                }
            }
            // A function that we do not see may have set other arguments since.
            (_, Some(launch)) if !self.has_unseen_functions => {
                let kernel = self.find(launch.kernel).and_then(|id| self.kernel(id));
                for (argument, index) in kernel.iter().flat_map(|it| &it.arguments).zip(0..) {
                    if let Some(id) = argument.value.object() {
                        check_argument(index, id);
                    }
                }
            }
            _ => {}
        }
        found
    }
}
