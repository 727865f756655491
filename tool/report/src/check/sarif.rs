//! `check --sarif`: the report in SARIF 2.1.0, from which a code review shows findings at their lines.

use ocl_loader_model::rule::Rule;
use ocl_loader_session::origin::Origin;
use ocl_loader_session::symbols::Place;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// A finding or a leak.
pub struct Entry<'a> {
    pub rule: Rule,
    /// `error`, `warning` or `note`.
    pub level: &'static str,
    pub text: String,
    pub stack: &'a [Place],
    /// Further stacks, each with what happened there, such as "created at".
    pub related: Vec<(&'a str, &'a [Place])>,
}

/// In a message, SARIF takes `{0}` for a placeholder, and `[text](1)` for a link.
fn message(text: &str) -> Value {
    json!({"text": text.replace('{', "{{").replace('}', "}}").replace("](", "] (")})
}

fn percent_encoded(path: &Path) -> String {
    let encode = |byte: &u8| match char::from(*byte) {
        letter if std::path::is_separator(letter) => "/".into(),
        letter if letter.is_ascii_alphanumeric() || "-._~".contains(letter) => letter.to_string(),
        _ => format!("%{byte:02X}"),
    };
    path.as_os_str().as_encoded_bytes().iter().map(encode).collect()
}

/// Relative to `here` for a file inside that folder, and else absolute.
fn uri(file: &Path, here: &Path) -> String {
    // The compiler may have reached the file through a link, or through `..`.
    let real = |path: &Path| path.canonicalize().unwrap_or(path.into());
    match real(&here.join(file)).strip_prefix(real(here)) {
        Ok(relative) => percent_encoded(relative),
        Err(_) => format!("file:///{}", percent_encoded(&here.join(file)).trim_start_matches('/')),
    }
}

/// The line to show a stack at: the innermost in the current folder that is the user's own, or else
/// the innermost of all. `None` for a stack without lines.
fn location(stack: &[Place], here: &Path) -> Option<Value> {
    let lines = stack.iter().filter_map(|place| {
        let uri = uri(place.file.as_ref()?.as_ref(), here);
        let is_foreign = place.origin != Origin::Own || uri.starts_with("file:");
        Some((is_foreign, uri, place.line?.max(1)))
    });
    let (_, uri, line) = lines.min_by_key(|(is_foreign, ..)| *is_foreign)?;
    Some(
        json!({"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line}}}),
    )
}

fn result(entry: &Entry, here: &Path) -> Value {
    let mut related = Vec::new();
    for (label, stack) in &entry.related {
        if let Some(mut location) = location(stack, here) {
            location["id"] = json!(related.len());
            location["message"] = message(label);
            related.push(location);
        }
    }
    json!({
        "ruleId": entry.rule.identifier(),
        "level": entry.level,
        "message": message(&entry.text),
        "locations": Vec::from_iter(location(entry.stack, here)),
        "relatedLocations": related,
    })
}

/// `notes` say what was not examined, and `gaps` are those of them that are about lost calls.
/// `is_complete` is false if that may hide a finding.
pub fn log(entries: &[Entry], notes: &[String], gaps: &[String], is_complete: bool) -> Value {
    let here = std::env::current_dir().unwrap_or(PathBuf::from("."));
    let rules = BTreeSet::from_iter(entries.iter().map(|entry| entry.rule.identifier()));
    let level = |note| if gaps.contains(note) { "error" } else { "warning" };
    let notes = notes.iter().map(|note| json!({"level": level(note), "message": message(note)}));
    json!({
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "ocl-loader",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": Vec::from_iter(rules.iter().map(|rule| json!({"id": rule}))),
            }},
            "invocations": [{
                "executionSuccessful": is_complete,
                "toolExecutionNotifications": Vec::from_iter(notes),
            }],
            "results": Vec::from_iter(entries.iter().map(|entry| result(entry, &here))),
        }],
    })
}
