//! The bytes that a command touches.

use std::ops::Range;

/// Rows of bytes at regular distances: a plain range, a rectangle or a box.
///
/// The numbers come from the program, so no sum may overflow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Region {
    pub start: u64,
    /// The bytes in a row, the rows in a slice, and the slices.
    pub size: [u64; 3],
    /// From the start of one row to the next, and from one slice to the next.
    pub pitches: [u64; 2],
}

impl Region {
    /// [`Self::overlaps`] looks at no more rows than this.
    const MOST_ROWS: usize = 1 << 14;
    /// The pixels of an image are laid out with these.
    pub(crate) const IMAGE_PITCHES: [u64; 2] = [1 << 32, 1 << 48];

    #[inline]
    pub fn linear(start: u64, length: u64) -> Self {
        Self { start, size: [length, 1, 1], pitches: [length; 2] }
    }

    /// As OpenCL gives one: a pitch of 0 means that there is no gap.
    pub fn rectangle(origin: [u64; 3], size: [u64; 3], pitches: [u64; 2]) -> Self {
        let row = if pitches[0] == 0 { size[0] } else { pitches[0] };
        let slice = if pitches[1] == 0 { row.saturating_mul(size[1]) } else { pitches[1] };
        let region = Self { start: 0, size, pitches: [row, slice] };
        let region = region.moved_by(region.offset_of(origin));
        if region.end() - region.start == region.bytes() {
            Self::linear(region.start, region.bytes())
        } else {
            region
        }
    }

    /// Where a region of an image starts.
    pub fn first_pixel(&self) -> [u64; 3] {
        let [row, slice] = Self::IMAGE_PITCHES;
        [self.start % row, self.start % slice / row, self.start / slice]
    }

    fn offset_of(&self, [x, y, z]: [u64; 3]) -> u64 {
        let [row, slice] = self.pitches;
        x.saturating_add(y.saturating_mul(row)).saturating_add(z.saturating_mul(slice))
    }

    #[inline]
    pub fn moved_by(self, offset: u64) -> Self {
        Self { start: self.start.saturating_add(offset), ..self }
    }

    /// Without the gaps.
    #[inline]
    pub fn bytes(&self) -> u64 {
        self.size.into_iter().fold(1, u64::saturating_mul)
    }

    /// Just past its last byte.
    #[inline]
    pub fn end(&self) -> u64 {
        match self.size {
            [width, 1, 1] => self.start.saturating_add(width),
            [0, _, _] | [_, 0, _] | [_, _, 0] => self.start,
            [width, rows, slices] => {
                self.start.saturating_add(self.offset_of([width, rows - 1, slices - 1]))
            }
        }
    }

    #[inline]
    pub fn is_linear(&self) -> bool {
        self.size[1..] == [1, 1]
    }

    pub fn rows(self) -> impl Iterator<Item = Range<u64>> {
        let [width, rows, slices] = if self.bytes() == 0 { [0; 3] } else { self.size };
        let row = move |y, z| {
            let start = self.start.saturating_add(self.offset_of([0, y, z]));
            start..start.saturating_add(width)
        };
        (0..slices).flat_map(move |z| (0..rows).map(move |y| row(y, z)))
    }

    /// Whether one of its bytes lies in the range.
    fn touches(&self, range: &Range<u64>) -> bool {
        let Some(from) = range.start.checked_sub(self.start) else { return range.end > self.start };
        // The row that starts last at or before the range, and the one after it.
        let [width, rows, slices] = self.size;
        let z = (from / self.pitches[1].max(1)).min(slices - 1);
        let y = ((from - self.offset_of([0, 0, z])) / self.pitches[0].max(1)).min(rows - 1);
        let next = if y + 1 < rows { [0, y + 1, z] } else { [0, 0, z + 1] };
        from < self.offset_of([width, y, z])
            || (next[2] < slices && self.offset_of(next) < range.end - self.start)
    }

    /// Whether the two have a byte in common. For two huge boxes it may miss one.
    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        if self.start.max(other.start) >= self.end().min(other.end()) {
            return false;
        }
        if self.is_beside(other) {
            return false;
        }
        let row_count = |region: &Self| region.size[1].saturating_mul(region.size[2]);
        let (few, many) =
            if row_count(self) < row_count(other) { (self, other) } else { (other, self) };
        few.rows().take(Self::MOST_ROWS).any(|row| many.touches(&row))
    }

    /// Whether the two lie in different columns of one grid, which spares a look at each row.
    fn is_beside(&self, other: &Self) -> bool {
        let pitch = self.pitches[0];
        let fits_grid = |it: &Self| it.pitches[0] == pitch && it.pitches[1] % pitch == 0;
        if pitch == 0 || !fits_grid(self) || !fits_grid(other) {
            return false;
        }
        let (first, second) = if self.start < other.start { (self, other) } else { (other, self) };
        let distance = (second.start - first.start) % pitch;
        first.size[0] <= distance && second.size[0] <= pitch - distance
    }

    /// Whether it is plain that every byte of `other` is one of its own.
    #[inline]
    pub fn covers(&self, other: &Self) -> bool {
        self == other
            || (self.is_linear() && self.start <= other.start && other.end() <= self.end())
    }
}
