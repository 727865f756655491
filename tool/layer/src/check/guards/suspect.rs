//! A launch that may have written where it must not.

#![forbid(unsafe_code)]

use ocl_loader_model::api::*;
use ocl_loader_model::effect::Sharing;
use ocl_loader_model::hazards::{Access, KernelArgument};
use ocl_loader_model::order::{CommandInfo, Plan};
use ocl_loader_model::{Objects, Region, Site};
use std::cmp::Ordering;

/// Bytes of an object that a launch has as an argument.
#[derive(Clone, Copy)]
pub struct Part {
    pub argument: KernelArgument,
    /// A bit for each index under which the kernel has them, or has had them since the last look, as in
    /// a loop that swaps two buffers.
    indices: u64,
    /// Counted from the first byte of the object that owns them.
    pub region: Region,
}

impl Part {
    pub fn new(argument: KernelArgument, region: Region) -> Self {
        let indices = argument.index.and_then(|index| 1_u64.checked_shl(index)).unwrap_or(0);
        Self { argument, indices, region }
    }

    /// In the order of their indices.
    pub fn arguments(&self) -> Vec<KernelArgument> {
        let indices = (0..u64::BITS).filter(|index| self.indices >> index & 1 == 1);
        let mut all = Vec::from_iter(
            indices.map(|index| KernelArgument { index: Some(index), ..self.argument }),
        );
        all.extend((!all.contains(&self.argument)).then_some(self.argument));
        all
    }

    fn is_of_same_kernel(&self, other: &Self) -> bool {
        (self.argument.program, self.argument.kernel)
            == (other.argument.program, other.argument.kernel)
    }

    /// The one of two parts that lies further out. If they are level, it stands for both.
    fn outer(self, other: Self, order: Ordering) -> Self {
        match order {
            Ordering::Equal if self.is_of_same_kernel(&other) => {
                Self { indices: self.indices | other.indices, ..self }
            }
            Ordering::Less => other,
            _ => self,
        }
    }
}

/// A launch that has had some memory as an argument, or several parts of it.
#[derive(Clone, Copy)]
pub struct Suspect {
    pub command: CommandInfo,
    /// The part to blame for damage in front, and the one for damage behind.
    pub front: Part,
    pub back: Part,
    pub kind: Kind,
    /// Whether the host may touch those bytes without a map.
    pub is_open_to_host: bool,
    pub created: Site,
}

impl Suspect {
    pub fn new(objects: &Objects, plan: &Plan, access: &Access) -> Option<Self> {
        let (object, owner) = (objects.get(access.object?)?, objects.memory(access.owner?)?);
        let region =
            Region::linear(access.region.start - owner.region.start, access.region.bytes());
        let part = Part::new(access.argument?, region);
        Some(Self {
            command: plan.info,
            front: part,
            back: part,
            kind: object.handle.kind,
            is_open_to_host: !owner.host_ptr.is_null()
                || matches!(owner.sharing, Some(Sharing::FineGrained | Sharing::WithHost)),
            created: object.created,
        })
    }

    /// Whether a report on a later launch can stand for this one too.
    pub fn is_like(&self, later: &Self) -> bool {
        let identity = |it: &Self| (it.command.caller.site, it.front.region, it.back.region);
        identity(self) == identity(later) && self.back.is_of_same_kernel(&later.back)
    }

    /// Stands for another argument of the launch too, or for an earlier launch that is like this one.
    pub fn and(self, other: &Self) -> Self {
        let (front, back) = (self.front, self.back);
        Self {
            front: front.outer(other.front, other.front.region.start.cmp(&front.region.start)),
            back: back.outer(other.back, back.region.end().cmp(&other.back.region.end())),
            ..self
        }
    }
}
