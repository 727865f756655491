//! One suppression, and the findings that it is matched against.

use ocl_loader_discovery::Printable;
use ocl_loader_discovery::selection::matches;
use ocl_loader_model::rule::Rule;
use ocl_loader_session::stack::up_to_runner;
use ocl_loader_session::symbols::Place;
use std::path::Path;

/// As a caller, this stands for any number of frames.
pub const ANY_FRAMES: &str = "...";

/// A finding or a leak, with no line or address in it, so that it is the same after a rebuild.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subject {
    pub rule: Rule,
    /// The OpenCL function of a finding.
    pub call: Option<String>,
    pub kernel: Option<String>,
    /// The kind of a leaked object.
    pub object: Option<String>,
    /// From the call outwards. Each frame has several names, the one that we write first.
    pub callers: Vec<Vec<String>>,
    /// How many of those are not a test runner's, whose frames change with its version and options.
    pub steady_callers: usize,
}

/// Each part is a pattern, in which `*` stands for any text. A part that is missing fits anything.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Entry {
    pub rule: String,
    pub call: Option<String>,
    pub kernel: Option<String>,
    pub object: Option<String>,
    /// The frames that the stack starts with.
    pub callers: Vec<String>,
}

fn names(place: &Place) -> Vec<String> {
    let file = place.file.as_ref().and_then(|file| Path::new(file).file_name()?.to_str());
    let function = place.function_name();
    let both = file.zip(function).map(|(file, function)| format!("{file}:{function}"));
    let mut names =
        [function.map(String::from), both, file.map(String::from), place.library.clone()];
    // Python's names repeat from file to file, as `<module>` does.
    if place.is_python() {
        names.swap(0, 1);
    }
    names.into_iter().flatten().collect()
}

/// The names of a stack's frames.
fn callers(stack: &[Place]) -> Vec<Vec<String>> {
    let mut callers = Vec::from_iter(stack.iter().map(names));
    // How many nameless frames a library has in a row changes with each build.
    callers.dedup();
    callers
}

/// A pattern for this name that fits on a line, and reads back as itself.
fn pattern_for(name: &str) -> String {
    let is_awkward =
        |letter: char| Printable::must_escape(letter) || (letter.is_whitespace() && letter != ' ');
    let mut pattern = name.replace(is_awkward, "*").replace(" #", "*#");
    if pattern.starts_with([' ', '#']) || pattern == ANY_FRAMES {
        pattern.replace_range(..1, "*");
    }
    if pattern.is_empty() || pattern.ends_with(' ') {
        pattern.pop();
        pattern.push('*');
    }
    pattern
}

impl Subject {
    pub(crate) fn new(rule: Rule, stack: &[Place]) -> Self {
        let (callers, steady_callers) = (callers(stack), callers(up_to_runner(stack)).len());
        Self { rule, call: None, kernel: None, object: None, callers, steady_callers }
    }
}

impl Entry {
    /// The narrowest entry that covers the subject in every run.
    pub fn new(subject: &Subject) -> Self {
        let first_name =
            |names: &Vec<String>| pattern_for(names.first().map_or("", String::as_str));
        Self {
            rule: subject.rule.identifier().into(),
            call: subject.call.as_deref().map(pattern_for),
            kernel: subject.kernel.as_deref().map(pattern_for),
            object: subject.object.as_deref().map(pattern_for),
            callers: subject.callers.iter().take(subject.steady_callers).map(first_name).collect(),
        }
    }

    pub fn covers(&self, subject: &Subject) -> bool {
        let fits = |pattern: &Option<String>, name: &Option<String>| {
            pattern
                .as_ref()
                .is_none_or(|pattern| matches(pattern, name.as_deref().unwrap_or_default()))
        };
        matches(&self.rule, subject.rule.identifier())
            && fits(&self.call, &subject.call)
            && fits(&self.kernel, &subject.kernel)
            && fits(&self.object, &subject.object)
            && self.fits_callers(&subject.callers)
    }

    fn fits_callers(&self, frames: &[Vec<String>]) -> bool {
        // Each number of frames that the patterns so far can stand for, in rising order.
        let mut ends = vec![0];
        for pattern in &self.callers {
            let Some(&least) = ends.first() else { break };
            let fits = |end: &usize| {
                frames
                    .get(*end)
                    .is_some_and(|names| names.iter().any(|name| matches(pattern, name)))
            };
            ends = match pattern.as_str() {
                ANY_FRAMES => (least..=frames.len()).collect(),
                _ => ends.into_iter().filter(fits).map(|end| end + 1).collect(),
            };
        }
        !ends.is_empty()
    }
}
