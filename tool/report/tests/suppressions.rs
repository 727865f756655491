//! Seeded property tests of the files of suppressions.

#[path = "../../../tests/common/seeded.rs"]
mod seeded;

use ocl_loader_model::rule::Rule;
use ocl_loader_report::suppressions::{Entry, Subject, format};
use proptest::collection::vec;
use proptest::prelude::*;

fn subject(rule: Rule, kernel: Option<String>, callers: &[String]) -> Subject {
    let steady_callers = callers.len();
    let callers = callers.iter().map(|name| vec![name.clone()]).collect();
    Subject { rule, call: Some("clFlush".into()), kernel, object: None, callers, steady_callers }
}

/// Says in the plainest way what a list of callers means.
fn fits(patterns: &[String], frames: &[String]) -> bool {
    match patterns {
        [] => true,
        [first, rest @ ..] if first == "..." => {
            (0..=frames.len()).any(|n| fits(rest, &frames[n..]))
        }
        [first, rest @ ..] => frames.first() == Some(first) && fits(rest, &frames[1..]),
    }
}

proptest! {
    #![proptest_config(seeded::cases(1000))]

    #[test]
    fn a_written_entry_reads_back_and_covers_its_finding(
        rule in proptest::sample::select(Rule::ALL),
        names in vec("[a.*# \t\r\n\0\x1b\u{85}\u{a0}\u{feff}<:é]{0,5}|\\.\\.\\.", 1..5),
    ) {
        let subject = subject(rule, Some(names[0].clone()), &names[1..]);
        let entry = Entry::new(&subject);
        prop_assert!(entry.covers(&subject));
        let text = format::header() + &entry.to_string();
        prop_assert_eq!(format::parse(text.as_bytes()).unwrap(), Some(vec![entry]));
    }

    #[test]
    fn callers_fit_from_the_call_outwards(callers in vec("a|b|\\.\\.\\.", 0..6), frames in vec("a|b", 0..6)) {
        let entry = Entry { rule: "leak".into(), callers: callers.clone(), ..Entry::default() };
        prop_assert_eq!(entry.covers(&subject(Rule::Leak, None, &frames)), fits(&callers, &frames));
    }

    #[test]
    fn any_text_is_read_or_has_a_line_named(
        lines in vec("(version|suppress|call|from|kernel|object|#|é)?[ \t]?(1|leak|\\*|#|é)?", 0..6),
    ) {
        if let Err(error) = format::parse(format!("version 1\n{}", lines.join("\n")).as_bytes()) {
            prop_assert!(error.to_string().starts_with("line "));
        }
    }
}
