//! The freedoms that OpenCL gives to a driver, and whether one explains a difference in results.

use crate::judge::Pair;
use crate::{Run, Variation};
use anyhow::Result;
use ocl_loader_capture::compare::{Agreement, Versions, compare};
use ocl_loader_capture::decode::{Bytes, Folder};
use ocl_loader_capture::encode::Code;
use ocl_loader_capture::format::{Argument, Memory, Value};
use ocl_loader_capture::source::{calls_atomic, names_linear_filter};
use ocl_loader_model::api::CL_FILTER_LINEAR;

pub const REORDERED: &str = "the results are the same values in another order, as atomics may give";
const IN_GAPS: &str =
    "the results differ only in bytes that one device skips, such as a structure's padding";
const FILTERED: &str =
    "the results agree only without linear filtering, whose precision OpenCL leaves to the driver";

/// A gap is shorter than this, so something else in its stretch is written.
const STRETCH: usize = 16;

/// One item of memory, in which a run has left other results than were captured.
pub struct Disagreement<'a> {
    folder: &'a Folder,
    index: usize,
    tolerance: f64,
    code: Vec<Code>,
    before: Bytes,
    expected: Bytes,
    actual: &'a [u8],
}

impl<'a> Disagreement<'a> {
    pub fn new(folder: &'a Folder, index: usize, run: &'a Run, tolerance: f64) -> Result<Self> {
        let (memory, actual) = (&folder.launch.memory[index], &*run.memory[index]);
        let (before, expected) = (folder.before(memory)?, folder.after(memory)?);
        Ok(Self { folder, index, tolerance, code: folder.code()?, before, expected, actual })
    }

    /// The freedom that explains all of it. Finding that may take more runs.
    pub(crate) fn excuse(&self, pair: &mut Pair) -> Option<&'static str> {
        self.is_reordered()
            .then_some(REORDERED)
            .or_else(|| self.is_in_gaps(pair).then_some(IN_GAPS))
            .or_else(|| self.is_from_filtering(pair).then_some(FILTERED))
    }

    fn source_has(&self, sign: fn(&[u8]) -> bool) -> bool {
        self.code.iter().flat_map(Code::texts).any(sign)
    }

    fn agree(&self, expected: &[u8], actual: &[u8]) -> bool {
        let versions = Versions { before: &self.before, expected, actual };
        let agreement = compare(&self.folder.launch, self.index, versions, self.tolerance);
        !matches!(agreement, Agreement::Differs(_))
    }

    fn agrees_apart_from(&self, is_left_out: impl Fn(usize) -> bool) -> bool {
        let (expected, actual) = (&*self.expected, self.actual);
        let byte = |at: usize| match actual[at] != expected[at] && is_left_out(at) {
            true => expected[at],
            false => actual[at],
        };
        self.agree(expected, &Vec::from_iter((0..actual.len()).map(byte)))
    }

    pub fn is_reordered(&self) -> bool {
        let Self { before, expected, actual, .. } = self;
        self.source_has(calls_atomic) && Versions { before, expected, actual }.are_permutations()
    }

    /// A compiler is free to write or to skip the padding of a structure.
    fn is_in_gaps(&self, pair: &mut Pair) -> bool {
        let (before, results) = (&*self.before, [&*self.expected, self.actual]);
        let is_kept = |side: usize, at: usize| results[side][at] == before[at];
        if self.folder.launch.memory[self.index].element.is_some()
            || !self.agrees_apart_from(|at| is_kept(0, at) || is_kept(1, at))
        {
            return false;
        }
        // A byte that is written with the value that it had looks skipped, until it starts as another.
        let inverted = pair.run(self.folder, Variation::Inverted(self.index));
        let is_written = |side: usize, at: usize| {
            let has_changed = |run: &Run| run.memory[self.index][at] != !before[at];
            !is_kept(side, at) || inverted[side].as_ref().is_some_and(has_changed)
        };
        let is_gap = |side: usize, at: usize| {
            let start = at - at % STRETCH;
            let mut stretch = start..before.len().min(start + STRETCH);
            !is_written(side, at) && stretch.any(|near| is_written(side, near))
        };
        self.agrees_apart_from(|at| is_gap(0, at) || is_gap(1, at))
    }

    /// Many devices blend pixels with weights of only 8 bits.
    fn is_from_filtering(&self, pair: &mut Pair) -> bool {
        let launch = &self.folder.launch;
        let is_linear = |argument: &Argument| matches!(argument.value, Value::Sampler { filter, .. } if filter.0 == CL_FILTER_LINEAR);
        let may_filter = launch.memory.iter().any(Memory::is_image)
            && (launch.arguments.iter().any(is_linear) || self.source_has(names_linear_filter));
        match may_filter.then(|| pair.run(self.folder, Variation::Unfiltered)) {
            Some([Some(first), Some(second)]) => {
                self.agree(&first.memory[self.index], &second.memory[self.index])
            }
            _ => false,
        }
    }
}
