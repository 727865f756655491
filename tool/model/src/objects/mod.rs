//! Which objects the program holds, and which it has given up.

use crate::Site;
use crate::api::{AnyHandle, Kind};
use crate::details::{Details, Kernel, Memory, NameId};
use crate::limits::ContextLimits;
use crate::program::Build;
use rustc_hash::FxHashMap;
use slotmap::SlotMap;
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

mod calls;
mod creation;
mod misuse;
mod programs;

pub use calls::Provisional;
pub use creation::Fact;
pub use misuse::{Misuse, Via};

/// So many released objects of each kind are remembered. Programs are fewer, since they keep their
/// source.
const REMEMBERED: usize = 1 << 15;
const REMEMBERED_PROGRAMS: usize = 1 << 9;

slotmap::new_key_type! {
    /// One object. Unlike its handle, this is never given to another.
    pub struct ObjectId;
}

pub struct Tracked {
    pub handle: AnyHandle,
    /// Counts the objects of its kind in this process, from 1.
    pub number: u64,
    pub created: Site,
    /// The last release.
    pub released: Site,
    /// The size of its own memory. 0 for a sub-buffer, and for an image of another object.
    pub bytes: u64,
    /// The object that it keeps alive, such as a kernel's program.
    pub parent: Option<ObjectId>,
    pub details: Details,
    /// How many references the program itself has.
    references: u32,
    /// The children, mappings and callbacks for which the driver keeps it.
    holds: u32,
    /// The driver may have handed it to the program with no reference, as in an answer.
    is_lent: bool,
    /// We have not seen it made, so we cannot count its references.
    is_adopted: bool,
}

impl Tracked {
    /// Whether it certainly exists.
    #[inline]
    pub fn is_held(&self) -> bool {
        self.references > 0 || self.holds > 0
    }

    /// Whether the program itself has a reference to it.
    #[inline]
    pub fn is_referenced(&self) -> bool {
        self.references > 0
    }

    /// Whether the program certainly must not use it.
    #[inline]
    pub fn is_gone(&self) -> bool {
        !self.is_held() && !self.is_lent
    }
}

/// What the users of [`Objects`] must act on.
#[derive(Debug, PartialEq, Eq)]
pub enum Change {
    /// The program has got its first reference to an object, or has given up its last.
    Referenced { kind: Kind, site: Site, bytes: u64, is_referenced: bool },
    /// An object with memory of its own is new, or else nothing holds it any more.
    Allocated { id: ObjectId, kind: Kind, site: Site, bytes: u64, is_allocated: bool },
    /// The name with the next [`NameId`].
    KernelName(String),
}

#[derive(Default)]
pub struct Objects {
    all: SlotMap<ObjectId, Tracked>,
    /// The latest object at each address.
    by_handle: FxHashMap<AnyHandle, ObjectId>,
    /// By their first address. A freed one stays until another takes its place.
    blocks: BTreeMap<u64, ObjectId>,
    /// By kind, the oldest first.
    released: [VecDeque<ObjectId>; Kind::COUNT],
    counts: [u64; Kind::COUNT],
    /// The builds whose binaries the program has asked for, by the hashes of those.
    exported: FxHashMap<u64, Arc<Build>>,
    names: Vec<String>,
    name_ids: FxHashMap<String, NameId>,
    /// The layer drains these after each change of the model.
    pub changes: Vec<Change>,
    /// Set once the program has a function that we do not see. That may make an object at a
    /// released one's address, or set an argument.
    pub has_unseen_functions: bool,
}

impl Objects {
    #[inline]
    pub fn get(&self, id: ObjectId) -> Option<&Tracked> {
        self.all.get(id)
    }

    #[inline]
    pub fn details_mut(&mut self, id: ObjectId) -> Option<&mut Details> {
        Some(&mut self.all.get_mut(id)?.details)
    }

    /// The object with this handle, which may have been released.
    #[inline]
    pub fn find(&self, handle: impl Into<AnyHandle>) -> Option<ObjectId> {
        let id = *self.by_handle.get(&handle.into())?;
        if self.has_unseen_functions && !self.all[id].is_held() { None } else { Some(id) }
    }

    #[inline]
    pub fn is_held(&self, id: ObjectId) -> bool {
        self.get(id).is_some_and(Tracked::is_held)
    }

    /// How many objects of this kind the process has had.
    #[inline]
    pub fn count(&self, kind: Kind) -> u64 {
        self.counts[kind as usize]
    }

    #[inline]
    pub fn find_held(&self, handle: impl Into<AnyHandle>) -> Option<ObjectId> {
        self.find(handle).filter(|id| self.all[*id].is_held())
    }

    /// Like [`Self::find`], but an unknown handle is added, so that a trace can name it. Platforms
    /// and root devices come in this way, since no call creates them.
    #[inline]
    pub fn find_or_adopt(&mut self, handle: AnyHandle) -> ObjectId {
        self.by_handle.get(&handle).copied().unwrap_or_else(|| {
            let id = self.insert(handle, Site::default(), 0, None, Details::None);
            (self.all[id].is_lent, self.all[id].is_adopted) = (true, true);
            self.remember_as_released(id);
            id
        })
    }

    /// The block of SVM or unified memory around this address. It may have been freed.
    #[inline]
    pub fn block_at(&self, address: u64) -> Option<ObjectId> {
        let (_, id) = self.blocks.range(..=address).next_back()?;
        if address < self.memory(*id)?.region.end() { Some(*id) } else { None }
    }

    /// The same for a kernel's argument, which may also point just past a block.
    #[inline]
    pub fn block_at_or_ending(&self, address: u64) -> Option<ObjectId> {
        let candidates = [self.block_at(address), self.block_at(address.wrapping_sub(1))];
        let held = candidates.into_iter().flatten().find(|id| self.is_held(*id));
        held.or(candidates[0])
    }

    /// The blocks that have not been freed, in the order of their addresses.
    pub fn held_blocks(&self) -> impl Iterator<Item = ObjectId> {
        self.blocks.values().copied().filter(|id| self.is_held(*id))
    }

    #[inline]
    pub fn memory(&self, id: ObjectId) -> Option<&Memory> {
        self.get(id)?.details.memory()
    }

    #[inline]
    pub fn kernel(&self, id: ObjectId) -> Option<&Kernel> {
        self.get(id)?.details.kernel()
    }

    /// The nearest of an object and its parents that has this kind.
    pub fn ancestor(&self, id: ObjectId, kind: Kind) -> Option<ObjectId> {
        std::iter::successors(Some(id), |id| self.get(*id)?.parent)
            .find(|id| self.get(*id).is_some_and(|object| object.handle.kind == kind))
    }

    /// The context that an object belongs to.
    pub fn context_of(&self, id: ObjectId) -> Option<ObjectId> {
        let queue = self.get(id)?.details.event().and_then(|event| event.queue);
        self.ancestor(queue.unwrap_or(id), Kind::Context)
    }

    /// The limits of the devices in an object's context.
    pub fn limits_of(&self, id: ObjectId) -> Option<&Arc<ContextLimits>> {
        match &self.get(self.context_of(id)?)?.details {
            Details::Context(limits) => Some(limits),
            _ => None,
        }
    }

    pub fn name(&self, id: NameId) -> Option<&str> {
        self.names.get((id.0 as usize).checked_sub(1)?).map(String::as_str)
    }

    pub fn name_id(&mut self, name: &str) -> NameId {
        self.name_ids.get(name).copied().unwrap_or_else(|| {
            self.names.push(name.into());
            self.changes.push(Change::KernelName(name.into()));
            *self.name_ids.entry(name.into()).or_insert(NameId(self.names.len() as u32))
        })
    }

    /// Counts a reason for which the driver keeps the object, or takes one away.
    pub fn count_hold(&mut self, id: ObjectId, change: i32) {
        self.change(id, |object| object.holds = object.holds.saturating_add_signed(change));
    }

    fn count_reference(&mut self, id: ObjectId, change: i32) {
        let Some(object) = self.all.get(id).filter(|object| !object.is_adopted) else { return };
        let references = object.references.saturating_add_signed(change);
        if (references > 0) != (object.references > 0) {
            let (kind, site, bytes) = (object.handle.kind, object.created, object.bytes);
            self.changes.push(Change::Referenced {
                kind,
                site,
                bytes,
                is_referenced: references > 0,
            });
        }
        self.change(id, |object| object.references = references);
    }

    /// Changes a count. An object holds its parent for as long as it is held itself.
    fn change(&mut self, id: ObjectId, change: impl FnOnce(&mut Tracked)) {
        let Some(object) = self.all.get_mut(id) else { return };
        let was_held = object.is_held();
        change(object);
        let (is_held, parent) = (object.is_held(), object.parent);
        if is_held == was_held {
            return;
        }
        if object.bytes > 0 {
            let (kind, site, bytes) = (object.handle.kind, object.created, object.bytes);
            self.changes.push(Change::Allocated { id, kind, site, bytes, is_allocated: is_held });
        }
        if !is_held {
            self.remember_as_released(id);
        }
        if let Some(parent) = parent {
            self.count_hold(parent, if is_held { 1 } else { -1 });
        }
    }

    fn remember_as_released(&mut self, id: ObjectId) {
        let (object, mut most) = (&mut self.all[id], REMEMBERED);
        if let Some(program) = object.details.program_mut() {
            // One that is lent may be retained and built again.
            if !object.is_lent {
                program.shrink();
            }
            most = REMEMBERED_PROGRAMS;
        }
        let released = &mut self.released[object.handle.kind as usize];
        released.push_back(id);
        if released.len() > most {
            if let Some(oldest) = released.pop_front() {
                self.forget_unless_held(oldest);
            }
        }
    }

    fn forget_unless_held(&mut self, id: ObjectId) {
        let Some(&Tracked { handle, .. }) = self.get(id).filter(|object| !object.is_held()) else {
            return;
        };
        self.all.remove(id);
        if self.by_handle.get(&handle) == Some(&id) {
            self.by_handle.remove(&handle);
        }
        if self.blocks.get(&handle.address) == Some(&id) {
            self.blocks.remove(&handle.address);
        }
    }

    /// Adds an object that nothing holds yet.
    fn insert(
        &mut self,
        handle: AnyHandle,
        created: Site,
        bytes: u64,
        parent: Option<ObjectId>,
        details: Details,
    ) -> ObjectId {
        self.counts[handle.kind as usize] += 1;
        let id = self.all.insert(Tracked {
            handle,
            number: self.counts[handle.kind as usize],
            created,
            released: Site::default(),
            bytes,
            parent,
            details,
            references: 0,
            holds: 0,
            // Contexts, queues and programs hold devices, which is not worth following.
            is_lent: handle.kind == Kind::Device,
            is_adopted: false,
        });
        let earlier = self.by_handle.insert(handle, id);
        // Events come by the million, and nothing refers to one but by its handle.
        if handle.kind == Kind::Event {
            if let Some(earlier) = earlier {
                self.forget_unless_held(earlier);
            }
        }
        if handle.kind.is_block() {
            // It takes the place of the freed blocks that began inside it.
            let inside = self.blocks.range(handle.address..handle.address.saturating_add(bytes));
            for start in Vec::from_iter(inside.map(|(start, _)| *start)) {
                self.blocks.remove(&start);
            }
            self.blocks.insert(handle.address, id);
        }
        id
    }
}
