//! Sums that take bounded memory, however much is added.

use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// How many times or sizes there were, and their total.
#[derive(Clone, Copy, Default, serde::Serialize)]
pub struct Sum {
    pub count: u64,
    pub total: u64,
}

impl Sum {
    #[inline]
    pub fn add(&mut self, count: u64, total: u64) {
        (self.count, self.total) =
            (self.count.saturating_add(count), self.total.saturating_add(total));
    }
}

impl std::iter::Sum for Sum {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut all = Self::default();
        parts.for_each(|part| all.add(part.count, part.total));
        all
    }
}

/// In nanoseconds.
#[derive(Default)]
pub struct Durations {
    pub count: u64,
    pub total: u64,
    pub worst: u64,
    pub bytes: u64,
    /// Durations with the same leading bits share an entry, which has one of them and their count.
    histogram: FxHashMap<u64, (u64, u64)>,
}

impl Durations {
    #[inline]
    pub fn add(&mut self, duration: u64, bytes: u64) {
        const BITS: u32 = 10;
        self.count += 1;
        self.total = self.total.saturating_add(duration);
        self.bytes = self.bytes.saturating_add(bytes);
        self.worst = self.worst.max(duration);
        let dropped = (u64::BITS - duration.leading_zeros()).saturating_sub(BITS);
        self.histogram.entry(duration >> dropped << dropped).or_insert((duration, 0)).1 += 1;
    }

    /// Within 0.2%.
    pub fn median(&self) -> u64 {
        let mut seen = 0;
        let reaches_half = |(_, count): &(u64, u64)| {
            seen += count;
            2 * seen >= self.count
        };
        let sorted = BTreeMap::from_iter(self.histogram.values().copied());
        sorted.into_iter().find(reaches_half).map_or(0, |(duration, _)| duration)
    }
}

/// How long a device had at least one command running.
#[derive(Default)]
pub struct Busy {
    /// The latest intervals in which it was busy. They do not overlap, and are in order.
    recent: std::collections::VecDeque<(u64, u64)>,
    pub total: u64,
    first: Option<u64>,
    last: u64,
}

impl Busy {
    /// How many intervals are kept. Commands arrive queue by queue, so one may overlap with earlier
    /// intervals. An overlap with one that is no longer kept is counted twice.
    const RECENT: usize = 1 << 16;

    #[inline]
    pub fn add(&mut self, mut start: u64, mut end: u64) {
        self.first = Some(self.first.map_or(start, |first| first.min(start)));
        let index = if start > self.last {
            self.recent.len()
        } else {
            self.recent.partition_point(|(_, other)| *other < start)
        };
        self.last = self.last.max(end);
        while let Some(&(other_start, other_end)) =
            self.recent.get(index).filter(|(other, _)| *other <= end)
        {
            self.recent.remove(index);
            self.total = self.total.saturating_sub(other_end - other_start);
            (start, end) = (start.min(other_start), end.max(other_end));
        }
        self.recent.insert(index, (start, end));
        self.total = self.total.saturating_add(end - start);
        if self.recent.len() > Self::RECENT {
            self.recent.pop_front();
        }
    }

    /// From the start of the first command to the end of the last.
    pub fn span(&self) -> u64 {
        self.last - self.first.unwrap_or(0)
    }
}
