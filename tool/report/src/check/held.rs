//! The objects that a program has not released.

use super::sarif;
use crate::suppressions::Subject;
use ocl_loader_model::api::Kind;
use ocl_loader_model::rule::Rule;
use ocl_loader_session::origin::Origin;
use ocl_loader_session::stack::put_stack;
use ocl_loader_session::symbols::Place;
use ocl_loader_terminal::output::{BOLD, DIM, NOTABLE, PLAIN, Page, count};
use serde::Serialize;
use std::collections::BTreeMap;

/// Up to this many places are shown with their whole stacks.
const MOST_IN_FULL: usize = 2;
/// Of more places than that, this many are shown, each with the user's own line.
const MOST_IN_BRIEF: usize = 5;

/// Objects that were made in one place, and never released.
#[derive(Serialize)]
pub struct Held<'a> {
    /// `None` if the program had no chance to release them.
    pub rule: Option<Rule>,
    pub kind: Kind,
    pub count: i64,
    pub bytes: i64,
    pub created: &'a [Place],
}

pub fn objects(held: &[Held]) -> usize {
    held.iter().map(|held| held.count as usize).fold(0, usize::saturating_add)
}

pub fn sort_largest_first(held: &mut [Held]) {
    held.sort_by_key(|held| std::cmp::Reverse((held.bytes, held.count)));
}

/// Keeps only the user's own line of each stack, and adds up what then looks alike.
fn by_own_line<'a>(held: &[Held<'a>]) -> Vec<Held<'a>> {
    let mut sums = BTreeMap::new();
    for one in held {
        let is_own = |place: &Place| place.origin == Origin::Own && place.line.is_some();
        let own = one.created.iter().position(is_own).unwrap_or(0);
        let created = one.created.get(own..=own).unwrap_or_default();
        let line = created.first().map(Place::to_string);
        let none = Held { count: 0, bytes: 0, created, ..*one };
        let sum = sums.entry((one.kind, line)).or_insert(none);
        sum.count = sum.count.saturating_add(one.count);
        sum.bytes = sum.bytes.saturating_add(one.bytes);
    }
    let mut sums = Vec::from_iter(sums.into_values());
    sort_largest_first(&mut sums);
    sums
}

/// `held` has the largest first.
pub fn put_held(page: &mut Page, held: &[Held], shows_all: bool) {
    if shows_all || held.len() <= MOST_IN_FULL {
        for one in held {
            one.put(page);
        }
        return;
    }
    let held = by_own_line(held);
    let (shown, rest) = held.split_at(held.len().min(MOST_IN_BRIEF));
    for one in shown {
        one.put(page);
    }
    let mut kinds = BTreeMap::<Kind, usize>::new();
    for one in rest {
        *kinds.entry(one.kind).or_default() += one.count as usize;
    }
    if !rest.is_empty() {
        let kinds = Vec::from_iter(kinds.iter().map(|(kind, number)| count(*number, kind.noun())));
        let places = count(rest.len(), "other place");
        page.line(PLAIN, format_args!("and from {places}: {}; --all shows each", kinds.join(", ")));
    }
}

impl<'a> Held<'a> {
    pub fn subject(&self) -> Subject {
        Subject { object: Some(self.kind.noun().into()), ..Subject::new(Rule::Leak, self.created) }
    }

    pub fn for_sarif(&self) -> sarif::Entry<'a> {
        let (text, stack) = (self.headline(), self.created);
        sarif::Entry { rule: Rule::Leak, level: "note", text, stack, related: Vec::new() }
    }

    fn headline(&self) -> String {
        let size = if self.bytes > 0 { format!(", {} bytes,", self.bytes) } else { String::new() };
        let state = if self.rule.is_some() { "never released" } else { "not yet released" };
        format!("{}{size} {state}", count(self.count as usize, self.kind.noun()))
    }

    fn put(&self, page: &mut Page) {
        match self.rule {
            Some(rule) => {
                page.put(NOTABLE, "leak: ").put(BOLD, self.headline());
                page.line(DIM, format_args!(" [{}]", rule.identifier()))
            }
            None => page.put(NOTABLE, "alive: ").line(BOLD, self.headline()),
        };
        put_stack(page, "created at", self.created);
    }
}
