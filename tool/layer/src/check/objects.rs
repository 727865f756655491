//! Which objects the program holds, and which it has given up.

use crate::call::Call;
use crate::per_process::PerProcess;
use crate::{memory, process, vendor};
use ocl_loader_model::constants::*;
use ocl_loader_model::meaning::{IMAGE_BUFFER_OFFSET, Item, Kind, POINTER};
use ocl_loader_model::record::Tag;
use rustc_hash::FxHashMap;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// At least so many released objects are remembered, unless their addresses are used again.
const REMEMBERED: usize = 50_000;
const MOST_ARGUMENTS: u64 = 1 << 16;

pub static OBJECTS: PerProcess<Objects> = PerProcess::new();

struct Life {
    kind: Kind,
    bytes: u64,
    created: u64,
    /// The site, and how many releases there had been before.
    released: Cell<(u64, usize)>,
    /// The program's own.
    references: Cell<u32>,
    /// The children and mappings for which the driver keeps it.
    holds: Cell<u32>,
    /// The driver may hand it to the program with no reference, in an answer or to a callback.
    is_lent: Cell<bool>,
    parent: Option<Rc<Life>>,
    arguments: RefCell<Vec<Argument>>,
}

#[derive(Clone, Default)]
enum Argument {
    #[default]
    Unset,
    Value,
    Object(Rc<Life>),
}

impl Life {
    #[inline]
    fn is_held(&self) -> bool {
        self.references.get() > 0 || self.holds.get() > 0
    }

    #[inline]
    fn is_gone(&self) -> bool {
        !self.is_held() && !self.is_lent.get()
    }

    /// `counter` is one of its own two.
    fn count(&self, counter: &Cell<u32>, change: i32) {
        let was_held = self.is_held();
        counter.set(counter.get().saturating_add_signed(change));
        if let Some(parent) = self.parent.as_ref().filter(|_| self.is_held() != was_held) {
            parent.count(&parent.holds, change);
        }
    }

    fn count_reference(&self, slot: Slot, change: i32) {
        self.count(&self.references, change);
        let is_held = change > 0;
        if self.references.get() == u32::from(is_held) {
            let words = [self.kind as u64, self.created, self.bytes, is_held.into()];
            process::send(Tag::Life, slot, |record| record.extend(words));
        }
    }

    fn misuse(&self, via: Via, is_release: bool) -> Misuse {
        Misuse { kind: self.kind, via, is_release, history: [self.created, self.released.get().0] }
    }
}

/// How a call comes to an object. Both hold an index.
pub enum Via {
    Parameter(usize),
    Argument(u64),
}

pub struct Misuse {
    pub kind: Kind,
    pub via: Via,
    pub is_release: bool,
    pub history: [u64; 2],
}

#[derive(Default)]
pub struct Objects {
    lives: FxHashMap<(Kind, u64), Rc<Life>>,
    releases: usize,
    /// How many lives the last purge left.
    kept: usize,
}

// SAFETY: no `Rc` leaves this structure, so all its clones move together.
unsafe impl Send for Objects {}

impl Objects {
    pub fn is_held(&self, kind: Kind, handle: u64) -> bool {
        self.lives.get(&(kind, handle)).is_some_and(|life| life.is_held())
    }

    pub fn is_set(&self, kernel: u64, index: u64) -> bool {
        self.lives.get(&(Kind::Kernel, kernel)).is_none_or(|life| {
            !matches!(life.arguments.borrow().get(index as usize), None | Some(Argument::Unset))
        })
    }

    /// What we know of a handle, unless a driver's own function may have used its address again.
    #[inline]
    fn get(&self, kind: Kind, handle: u64) -> Option<&Rc<Life>> {
        self.lives
            .get(&(kind, handle))
            .filter(|life| life.references.get() > 0 || !vendor::may_make(kind))
    }

    #[inline]
    fn argument_object(&self, call: &Call) -> Option<&Rc<Life>> {
        let handle = call.possible_handle()?;
        let found = [Kind::Mem, Kind::Sampler].map(|kind| self.get(kind, handle));
        found.into_iter().flatten().min_by_key(|life| life.is_gone())
    }

    /// Finds a released object in a call. If there is none, it counts the releases in that call:
    /// afterwards would be too late, as another thread may get the address at once.
    #[inline]
    pub fn admit(&mut self, call: &Call, site: u64) -> Option<Misuse> {
        // With a function of its own, the program frees the blocks itself.
        let releases = call
            .signature
            .releases
            .filter(|_| call.slot() != Slot::clEnqueueSVMFree || call.get("free_func") == Some(0));
        if call.slot() == Slot::clLinkProgram && call.get("notify") != Some(0) {
            // The callback meets the new program before we do, maybe at an old one's address.
            self.lives.retain(|(kind, _), life| *kind != Kind::Program || life.is_held());
        }
        let mut found = None;
        call.each_input(|index, kind, handle| {
            let is_release = releases == Some(index);
            let is_misused = |life: &&Rc<Life>| {
                if is_release { life.references.get() == 0 } else { life.is_gone() }
            };
            if let Some(life) = self.get(kind, handle).filter(is_misused) {
                found.get_or_insert(life.misuse(Via::Parameter(index), is_release));
            }
        });
        if found.is_some() {
            return found;
        }
        if let Some(index) = releases {
            let kind = call.signature.parameters[index].item.kind()?;
            call.each_item(index, 0, |handle| self.release(call.slot(), kind, handle, site));
        } else if call.slot() == Slot::clSetKernelArg {
            let life = self.argument_object(call).filter(|life| life.is_gone())?;
            return Some(life.misuse(Via::Argument(call.arguments()[1]), false));
        }
        let kernel = call.launched_kernel().filter(|_| !vendor::may_set_arguments())?;
        let arguments = self.get(Kind::Kernel, kernel)?.arguments.borrow();
        arguments.iter().zip(0..).find_map(|(argument, index)| match argument {
            Argument::Object(life) if life.is_gone() => {
                Some(life.misuse(Via::Argument(index), false))
            }
            _ => None,
        })
    }

    fn release(&mut self, slot: Slot, kind: Kind, handle: u64, site: u64) {
        if let Some(life) = self.get(kind, handle).filter(|life| life.references.get() > 0) {
            life.released.set((site, self.releases));
            life.count_reference(slot, -1);
            self.releases += 1;
        }
    }

    /// The object that a new one keeps alive.
    fn parent(&self, call: &Call) -> Option<&Rc<Life>> {
        let kind = call.signature.parameters[0].item.kind()?;
        let first = self.get(kind, call.arguments()[0]);
        let description =
            call.get("image_desc").map(|start| start.wrapping_add(IMAGE_BUFFER_OFFSET as u64));
        let buffer =
            description.and_then(|place| self.get(Kind::Mem, memory::read(place, POINTER)?));
        if kind == Kind::Kernel { first?.parent.as_ref() } else { buffer.or(first) }
    }

    fn create(&mut self, call: &Call, kind: Kind, handle: u64, site: u64, bytes: u64) {
        let is_command = call.signature.event.is_some();
        let original = self
            .get(Kind::Kernel, call.arguments()[0])
            .filter(|_| call.slot() == Slot::clCloneKernel);
        let life = Life {
            kind,
            bytes,
            created: site,
            released: Cell::default(),
            references: Cell::new(0),
            holds: Cell::new(0),
            // Contexts, queues and programs hold devices, which are not worth following.
            is_lent: Cell::new(kind == Kind::Device),
            parent: if is_command { None } else { self.parent(call).cloned() },
            arguments: original.map(|original| original.arguments.clone()).unwrap_or_default(),
        };
        life.count_reference(call.slot(), 1);
        // A driver that hands out one object twice has counted twice.
        if let Some(same) = self.lives.insert((kind, handle), Rc::new(life)) {
            let new = &self.lives[&(kind, handle)].references;
            new.set(1 + same.references.get());
            if same.references.get() > 0 {
                same.references.set(1);
                same.count_reference(call.slot(), -1);
            }
        }
        if self.lives.len() > 2 * self.kept + REMEMBERED {
            let oldest = self.releases.saturating_sub(REMEMBERED);
            self.lives.retain(|_, life| life.is_held() || life.released.get().1 >= oldest);
            self.kept = self.lives.len();
        }
    }

    fn set_argument(&self, call: &Call) -> Option<()> {
        let &[kernel, index, ..] = call.arguments() else { return None };
        let mut arguments = self
            .get(Kind::Kernel, kernel)
            .filter(|_| index < MOST_ARGUMENTS)?
            .arguments
            .borrow_mut();
        let length = arguments.len().max(index as usize + 1);
        arguments.resize(length, Argument::Unset);
        let object = self.argument_object(call).filter(|life| !life.is_gone());
        arguments[index as usize] = object.cloned().map_or(Argument::Value, Argument::Object);
        Some(())
    }

    fn with(&self, call: &Call, index: usize, change: impl FnOnce(&Life)) {
        let kind = call.signature.parameters[index].item.kind();
        if let Some(life) = kind.and_then(|kind| self.get(kind, call.arguments()[index])) {
            change(life)
        }
    }
}

/// The bytes that a new object takes, if they are its own.
fn size(call: &Call, kind: Kind) -> u64 {
    use crate::ask::{Ask, Live};
    let mut bytes = if kind == Kind::Svm { call.get("size") } else { None };
    if kind == Kind::Mem && call.slot() != Slot::clCreateSubBuffer {
        Live::each_made_by(call, 0, kind, |made| bytes = made.number(CL_MEM_SIZE));
    }
    bytes.unwrap_or(0)
}

/// Takes note of what a call that has been passed on did to objects.
#[inline]
pub fn learn_from(call: &Call, filled: u64, site: u64) {
    let (signature, objects) = (call.signature, || OBJECTS.lock());
    // A link that has failed leaves a program, for its log.
    if !call.has_succeeded() && (call.slot() != Slot::clLinkProgram || call.result == 0) {
        // A call may fail and still make an object, which the program may release or not. PoCL
        // does so for contexts, and any driver may for the event of a blocking command.
        let event = signature.event.filter(|_| call.waits());
        let event = event
            .and_then(|index| Some((Kind::Event, memory::read(call.arguments()[index], POINTER)?)));
        let result = signature.result.and_then(Item::kind).map(|kind| (kind, call.result));
        let objects = &mut *objects();
        for (kind, handle) in result.into_iter().chain(event) {
            if !objects.is_held(kind, handle) {
                objects.lives.remove(&(kind, handle));
            }
        }
        return;
    }
    call.each_output(filled, |kind, handle| {
        if signature.creates {
            let bytes = size(call, kind);
            objects().create(call, kind, handle, site, bytes);
        } else if let Some(life) =
            objects().get(kind, handle).filter(|life| life.references.get() == 0)
        {
            life.is_lent.set(true);
        }
    });
    match call.slot() {
        Slot::clSetKernelArg | Slot::clSetKernelArgSVMPointer => _ = objects().set_argument(call),
        Slot::clEnqueueMapBuffer | Slot::clEnqueueMapImage => {
            objects().with(call, 1, |life| life.count(&life.holds, 1))
        }
        Slot::clEnqueueUnmapMemObject => {
            objects().with(call, 1, |life| life.count(&life.holds, -1))
        }
        slot if signature.retains => objects().with(call, 0, |life| life.count_reference(slot, 1)),
        _ if signature.callback.is_some_and(|index| call.arguments()[index] != 0)
            && !signature.creates =>
        {
            objects().with(call, 0, |life| life.is_lent.set(true))
        }
        _ => {}
    }
}
