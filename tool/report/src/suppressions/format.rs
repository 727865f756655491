//! The text of a file of suppressions. Users keep these files, so every later release must read them.
//!
//! ```text
//! version 1
//!
//! # Why this is fine.
//! suppress allocation-size
//!   call clCreateBuffer
//!   from make_buffer
//!   from ...
//!   from test_too_large
//! ```

use super::Entry;
use anyhow::{Context, Result, bail, ensure};
use ocl_loader_discovery::selection::matches;
use ocl_loader_model::api::{Function, Kind};
use ocl_loader_model::rule::{FORMER_RULES, Rule};

const VERSION: &str = "1";

/// What a new file starts with.
pub fn header() -> String {
    format!(
        "# What `ocl-loader check --suppressions` leaves out. `from` names the callers, innermost first.\n\
         # Delete a line to widen an entry. * stands for any text, and `from ...` for any frames.\n\
         version {VERSION}\n"
    )
}

impl std::fmt::Display for Entry {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        writeln!(out, "suppress {}", self.rule)?;
        for (keyword, value) in
            [("call", &self.call), ("kernel", &self.kernel), ("object", &self.object)]
        {
            value.iter().try_for_each(|value| writeln!(out, "  {keyword} {value}"))?;
        }
        self.callers.iter().try_for_each(|caller| writeln!(out, "  from {caller}"))
    }
}

/// `None` for a file with nothing but comments, which has no version yet.
pub fn parse(text: &[u8]) -> Result<Option<Vec<Entry>>> {
    ensure!(
        !matches!(text, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]),
        "the file is saved as UTF-16; it must be UTF-8"
    );
    let mut entries = None;
    for (number, line) in ocl_loader_os::lines(text) {
        parse_line(line, &mut entries).with_context(|| format!("line {number}"))?;
    }
    Ok(entries)
}

fn parse_line(line: &[u8], entries: &mut Option<Vec<Entry>>) -> Result<()> {
    let comment = line.windows(2).position(|pair| matches!(pair, [b' ' | b'\t', b'#']));
    let line = std::str::from_utf8(&line[..comment.unwrap_or(line.len())])
        .context("this is not UTF-8")?
        .trim();
    let (keyword, value) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let (keyword, value) = (keyword.to_ascii_lowercase(), value.trim_start());
    // It may come again, in files that were joined.
    if keyword == "version" {
        ensure!(value == VERSION, "this release reads version {VERSION}, and not `{value}`");
        entries.get_or_insert_default();
        return Ok(());
    }
    let entries = entries
        .as_mut()
        .with_context(|| format!("a file of suppressions starts with `version {VERSION}`"))?;
    ensure!(
        ["suppress", "call", "kernel", "object", "from"].contains(&&*keyword),
        "expected suppress, call, kernel, object or from, but found `{line}`"
    );
    ensure!(!value.is_empty(), "`{keyword}` needs a name after it");
    let is_meant = |name: &str| matches(value, name);
    if keyword == "suppress" {
        ensure!(
            Rule::ALL
                .iter()
                .map(|rule| rule.identifier())
                .chain(FORMER_RULES.iter().copied())
                .any(is_meant),
            "there is no rule `{value}`; a finding has its rule in brackets"
        );
        entries.push(Entry { rule: value.into(), ..Entry::default() });
        return Ok(());
    }
    let Some(entry) = entries.last_mut() else {
        bail!("`{keyword}` needs a line `suppress RULE` before it")
    };
    let part = match &*keyword {
        "call" => {
            ensure!(
                Function::ALL.iter().any(|call| is_meant(call.name())),
                "there is no OpenCL function `{value}`"
            );
            &mut entry.call
        }
        "object" => {
            let nouns = Vec::from_iter((0..).map_while(Kind::from_index).map(Kind::noun));
            ensure!(
                nouns.iter().any(|noun| is_meant(noun)),
                "`{value}` is none of: {}",
                nouns.join(", ")
            );
            &mut entry.object
        }
        "kernel" => &mut entry.kernel,
        _ => {
            entry.callers.push(value.into());
            return Ok(());
        }
    };
    ensure!(
        part.replace(value.into()).is_none(),
        "this entry has a `{keyword}` already; start another with `suppress`"
    );
    Ok(())
}
