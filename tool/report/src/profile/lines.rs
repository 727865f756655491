//! Charges time and memory to the user's own lines.

use super::figures::Sum;
use super::totals::{StackId, Stacks};
use ocl_loader_session::origin::Origin;
use ocl_loader_session::symbols::{Place, Symbols};
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// A part of a line's amount.
#[derive(Serialize)]
pub struct Share<T> {
    #[serde(flatten)]
    pub of: T,
    #[serde(flatten)]
    pub sum: Sum,
}

#[derive(Serialize)]
pub struct Named {
    pub name: String,
}

#[derive(Serialize)]
pub struct Caller {
    pub place: Place,
}

#[derive(Serialize)]
pub struct Line {
    /// `None` if the stack is not known, or has none of the program's frames.
    pub place: Option<Place>,
    #[serde(flatten)]
    pub sum: Sum,
    /// The kernels, transfers or calls that make up the amount, the largest first.
    pub parts: Vec<Share<Named>>,
    /// For a line that several stacks lead to, as a wrapper's: the first frame in which they differ.
    pub callers: Vec<Share<Caller>>,
}

/// Looks up stacks.
pub struct Lines<'a> {
    pub stacks: &'a Stacks,
    pub symbols: &'a mut Symbols,
}

impl Lines<'_> {
    /// The user's own frames. Failing that, those of libraries.
    fn own_frames(&mut self, stack: StackId) -> Vec<Place> {
        let mut all = self.symbols.stack(self.stacks.frames(stack));
        // A binding may act with no line behind it, as when Python frees its objects at the exit.
        all.retain(|place| !matches!(place.origin, Origin::Binding | Origin::Runner));
        let own = Vec::from_iter(all.iter().filter(|place| place.origin == Origin::Own).cloned());
        // A library that came with the program, such as one of conda's, has no lines.
        let first = own.iter().position(|place| place.line.is_some()).or_else(|| {
            let program = &own.last()?.library;
            own.iter().position(|place| place.library == *program)
        });
        first.map_or(all, |first| own[first..].to_vec())
    }

    pub fn place(&mut self, stack: StackId) -> Option<Place> {
        self.own_frames(stack).into_iter().next()
    }

    /// Adds up amounts, each with what it went into, by line. The largest comes first.
    pub fn charge(&mut self, amounts: impl Iterator<Item = (StackId, String, Sum)>) -> Vec<Line> {
        let mut by_line = BTreeMap::<_, Vec<_>>::new();
        for (stack, name, sum) in amounts {
            let frames = self.own_frames(stack);
            by_line.entry(frames.first().cloned()).or_default().push((frames, name, sum));
        }
        let mut lines = Vec::from_iter(by_line.into_iter().map(|(place, amounts)| {
            let first = &amounts[0].0;
            let differs = |depth: &usize| {
                amounts.iter().any(|(frames, ..)| frames.get(*depth) != first.get(*depth))
            };
            let deepest = amounts.iter().map(|(frames, ..)| frames.len()).max().unwrap_or(0);
            let fork = (0..deepest).find(differs);
            let callers =
                amounts.iter().filter_map(|(frames, _, sum)| Some((frames.get(fork?)?, *sum)));
            let parts = amounts.iter().map(|(_, name, sum)| (name, *sum));
            Line {
                place,
                sum: amounts.iter().map(|(.., sum)| *sum).sum(),
                parts: shares(parts.filter(|(name, _)| !name.is_empty()), |name| Named {
                    name: name.clone(),
                }),
                callers: shares(callers, |place| Caller { place: place.clone() }),
            }
        }));
        lines.sort_by_key(|line| Reverse(line.sum.total));
        lines
    }
}

fn shares<K: Ord, T>(
    amounts: impl Iterator<Item = (K, Sum)>,
    describe: impl Fn(K) -> T,
) -> Vec<Share<T>> {
    let mut sums = BTreeMap::<K, Sum>::new();
    amounts.for_each(|(key, sum)| sums.entry(key).or_default().add(sum.count, sum.total));
    let mut shares =
        Vec::from_iter(sums.into_iter().map(|(key, sum)| Share { of: describe(key), sum }));
    shares.sort_by_key(|share| Reverse(share.sum.total));
    shares
}
