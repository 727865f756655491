//! Whether two runs of a launch have left the same in memory. `reproduce.c` has the same rules.

use crate::element::{Element, Scalar};
use crate::format::{Launch, Memory, Storage};
use crate::location::Location;
use serde::Serialize;

/// For floats, relative to their size. A double gets its square, and a half its root.
pub const DEFAULT_TOLERANCE: f64 = 1e-4;
/// Small integers that reach this are taken for rounded quantities such as pixels, not for flags.
const SMALLEST_QUANTITY: f64 = 32.0;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Difference {
    #[serde(flatten)]
    pub first: Location,
    pub expected: String,
    pub actual: String,
    /// How many numbers differ, and how many the memory has.
    pub count: u64,
    pub total: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Agreement {
    Identical,
    WithinTolerance,
    Differs(Difference),
}

/// The bytes of one item of [`Launch::memory`], before the launch and after two runs of it.
#[derive(Clone, Copy)]
pub struct Versions<'a> {
    pub before: &'a [u8],
    pub expected: &'a [u8],
    pub actual: &'a [u8],
}

impl Memory {
    /// How to read the bytes that a launch has turned from `before` into `after`.
    pub fn element_in_effect(&self, before: &[u8], after: &[u8]) -> Element {
        match self.storage {
            Storage::Image(image) => image.element().unwrap_or(Element::BYTE),
            _ => Element::in_effect(self.element, before, after),
        }
    }

    /// Likewise, but as bytes if the memory does not hold a whole number of those.
    pub fn element_to_compare(&self, before: &[u8], after: &[u8]) -> Element {
        let element = self.element_in_effect(before, after);
        if self.size % element.scalar.size() as u64 == 0 { element } else { Element::BYTE }
    }
}

/// `FLT_MAX` or a mask such as -1e9 says nothing of the size of the other numbers.
fn is_marker(size: f64) -> bool {
    let is_round = || (4..30).any(|power| 10_f64.powi(power) as f32 == size as f32);
    size.is_nan() || size >= 1e30 || (size >= 1e4 && is_round())
}

/// How far two numbers may lie apart: by a share of the larger one, and by a fixed amount.
fn allowance(memory: &Memory, element: Element, versions: Versions, tolerance: f64) -> (f64, f64) {
    let scalar = element.scalar;
    let written = element
        .numbers(versions.expected)
        .filter(|(at, bytes)| versions.before[*at..][..bytes.len()] != **bytes);
    let sizes = written
        .map(|(_, bytes)| scalar.value(bytes).abs())
        .filter(|size| !(scalar.is_float() && is_marker(*size)));
    let (count, sum, largest) = sizes.fold((0.0, 0.0, 0.0), |(count, sum, largest), size| {
        (count + 1.0, sum + size, size.max(largest))
    });
    let relative = match scalar {
        Scalar::Half => tolerance.sqrt(),
        Scalar::Float => tolerance,
        Scalar::Double => tolerance * tolerance,
        _ => {
            let is_rounded = memory.element == Some(element)
                && scalar.size() <= 2
                && (memory.is_image() || largest >= SMALLEST_QUANTITY);
            return (0.0, f64::from(is_rounded && tolerance > 0.0));
        }
    };
    // A sum that cancels has the error of its terms, for which the average result stands in.
    (relative, relative * sum / f64::max(count, 1.0))
}

/// Compares the item of the launch's memory with this index.
pub fn compare(launch: &Launch, index: usize, versions: Versions, tolerance: f64) -> Agreement {
    let (memory, Versions { before, expected, actual }) = (&launch.memory[index], versions);
    if expected == actual {
        return Agreement::Identical;
    }
    let element = memory.element_to_compare(before, expected);
    let scalar = element.scalar;
    let (relative, absolute) = allowance(memory, element, versions, tolerance);
    let is_close = |a: f64, b: f64| {
        let distance = (a - b).abs();
        match scalar.is_float() {
            true if !distance.is_finite() => a == b || (a.is_nan() && b.is_nan()),
            true => distance <= relative * a.abs().max(b.abs()) + absolute,
            false => absolute > 0.0 && distance <= absolute,
        }
    };
    let is_guessed = memory.element != Some(element);
    let are_integers =
        |a, b| is_guessed && scalar.is_small_integer(a) && scalar.is_small_integer(b);
    let mut differing =
        element.numbers(expected).zip(element.numbers(actual)).filter(|((_, a), (_, b))| {
            a != b && (are_integers(a, b) || !is_close(scalar.value(a), scalar.value(b)))
        });
    let Some(((byte, first_expected), (_, first_actual))) = differing.next() else {
        return Agreement::WithinTolerance;
    };
    Agreement::Differs(Difference {
        first: launch.locate(index, byte as u64, element),
        expected: scalar.text(first_expected),
        actual: scalar.text(first_actual),
        count: 1 + differing.count() as u64,
        total: element.numbers(expected).count() as u64,
    })
}

impl Versions<'_> {
    /// Whether both have the same words, as when work-items append to a list in another order.
    pub fn are_permutations(&self) -> bool {
        let sorted = |bytes| {
            let mut words = Vec::from_iter(<[u8]>::chunks(bytes, 4));
            words.sort_unstable();
            words
        };
        sorted(self.expected) == sorted(self.actual)
    }
}
