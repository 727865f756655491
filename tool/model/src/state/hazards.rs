//! Finds the hazards of a command, and decides when each is certain.
//!
//! A program can order things from the host: it holds a command back with a user event, and sets that
//! only after it has waited for another command, or has unmapped the memory. So a hazard is not
//! certain while one of its commands is held back.

use super::{Intent, State};
use crate::Answer;
use crate::details::Mapping;
use crate::effect::Work;
use crate::hazards::{Access, Hazard, Obstacle};
use crate::order::Plan;

/// So many hazards wait for a user event. The oldest one makes way, and is never reported.
const MOST_HELD_BACK: usize = 256;

impl State {
    /// Notes what stands in the way of each access of a command that is about to be enqueued.
    #[inline]
    pub(super) fn find_obstacles(&self, work: &Work, plan: &Plan, intent: &mut Intent) {
        let has_concurrent_work = self.order.has_concurrent_work(&plan.info);
        let changes_mappings =
            matches!(work, Work::Map { .. } | Work::Unmap { .. } | Work::Free { .. });
        for access in &intent.accesses {
            if has_concurrent_work && !self.allows_concurrent(access) {
                let history = self.history(access.owner).into_iter();
                for earlier in history.flat_map(|it| it.unordered(access, plan, &self.order)) {
                    if !self.allows_concurrent(&earlier.access) {
                        intent.obstacles.push((Obstacle::Command(earlier), *access));
                    }
                }
            }
            if !changes_mappings {
                let mapping = self.forbidding_mapping(access, plan);
                intent.obstacles.extend(mapping.map(|it| (Obstacle::Mapping(*it), *access)));
            }
        }
    }

    #[inline]
    fn forbidding_mapping(&self, access: &Access, plan: &Plan) -> Option<&Mapping> {
        let owner = self.objects.memory(access.owner?)?;
        // A transfer may use a mapped block as it would any memory of the host.
        if owner.sharing.is_some() && access.argument.is_none() {
            return None;
        }
        owner.mappings.iter().find(|mapping| {
            (mapping.is_for_writing || access.is_write)
                && mapping.region.overlaps(&access.region)
                && self.order.is_before(mapping.command, plan) == Answer::Yes
        })
    }

    /// False once the program has waited for the earlier command, or has ended the mapping.
    pub(super) fn still_stands(&self, obstacle: &Obstacle, access: &Access) -> bool {
        match obstacle {
            Obstacle::Command(earlier) => self.order.info(earlier.id).is_some(),
            Obstacle::Mapping(mapping) => {
                let owner = access.owner.and_then(|owner| self.objects.memory(owner));
                owner.is_some_and(|it| it.mappings.iter().any(|it| it.command == mapping.command))
            }
        }
    }

    /// Adds it to `certain`, unless it has to wait for a user event.
    pub(super) fn add_hazard(&mut self, hazard: Hazard, certain: &mut Vec<Hazard>) {
        let is_earlier_held_back = match hazard.earlier {
            Obstacle::Command(earlier) => self.order.may_be_held_back(earlier.id),
            Obstacle::Mapping(_) => false,
        };
        if !is_earlier_held_back && !self.order.may_be_held_back(hazard.later.id) {
            return certain.push(hazard);
        }
        if self.held_back_hazards.len() == MOST_HELD_BACK {
            self.held_back_hazards.remove(0);
        }
        self.held_back_hazards.push(hazard);
    }

    /// To be called when a user event has been set.
    pub(super) fn review_hazards(&mut self, certain: &mut Vec<Hazard>) {
        for hazard in std::mem::take(&mut self.held_back_hazards) {
            let Hazard { earlier, later, .. } = &hazard;
            if self.order.info(later.id).is_some() && self.still_stands(earlier, &later.access) {
                self.add_hazard(hazard, certain);
            }
        }
    }
}
