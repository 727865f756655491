//! The bytes of a memory object that nothing has written yet.

use std::ops::Range;

/// Memory that is written in more pieces than this counts as written in full.
const MOST_RANGES: usize = 256;

/// Sorted ranges that do not overlap. In doubt a byte counts as written, so none is here wrongly.
#[derive(Clone, Debug, Default)]
pub struct Unwritten(Vec<Range<u64>>);

impl Unwritten {
    pub fn new(all: Range<u64>) -> Self {
        Self(vec![all])
    }

    #[inline]
    pub fn write(&mut self, written: Range<u64>) {
        if self.0.is_empty() || written.is_empty() {
            return;
        }
        let sides = |range: &Range<u64>| {
            [range.start..range.end.min(written.start), range.start.max(written.end)..range.end]
        };
        self.0 = self.0.iter().flat_map(sides).filter(|side| !side.is_empty()).collect();
        if self.0.len() > MOST_RANGES {
            self.0.clear();
        }
    }

    /// Those in this part, counted from its start.
    pub fn within(&self, part: Range<u64>) -> Vec<Range<u64>> {
        ranges_within(&self.0, part)
    }
}

/// What these ranges have in a part, counted from its start.
pub fn ranges_within(ranges: &[Range<u64>], part: Range<u64>) -> Vec<Range<u64>> {
    let inside = ranges.iter().map(|range| range.start.max(part.start)..range.end.min(part.end));
    let inside = inside.filter(|range| !range.is_empty());
    inside.map(|range| range.start - part.start..range.end - part.start).collect()
}
