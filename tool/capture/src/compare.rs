//! Whether two runs of a launch have left the same in memory. `reproduce.c` has the same rules.

use crate::element::{Element, Scalar};
use crate::format::{Launch, Memory, Storage};
use crate::location::Location;
use crate::structure::Column;
use serde::Serialize;

/// How far two results may lie apart, and still count as the same.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Tolerance {
    /// For floats, as a share of their magnitude.
    #[serde(rename = "tolerance")]
    pub relative: f64,
    /// For any number whose type is known.
    #[serde(rename = "absolute_tolerance")]
    pub absolute: f64,
}

impl Tolerance {
    /// A double has about twice the digits of a float, and a half has half of them.
    pub fn relative_for(self, scalar: Scalar) -> f64 {
        match scalar {
            Scalar::Half => self.relative.sqrt(),
            Scalar::Float => self.relative,
            Scalar::Double => self.relative * self.relative,
            _ => 0.0,
        }
    }
}

impl Default for Tolerance {
    fn default() -> Self {
        Self { relative: 1e-4, absolute: 0.0 }
    }
}

impl std::fmt::Display for Tolerance {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "the tolerance of {:e}", self.relative)?;
        if self.absolute > 0.0 { write!(out, " plus {:?}", self.absolute) } else { Ok(()) }
    }
}

/// The numbers in one item of memory that differ by more than the tolerance.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Difference {
    #[serde(flatten)]
    pub first: Location,
    pub expected: String,
    pub actual: String,
    /// How many numbers differ, and how many the memory has.
    pub count: u64,
    pub total: u64,
    /// The largest distance between two of them. It is infinite if one is not finite.
    pub largest: f64,
    /// Only where the type is not known, so that bytes were compared.
    pub as_floats: Option<AsFloats>,
}

impl Difference {
    /// For two fields of a structure.
    fn join(self, other: Self) -> Self {
        let (count, largest) = (self.count + other.count, self.largest.max(other.largest));
        Self { count, largest, ..if other.first.index < self.first.index { other } else { self } }
    }
}

/// What bytes that differ would be, if they were floats.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct AsFloats {
    /// How many would differ by more than the tolerance.
    pub count: u64,
    /// The first such pair, or else the first that differs at all.
    pub expected: String,
    pub actual: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Agreement {
    Identical,
    WithinTolerance,
    Differs(Box<Difference>),
}

/// The bytes of one item of [`Launch::memory`] after two runs of the launch.
#[derive(Clone, Copy)]
pub struct Results<'a> {
    pub expected: &'a [u8],
    pub actual: &'a [u8],
}

impl<'a> Results<'a> {
    /// The offset of each number that is not the same bit for bit, and its bytes in both.
    fn unequal(self, element: Element) -> impl Iterator<Item = (usize, &'a [u8], &'a [u8])> {
        let pairs = element.numbers(self.expected).zip(element.numbers(self.actual));
        pairs.map(|((offset, a), (_, b))| (offset, a, b)).filter(|(_, a, b)| a != b)
    }

    /// The median magnitude of the numbers that are not the same bit for bit.
    pub fn median_of_unequal(self, element: Element) -> f64 {
        let magnitude = |bytes| element.scalar.value(bytes).abs();
        median(self.unequal(element).map(|(_, a, b)| magnitude(a).min(magnitude(b))))
    }

    /// Whether both have the same words, as when work-items append to a list in another order.
    pub fn are_permutations(self) -> bool {
        let sorted = |bytes| {
            let mut words = Vec::from_iter(<[u8]>::chunks(bytes, 4));
            words.sort_unstable();
            words
        };
        sorted(self.expected) == sorted(self.actual)
    }
}

/// The lower median of the finite magnitudes, rounded down to a power of two. That takes only a
/// count for each exponent, however large the memory is. It is 0 if there are none.
pub fn median(magnitudes: impl Iterator<Item = f64>) -> f64 {
    const FRACTION_BITS: u32 = f64::MANTISSA_DIGITS - 1;
    let mut counts = [0_u64; 1 << 11];
    for magnitude in magnitudes.filter(|magnitude| magnitude.is_finite()) {
        counts[(magnitude.abs().to_bits() >> FRACTION_BITS) as usize] += 1;
    }
    let half = counts.iter().sum::<u64>().div_ceil(2);
    let (mut exponent, mut reached) = (0, counts[0]);
    while reached < half {
        exponent += 1;
        reached += counts[exponent];
    }
    f64::from_bits((exponent as u64) << FRACTION_BITS)
}

/// `None` if all numbers agree within the tolerance.
fn find_difference(
    launch: &Launch,
    index: usize,
    column: Column,
    results: Results,
    tolerance: Tolerance,
) -> Option<Difference> {
    let (expected, actual) = (column.gather(results.expected), column.gather(results.actual));
    let (element, results) = (column.element, Results { expected: &expected, actual: &actual });
    let (scalar, share) = (element.scalar, tolerance.relative_for(element.scalar));
    // A sum that cancels keeps the error of its terms, so a result near 0 needs an absolute margin.
    // As with NumPy's `allclose` that is a constant, so that large results excuse no others. It
    // shrinks for memory of small numbers, which would otherwise all pass.
    let margin = tolerance.absolute + share * results.median_of_unequal(element).min(1.0);
    let mut found = None;
    for (offset, expected, actual) in results.unequal(element) {
        let distance = scalar.distance(expected, actual);
        let magnitude = scalar.value(expected).abs().max(scalar.value(actual).abs());
        if distance == 0.0 || (distance.is_finite() && distance <= share * magnitude + margin) {
            continue;
        }
        let difference = found.get_or_insert_with(|| Difference {
            first: launch.locate(index, column.place(offset) as u64, element),
            expected: scalar.text(expected),
            actual: scalar.text(actual),
            count: 0,
            total: element.numbers(results.expected).count() as u64,
            largest: 0.0,
            as_floats: None,
        });
        difference.count += 1;
        difference.largest = difference.largest.max(distance);
    }
    found
}

/// `None` if only bytes past the last whole float differ.
fn as_floats(
    launch: &Launch,
    index: usize,
    results: Results,
    limit: Tolerance,
) -> Option<AsFloats> {
    match find_difference(launch, index, Column::whole(Element::FLOAT), results, limit) {
        Some(Difference { count, expected, actual, .. }) => {
            Some(AsFloats { count, expected, actual })
        }
        None => {
            let (_, expected, actual) = results.unequal(Element::FLOAT).next()?;
            let [expected, actual] = [expected, actual].map(|bytes| Scalar::Float.text(bytes));
            Some(AsFloats { count: 0, expected, actual })
        }
    }
}

impl Memory {
    /// Whether it is an image that stores floats as integers. OpenCL lets a device round those up or
    /// down, so they may differ by 1.
    pub fn has_rounded_pixels(&self) -> bool {
        matches!(self.storage, Storage::Image(image) if image.has_normalized_channels())
    }
}

/// Compares the item of the launch's memory with this index.
pub fn compare(launch: &Launch, index: usize, results: Results, tolerance: Tolerance) -> Agreement {
    if results.expected == results.actual {
        return Agreement::Identical;
    }
    let memory = &launch.memory[index];
    let mut tolerance = tolerance;
    if memory.has_rounded_pixels() && tolerance.relative > 0.0 {
        tolerance.absolute = tolerance.absolute.max(1.0);
    }
    let found = match memory.columns() {
        Some(columns) => {
            let count =
                |column: &Column| column.element.numbers(&column.gather(results.expected)).count();
            let differences = columns
                .iter()
                .filter_map(|it| find_difference(launch, index, *it, results, tolerance));
            let all = differences.reduce(Difference::join);
            all.map(|all| Difference {
                total: columns.iter().map(count).sum::<usize>() as u64,
                ..all
            })
        }
        None => {
            let exact = Tolerance { relative: 0.0, absolute: 0.0 };
            let as_floats = as_floats(launch, index, results, tolerance);
            let in_bytes =
                find_difference(launch, index, Column::whole(Element::BYTE), results, exact);
            in_bytes.map(|difference| Difference { as_floats, ..difference })
        }
    };
    // A vector of three has a fourth lane as padding, unless the kernel packs it as `vstore3` does.
    let found = match (found, memory.known_element()) {
        (None, Some(element)) if element.lanes == 3 && !memory.is_type_stated => {
            let all_lanes = Column::whole(Element { lanes: 4, ..element });
            find_difference(launch, index, all_lanes, results, tolerance)
        }
        (found, _) => found,
    };
    found.map_or(Agreement::WithinTolerance, |difference| Agreement::Differs(difference.into()))
}
