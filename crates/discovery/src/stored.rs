//! Stored choices: lines of `PROGRAM = DEVICES`, where the program `*` is the default.

#![forbid(unsafe_code)]

use crate::choice::Choice;
use crate::entry::Entry;
use crate::report::log_line;
use log::Level;
use ocl_loader_os::prelude::*;
use ocl_loader_os::{ChoiceFiles, Settings, file_name, lines};
use ocl_loader_os::{is_same_program, program_paths, script_path, stored_choices};

pub const EVERY_PROGRAM: &[u8] = b"*";

pub struct StoredChoice {
    pub program: Vec<u8>,
    pub is_users: bool,
    pub choice: Choice,
}

/// All stored choices, the user's before the system's.
#[derive(Default)]
pub struct StoredChoices {
    pub choices: Vec<StoredChoice>,
    /// A message for each file or line that was ignored.
    pub faults: Vec<String>,
}

/// Splits a line into its program and its list of devices, or says what is wrong with it.
pub fn parse_line(line: &[u8]) -> Result<(&[u8], &[u8]), &'static str> {
    let starts_comment = |pair: &[u8]| pair[0].is_ascii_whitespace() && pair[1] == b'#';
    let line = &line[..line.windows(2).position(starts_comment).unwrap_or(line.len())];
    let equals = line.iter().rposition(|byte| *byte == b'=').ok_or("it has no =")?;
    match [&line[..equals], &line[equals + 1..]].map(unquote) {
        [[], _] => Err("it names no program"),
        [program, list] => Ok((program, list)),
    }
}

fn unquote(text: &[u8]) -> &[u8] {
    match text.trim_ascii() {
        // A no-break space, as in a line that was copied from a web page.
        [0xC2, 0xA0, rest @ ..] | [rest @ .., 0xC2, 0xA0] => unquote(rest),
        [b'"', inner @ .., b'"'] | [b'\'', inner @ .., b'\''] => inner,
        text => text,
    }
}

impl StoredChoices {
    pub fn read(settings: &Settings, drivers: &[Entry]) -> Self {
        let ChoiceFiles { files, faults } = stored_choices(settings);
        let mut store = Self { choices: Vec::new(), faults };
        for file in files {
            for (number, line) in lines(&file.text) {
                let place = format!("{}:{number}", file.place.display());
                let read = parse_line(line).and_then(|(program, list)| {
                    match Choice::new(list, Some(place.clone()), drivers) {
                        None => Err("it names no device"),
                        Some(choice) if choice.malformed().is_some() => Err("an item is malformed"),
                        Some(choice) => Ok(StoredChoice {
                            program: program.into(),
                            is_users: file.is_users,
                            choice,
                        }),
                    }
                });
                match read {
                    Ok(stored) => store.choices.push(stored),
                    Err(cause) => store.faults.push(format!("{place}: ignored, because {cause}")),
                }
            }
        }
        store
    }

    /// The choice for the program with these paths, which may be the interpreter of `script`.
    ///
    /// The user's go before the system's, then the script's before its interpreter's, then a full
    /// path before a file name. `*` comes last. Among equals, the first wins.
    pub fn take_for(mut self, script: Option<PathBuf>, paths: &[PathBuf]) -> Option<Choice> {
        // The lowest fits best.
        let distance = |StoredChoice { program, is_users, .. }: &StoredChoice| {
            let owner = if *is_users { 0 } else { 4 };
            for (kind, paths) in [(0, script.as_slice()), (2, paths)] {
                if paths.iter().any(|path| is_same_program(path.as_bytes(), program)) {
                    return Some(owner + kind);
                }
                if paths.iter().any(|path| is_same_program(file_name(path), program)) {
                    return Some(owner + kind + 1);
                }
            }
            (program == EVERY_PROGRAM).then_some(u8::MAX)
        };
        let fitting = self
            .choices
            .iter()
            .enumerate()
            .filter_map(|(index, stored)| Some((distance(stored)?, index)));
        let (_, best) = fitting.min()?;
        Some(self.choices.swap_remove(best).choice)
    }
}

/// The choice in effect for this process.
pub fn choice_in_effect(settings: &Settings, drivers: &[Entry]) -> Option<Choice> {
    Choice::of_variable(settings, drivers).or_else(|| {
        let store = StoredChoices::read(settings, drivers);
        store.faults.iter().for_each(|fault| log_line!(Level::Warn, "{fault}"));
        if store.choices.is_empty() {
            return None;
        }
        let paths = program_paths();
        store.take_for(paths.last().and_then(|executable| script_path(executable)), &paths)
    })
}
