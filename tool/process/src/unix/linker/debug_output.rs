//! Builds a [`Trace`] from what glibc prints under `LD_DEBUG=files,libs`.
//!
//! This is only for the tool's own probes, whose stderr is the tool's pipe. It has the exact words of
//! each error, which the audit library is not told. A user's program must never get it: the dynamic
//! linker keeps writing to a descriptor that the program may have reused.

use super::trace::{CACHE, Search, Trace};
use std::path::Path;

pub const VARIABLE: (&str, &str) = ("LD_DEBUG", "files,libs");
pub const OUTPUT_VARIABLE: &str = "LD_DEBUG_OUTPUT";

/// The text of one of the dynamic linker's lines, which start with the process's number.
fn body(line: &str) -> Option<&str> {
    let (number, text) = line.trim_start_matches(' ').split_once(":\t")?;
    number.parse::<u32>().is_ok().then_some(text)
}

/// `libx.so [0]` is `libx.so` in namespace 0.
fn without_namespace(text: &str) -> &str {
    text.rsplit_once(" [").map_or(text, |(name, _)| name)
}

impl Trace {
    /// False for a line that is not the dynamic linker's.
    pub fn take_line(&mut self, line: &str) -> bool {
        let Some(text) = body(line) else { return false };
        self.read(text.trim_start());
        true
    }

    fn read(&mut self, text: &str) {
        let route = match text.split_once("\t\t(") {
            Some((_, route)) => route.strip_suffix(')'),
            None => text.starts_with("search cache=").then_some(CACHE),
        };
        if let (Some(route), Some(search)) = (route, self.searches.last_mut()) {
            search.route = Some(route.into());
        } else if let (Some(file), Some(search)) =
            (text.strip_prefix("trying file="), self.searches.last_mut())
        {
            search.candidate = Some(file.into());
        } else if let Some((name, event)) =
            text.strip_prefix("file=").and_then(|rest| rest.split_once(";  "))
        {
            self.read_event(without_namespace(name), event);
        } else if let Some(file) = text.strip_prefix("calling init: ") {
            self.update(file, |search| search.has_started = true);
        } else if let Some(opened) = text.strip_prefix("opening file=") {
            self.update(without_namespace(opened), |search| search.has_started = true);
        } else if let Some((file, error)) = text.split_once(": error: ") {
            self.read_error(file, error);
        }
    }

    fn read_event(&mut self, name: &str, event: &str) {
        let opener = event.strip_prefix("dynamically loaded by ");
        if let Some(by) = opener.or(event.strip_prefix("needed by ")) {
            if event.ends_with("(relocation dependency)") {
                return;
            }
            // A dependency with no `dlopen` under way belongs to a program that is starting.
            let is_under_way = |search: &Search| {
                search.found.is_some() && !search.has_started && !search.was_closed
            };
            let under_way = self.last_open.filter(|root| is_under_way(&self.searches[*root]));
            self.last_open = opener.map(|_| self.searches.len()).or(under_way);
            let (name, by) = (name.into(), without_namespace(by).into());
            self.searches.push(Search { name, by, root: self.last_open, ..Search::default() });
        } else if event == "generating link map" {
            if let Some(search) = self.searches.last_mut().filter(|search| search.name == name) {
                search.found = Some(search.candidate.take().unwrap_or(name.into()));
            }
        } else if event == "destroying link map" {
            self.update(name, |search| search.was_closed = true);
        }
    }

    /// A failed `dlsym` is reported in the same way, but only once the library has started.
    fn read_error(&mut self, file: &str, error: &str) {
        let message = error.split_once(": ").map_or(error, |(_, message)| message);
        let message = format!(
            "{file}: {}",
            message.trim_end_matches(" (fatal)").trim_end_matches(" (continued)")
        );
        let open = self.last_open.map(|index| &mut self.searches[index]);
        if let Some(search) = open.filter(|search| !search.has_started) {
            search.error.get_or_insert(message);
        }
    }

    fn update(&mut self, file: &str, change: fn(&mut Search)) {
        let is_it = |search: &&mut Search| search.found.as_deref() == Some(Path::new(file));
        if let Some(search) = self.searches.iter_mut().rfind(is_it) {
            change(search);
        }
    }
}
