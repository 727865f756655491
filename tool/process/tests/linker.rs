//! What dynamic linkers say: known messages, and seeded property tests.

#![cfg(unix)]

#[path = "../../../tests/common/seeded.rs"]
mod seeded;

use ocl_loader_process::unix::linker::message::{Complaint, parse};
use ocl_loader_process::unix::linker::trace::Trace;
use proptest::collection::vec;
use proptest::prelude::*;

fn read(lines: &[impl AsRef<str>]) -> Trace {
    let mut trace = Trace::default();
    lines.iter().for_each(|line| _ = trace.take_line(&format!("      4242:\t{}", line.as_ref())));
    trace
}

#[test]
fn a_failed_look_up_is_no_failure_to_load() {
    let trace = read(&[
        "file=/d.so [0];  dynamically loaded by /l.so [0]",
        "file=/d.so [0];  generating link map",
        "calling init: /d.so",
        "/d.so: error: symbol lookup error: undefined symbol: clFoo (fatal)",
    ]);
    assert_eq!(trace.failure(0), None);
}

proptest! {
    #![proptest_config(seeded::cases(500))]

    #[test]
    fn each_linkers_messages_give_their_names(name in "[a-z/.é_0-9]{1,12}", file in "/[a-z/. ]{1,12}") {
        for (text, complaint, has_file) in [
            (format!("{name}: cannot open shared object file: No such file or directory"), Complaint::Missing, false),
            (format!("/d.so: {file}: version `{name}' not found (required by /d.so)"), Complaint::Version, true),
            (format!("{file}: undefined symbol: {name}"), Complaint::Symbol, false),
            (format!("Error loading shared library {name}: No such file or directory (needed by {file})"), Complaint::Missing, false),
            (format!("Error loading shared library {name}: Permission denied"), Complaint::Denied, false),
            (format!("Error relocating {file}: {name}: symbol not found"), Complaint::Symbol, false),
            (format!("Shared object \"{name}\" not found, required by \"{file}\""), Complaint::Missing, false),
            (format!("{file}: version {name} required by /d.so not defined"), Complaint::Version, true),
            (format!("{file}: Undefined symbol \"{name}\""), Complaint::Symbol, false),
        ] {
            let message = parse(&text).unwrap();
            prop_assert_eq!((message.complaint, message.name, message.file), (complaint, &*name, if has_file { &*file } else { "" }));
        }
    }

    #[test]
    fn a_missing_dependency_is_blamed_on_its_own_dlopen(names in vec("/no/[a-z \\[\\]é]{1,8}", 1..5), broken in 0_usize..5) {
        let mut lines = Vec::new();
        for (index, name) in names.iter().enumerate() {
            lines.push(format!("file={name} [0];  dynamically loaded by /l.so [0]"));
            lines.push(format!("file={name} [0];  generating link map"));
            lines.extend(if index == broken { [format!("file=libgone.so [0];  needed by {name} [0]"), format!("file={name} [0];  destroying link map")] } else { [String::new(), format!("calling init: {name}")] });
        }
        let trace = read(&lines);
        let failures = Vec::from_iter(trace.opens().map(|index| trace.failure(index).map(|error| error.starts_with("libgone.so:"))));
        prop_assert_eq!(failures, Vec::from_iter((0..names.len()).map(|index| (index == broken).then_some(true))));
    }

    #[test]
    fn any_text_leaves_a_trace_that_can_be_asked(lines in vec("(file=a \\[0\\];  |trying file=|calling init: |a: error: )?(needed by |dynamically loaded by |generating link map)?.{0,4}", 0..12)) {
        let trace = read(&lines);
        for index in trace.opens() {
            prop_assert!(trace.searches[index].found.is_some() || trace.failure(index).is_some());
        }
    }
}
