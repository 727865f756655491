//! Which frames of a stack matter to the user, and how a stack is shown.

use crate::origin::Origin;
use crate::symbols::{Place, Symbols};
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
    // The frames above the user's code, such as those of pytest, are the same in every stack.
    if let Some(outermost) = places.iter().rposition(|place| place.origin == Origin::Own) {
        places.truncate(outermost + 1);
    }
}

/// Such as `step:41`.
fn short_form(place: &Place) -> String {
    match (place.function_name(), place.line) {
        (Some(function), Some(line)) => format!("{function}:{line}"),
        (Some(function), None) => function.into(),
        (None, _) => place.to_string(),
    }
}

/// Shows a stack whole. `label` says what happened there, such as "created at".
pub fn put_stack(page: &mut Page, label: &str, stack: &[Place]) {
    let Some((first, callers)) = stack.split_first() else { return };
    page.line(PLAIN, format_args!("  {label} {first}"));
    let in_full = if stack.len() <= MOST_LINES + 1 { callers.len() } else { MOST_LINES - 1 };
    let (near, far) = callers.split_at(in_full);
    for place in near {
        page.line(DIM, format_args!("    called from {place}"));
    }
    let mut line = String::new();
    for name in far.iter().map(short_form) {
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
