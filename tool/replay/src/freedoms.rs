//! Why results that differ may both be right: OpenCL leaves a driver some freedom, and bytes of an
//! unknown type have no tolerance. Such a difference gives no verdict, for or against.

use anyhow::Result;
use ocl_loader_capture::compare::{Difference, Results, Tolerance, median};
use ocl_loader_capture::decode::Folder;
use ocl_loader_capture::element::{Element, Scalar};
use ocl_loader_capture::encode::Code;
use ocl_loader_capture::format::{Argument, Memory, Value};
use ocl_loader_capture::source::{calls_atomic, imprecise_functions, names_linear_filter};
use ocl_loader_model::api::CL_FILTER_LINEAR;
use std::collections::BTreeSet;

const REORDERED: &str = "the results are the same values in another order, as atomics may give";
const OFF_BY_ONE: &str = "they differ by at most 1, as floats that were rounded to integers may; \
    --absolute-tolerance 1 accepts that";

fn with_two_digits(number: f64) -> f64 {
    format!("{number:.1e}").parse().unwrap_or(number)
}

/// What a launch's source and inputs leave up to the driver.
pub struct Freedoms<'a> {
    folder: &'a Folder,
    code: Vec<Code>,
}

impl<'a> Freedoms<'a> {
    pub fn of(folder: &'a Folder) -> Result<Self> {
        Ok(Self { folder, code: folder.code()? })
    }

    /// Why this difference in the memory with this index proves no fault. `None` if it does.
    pub fn doubt(
        &self,
        index: usize,
        results: Results,
        difference: &Difference,
        tolerance: Tolerance,
    ) -> Result<Option<String>> {
        let launch = &self.folder.launch;
        if self.source_has(calls_atomic) && results.are_permutations() {
            return Ok(Some(REORDERED.into()));
        }
        let Some(mut columns) = launch.memory[index].columns() else {
            return Ok(Some(launch.describe_unknown_type(index)));
        };
        let has_three_lanes = launch.memory[index].known_element().is_some_and(|it| it.lanes == 3);
        if has_three_lanes && difference.first.lane == Some(3) {
            let (name, scalar) =
                (difference.first.argument.unwrap_or(0), difference.first.type_name);
            return Ok(Some(format!(
                "only the fourth lanes differ, which are padding unless the vectors are packed; \
                 pass --type {name}={scalar}3 for padding, or --type {name}={scalar} for packed"
            )));
        }
        columns.retain(|column| column.gather(results.expected) != column.gather(results.actual));
        let (scalars, largest) = (columns.iter().map(|it| it.element.scalar), difference.largest);
        if !scalars.clone().all(Scalar::is_float) {
            let is_small = scalars.clone().all(|scalar| scalar.size() <= 2);
            let may_be_rounded = is_small && largest <= 1.0 && tolerance.relative > 0.0;
            return Ok(if may_be_rounded { Some(OFF_BY_ONE.into()) } else { None });
        }
        let medians = columns.iter().map(|column| {
            let (expected, actual) =
                (column.gather(results.expected), column.gather(results.actual));
            Results { expected: &expected, actual: &actual }.median_of_unequal(column.element)
        });
        let terms = medians.fold(self.typical_input()?, f64::max);
        if largest > scalars.map(|it| tolerance.relative_for(it)).fold(0.0, f64::max) * terms {
            return Ok(None);
        }
        let accepted = 10_f64.powf(largest.log10().ceil());
        let [largest, terms, accepted] = [largest, terms, accepted].map(with_two_digits);
        Ok(Some(format!(
            "they differ by at most {largest:?}, as sums of numbers around {terms:?} may when those \
             cancel; --absolute-tolerance {accepted:?} accepts that"
        )))
    }

    /// The median magnitude of the floats other than 0, in the input where that is largest.
    fn typical_input(&self) -> Result<f64> {
        let mut largest = 0.0;
        for memory in &self.folder.launch.memory {
            let is_float = |element: &Element| element.scalar.is_float();
            let Some(element) = memory.known_element().filter(is_float) else { continue };
            let before = self.folder.before(memory)?;
            let written = element.numbers(&before).filter(|(at, _)| !memory.is_unwritten(*at));
            let values = written.map(|(_, bytes)| element.scalar.value(bytes));
            largest = median(values.filter(|value| *value != 0.0)).max(largest);
        }
        Ok(largest)
    }

    /// Whether the kernel may read an image through a filter that blends pixels.
    pub(crate) fn may_filter(&self) -> bool {
        let launch = &self.folder.launch;
        let is_linear = |argument: &Argument| match argument.value {
            Value::Sampler { filter, .. } => filter.0 == CL_FILTER_LINEAR,
            _ => false,
        };
        launch.memory.iter().any(Memory::is_image)
            && (launch.arguments.iter().any(is_linear) || self.source_has(names_linear_filter))
    }

    /// The functions and build options in the kernel's program that trade precision for speed.
    pub fn imprecise(&self) -> Vec<String> {
        const OPTIONS: [&str; 2] = ["-cl-fast-relaxed-math", "-cl-unsafe-math-optimizations"];
        let mut found = BTreeSet::new();
        for code in &self.code {
            found.extend(
                code.texts().chain([code.options.as_bytes()]).flat_map(imprecise_functions),
            );
            let options = code.options.split_whitespace();
            found.extend(options.filter(|option| OPTIONS.contains(option)).map(String::from));
        }
        found.into_iter().collect()
    }

    fn source_has(&self, sign: fn(&[u8]) -> bool) -> bool {
        self.code.iter().flat_map(Code::texts).any(sign)
    }
}
