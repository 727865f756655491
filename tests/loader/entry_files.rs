//! `.icd` files as people save them.

use crate::prelude::*;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

/// `@` in `content` stands for the driver's path.
#[track_caller]
fn assert_loads(content: &str) {
    let bed = Bed::default();
    bed.write("vendors/a.icd", content.replace('@', bed.fake("a", "").to_str().unwrap()));
    assert_eq!(bed.platforms(), "a", "{content:?}");
}

#[test]
fn with_or_without_a_final_newline() {
    ["@", "@\n"].into_iter().for_each(assert_loads);
}

#[test]
fn saved_on_windows() {
    ["@\r\n", "\u{FEFF}@\r\n"].into_iter().for_each(assert_loads);
}

#[test]
fn with_blanks_comments_and_later_lines() {
    [" \t@ \n", "\n\n@\n\n", "# ours\n  # old.so\n@\n", "@\nsecond.so\n", "@\0junk"]
        .into_iter()
        .for_each(assert_loads);
}

#[test]
fn a_relative_path_starts_at_the_file() {
    assert_loads("../a.so");
}

#[test]
fn a_bare_name_goes_to_the_dynamic_linker() {
    let bed = Bed::default();
    bed.link("lib/libbare.so.1", bed.fake("a", ""));
    assert_eq!(bed.register("a", "libbare.so.1").platforms(), "a");
}

#[test]
fn names_are_bytes() {
    let bed = Bed::default();
    let library = bed.path(OsStr::from_bytes(b"caf\xE9 #1.so"));
    std::os::unix::fs::symlink(bed.fake("a", ""), &library).unwrap();
    bed.write(OsStr::from_bytes(b"vendors/\xFF.icd"), library.as_os_str().as_bytes());
    assert_eq!(bed.platforms(), "a");
}

#[test]
fn only_the_icd_ending_counts() {
    let bed = Bed::default();
    for name in ["a.icd.disabled", "a.icd~", "a.txt", "icd"] {
        bed.entry(&format!("vendors/{name}"), bed.fake("a", ""));
    }
    assert_eq!(bed.platforms(), "");
}

#[test]
fn the_size_limit_is_64_kib() {
    for (size, expected) in [(65536, "a"), (65537, "")] {
        let bed = Bed::default();
        let line = format!("{}\n", bed.fake("a", "").display());
        bed.write("vendors/a.icd", format!("{line}{}", " ".repeat(size - line.len())));
        assert_eq!(bed.platforms(), expected);
    }
}

#[test]
fn the_examples_are_single_lines() {
    let files = built::source_root().join("vendors.d-examples").read_dir().unwrap();
    let paths = files.map(|file| file.unwrap().path());
    let examples =
        Vec::from_iter(paths.filter(|path| path.extension().is_some_and(|end| end == "icd")));
    assert!(examples.len() >= 6);
    for example in examples {
        let content = std::fs::read_to_string(&example).unwrap();
        assert!(
            matches!(content.split_once('\n'), Some((name, "")) if name.contains(".so")),
            "{example:?}"
        );
    }
}
