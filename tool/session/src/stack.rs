//! Which frames of a stack matter to the user, and how a stack is shown.

use crate::origin::{Origin, is_in_package};
use crate::symbols::{Place, Symbols, shortened};
use ocl_loader_process::inside::{LOADERS, RUNTIMES};
use ocl_loader_terminal::output::{DIM, PLAIN, Page};
use ocl_loader_wire::Frame;
use std::path::Path;

/// How many frames get a line each. The outer ones follow in short form.
const MOST_LINES: usize = 6;
const WIDTH: usize = 100;

fn is_in_library(frame: &Frame, name_start: &str) -> bool {
    let Frame::Native { file, .. } = frame else { return false };
    let name = Path::new(file).file_name().unwrap_or_default().as_encoded_bytes();
    name.get(..name_start.len())
        .is_some_and(|name| name.eq_ignore_ascii_case(name_start.as_bytes()))
}

impl Symbols {
    /// From the program's call out to `main`, without the frames of the loader and of bindings.
    pub fn stack(&mut self, frames: &[Frame]) -> Vec<Place> {
        let is_runtime = |frame: &Frame| RUNTIMES.iter().any(|name| is_in_library(frame, name));
        let frames = match frames {
            // The program's entry point has called the runtime, and that has called `main`.
            [inner @ .., runtime, Frame::Native { .. }] if is_runtime(runtime) => inner,
            _ => frames,
        };
        let frames = frames.iter().skip_while(|frame| is_in_library(frame, LOADERS));
        let mut places = Vec::new();
        for frame in frames.filter(|frame| !is_runtime(frame)) {
            places.extend_from_slice(self.places(frame));
        }
        let innermost = places.first().cloned();
        if places.iter().any(Place::is_python) {
            trim_python(&mut places);
        } else if let Some(main) = places.iter().position(is_main) {
            places.truncate(main + 1);
        }
        places.retain(|place| place.origin != Origin::Binding);
        if places.is_empty() { innermost.into_iter().collect() } else { places }
    }
}

fn is_main(place: &Place) -> bool {
    matches!(place.function.as_deref(), Some("main" | "wmain" | "WinMain" | "wWinMain"))
}

fn trim_python(places: &mut Vec<Place>) {
    // Of native code, only the user's own extension says more than the Python line does.
    places
        .retain(|place| place.is_python() || (place.origin == Origin::Own && place.line.is_some()));
    // Code that was made at run time, in a "file" such as `<string>`, belongs to whoever runs it.
    for index in (1..places.len()).rev() {
        let is_generated =
            places[index - 1].file.as_ref().is_some_and(|file| file.starts_with('<'));
        if is_generated && places[index].origin == Origin::Binding {
            places[index - 1].origin = Origin::Binding;
        }
    }
    let outermost = places.iter().rposition(|place| place.origin == Origin::Own);
    mark_generated_code(places);
    // The frames above the user's code, such as those of pytest, are the same in every stack.
    if let Some(outermost) = outermost.filter(|index| places[*index].origin == Origin::Own) {
        places.truncate(outermost + 1);
    }
    // Stored suppressions may name the frames that are left, so those are only marked.
    mark_test_runner(places);
}

/// Code from `exec` has a name such as `<string>` and no file to open, so it is not the user's line.
/// Code that the user typed has such names too.
fn mark_generated_code(places: &mut [Place]) {
    const TYPED: [&str; 4] = ["<stdin>", "<python-input-", "<ipython-input-", "<doctest "];
    // The outermost frames are the script, as with `python -c`. The workers of xdist and of
    // multiprocessing start that way too, so the same name further in is not the script.
    let script = places.last().and_then(|outermost| outermost.file.clone());
    for place in places.iter_mut().rev().skip_while(|place| place.file == script) {
        let Some(file) = &place.file else { continue };
        let is_typed = TYPED.iter().any(|start| file.starts_with(start));
        if file.starts_with('<') && !is_typed {
            place.origin = place.origin.max(Origin::Library);
        }
    }
}

/// Marks the frames above a test, and takes the test's file for the user's even if it is installed.
fn mark_test_runner(places: &mut [Place]) {
    let is_in = |place: &Place, packages: &[&str]| {
        place.file.as_ref().is_some_and(|file| is_in_package(file.as_ref(), packages))
    };
    // A test may itself call into pytest or unittest, as `assertRaises` does, but not into pluggy.
    let pytest = places.iter().position(|place| is_in(place, &["pluggy"]));
    let unittest = || places.iter().rposition(|place| is_in(place, &["unittest"]));
    let Some(runner) = pytest.or_else(unittest) else { return };
    let is_test = |place: &Place| !is_in(place, &["_pytest", "unittest"]);
    let Some(test) = places[..runner].iter().rposition(is_test) else { return };
    let test_file = places[test].file.clone();
    for (index, place) in places.iter_mut().enumerate() {
        if index > test {
            place.origin = Origin::Runner;
        } else if place.file == test_file && place.origin == Origin::Library {
            place.origin = Origin::Own;
        }
    }
}

/// Such as `step:41`.
fn short_form(place: &Place) -> String {
    match (place.function_name().map(shortened), place.line) {
        (Some(function), Some(line)) => format!("{function}:{line}"),
        (Some(function), None) => function,
        (None, _) => place.to_string(),
    }
}

/// The frames that are the same however the tests are started.
pub fn up_to_runner(stack: &[Place]) -> &[Place] {
    let runner = stack.iter().position(|place| place.origin == Origin::Runner);
    &stack[..runner.unwrap_or(stack.len())]
}

/// Shows a stack, up to any test runner. `label` says what happened there, such as "created at".
pub fn put_stack(page: &mut Page, label: &str, stack: &[Place]) {
    let stack = up_to_runner(stack);
    let Some((first, callers)) = stack.split_first() else { return };
    page.line(PLAIN, format_args!("  {label} {first}"));
    let in_full = if stack.len() <= MOST_LINES + 1 { callers.len() } else { MOST_LINES - 1 };
    let (near, far) = callers.split_at(in_full);
    for place in near {
        page.line(DIM, format_args!("    called from {place}"));
    }
    let mut line = String::new();
    let first_own = stack.iter().find(|place| place.origin == Origin::Own);
    for place in far {
        // However deep a library is, the user's line must be easy to find.
        let name = if Some(place) == first_own { place.to_string() } else { short_form(place) };
        if !line.is_empty() && line.len() + name.len() > WIDTH {
            page.line(DIM, std::mem::take(&mut line));
        }
        line += if line.is_empty() { "    called from " } else { ", from " };
        line += &name;
    }
    if !line.is_empty() {
        page.line(DIM, line);
    }
}
