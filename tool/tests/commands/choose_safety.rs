//! `choose` loses nothing of the user's: no line, no link and no protection.

use crate::choose::FILE;
use crate::prelude::*;

const CLEAR: [&str; 4] = ["choose", "--for", "app", "--clear"];
const STORE: [&str; 4] = ["choose", "--for", "app", "good"];

fn text(bed: &Bed, file: &str) -> String {
    fs::read_to_string(bed.path(file)).unwrap()
}

#[test]
fn every_other_byte_is_kept_whatever_ends_a_line() {
    let bed = new_bed();
    for end in ["\n", "\r\n", "\r", "\0"] {
        for mark in ["", "\u{FEFF}"] {
            // Only at the start of the file is a byte order mark no part of the name.
            let rest = format!("# note{end}{end}\u{FEFF}app = cpu{end} kept = cpu # why");
            bed.write(FILE, format!("{mark}app = cpu{end} 'app'=gpu # old{end}{rest}"));
            assert!(bed.tool(&CLEAR).ok().stdout.contains("It was: 'app'=gpu # old"));
            assert_eq!(text(&bed, FILE), format!("{mark}{rest}"));

            bed.tool(&STORE).ok();
            let end = end.replace('\0', "\n");
            assert_eq!(text(&bed, FILE), format!("{mark}{rest}{end}app = good{end}"));
            assert!(bed.tool(&["choose", "--for", "app"]).ok().stdout.contains(".conf:5)"));
        }
    }
}

#[test]
fn a_link_that_leads_nowhere_stays() {
    for target in ["gone", "00-choose.conf"] {
        let bed = new_bed();
        let link = bed.link(FILE, target);
        bed.tool(&CLEAR);
        assert_refused(&bed, &STORE, "leads to no file");
        assert_eq!(link.read_link().unwrap().to_str(), Some(target));
    }
}

#[test]
fn chains_of_links_and_hard_links_still_lead_to_one_file() {
    let bed = new_bed();
    let real = bed.write("dotfiles/real", "app = a rather long name\nkept = cpu\n");
    set_mode(real.clone(), 0o640);
    bed.link(FILE, bed.link("dotfiles/link", "real"));
    let mode = real.metadata().unwrap().permissions();
    bed.tool(&["choose", "cpu"]).ok();
    fs::hard_link(&real, bed.path("twin")).unwrap();
    bed.tool(&CLEAR).ok();
    for name in [FILE, "dotfiles/real", "twin"] {
        assert_eq!(text(&bed, name), "kept = cpu\n* = cpu\n");
    }
    assert_eq!(real.metadata().unwrap().permissions(), mode);
    assert_eq!(bed.path("dotfiles").read_dir().unwrap().count(), 2);
}

#[test]
fn a_read_only_file_is_not_replaced() {
    let bed = new_bed();
    set_mode(bed.write(FILE, "app = cpu\n"), 0o444);
    assert_refused(&bed, &CLEAR, "read-only");
    assert_refused(&bed, &STORE, "read-only");
    assert_eq!(text(&bed, FILE), "app = cpu\n");
}

/// A pipe stands in for `/dev/null`, which a regression would replace if the tests run as root.
#[test]
fn what_is_no_regular_file_is_not_replaced() {
    let bed = new_bed();
    bed.link(FILE, bed.pipe("pipe"));
    assert_refused(&bed, &STORE, "regular file");
    assert!(!bed.path("pipe").is_file());
}

#[test]
fn clearing_nothing_makes_nothing() {
    let bed = new_bed();
    bed.tool(&CLEAR).ok();
    assert!(!bed.path(FILE).parent().unwrap().exists());
}
