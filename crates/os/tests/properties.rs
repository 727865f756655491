//! Seeded property tests of the files and variables that are parsed.

#![cfg(unix)]

#[path = "../../../tests/common/seeded.rs"]
mod seeded;

use ocl_loader_os::unix::{entry_file, library_file};
use ocl_loader_os::{Settings, Variable};
use proptest::collection::vec;
use proptest::prelude::*;

fn every_variable_set_to(value: &[u8]) -> Settings {
    Settings::new(None, |_| Some(value.into()))
}

/// The head of a 64-bit, little-endian library with segments of these kinds, offsets and sizes.
fn library_head(segments: &[(u32, u64, u64)]) -> Vec<u8> {
    let mut head = vec![0; 64 + 56 * segments.len()];
    let mut put = |at: usize, bytes: &[u8]| head[at..][..bytes.len()].copy_from_slice(bytes);
    put(0, b"\x7FELF\x02\x01\x01");
    put(32, &[64]);
    put(54, &[56, 0, segments.len() as u8]);
    for (index, (kind, offset, size)) in segments.iter().enumerate() {
        put(64 + 56 * index, &kind.to_le_bytes());
        put(72 + 56 * index, &offset.to_le_bytes());
        put(96 + 56 * index, &size.to_le_bytes());
    }
    head
}

proptest! {
    #![proptest_config(seeded::cases(1000))]

    #[test]
    fn a_name_survives_any_way_of_saving_it(
        before in "\u{FEFF}?([ \t]*(#[ -~]*)?(\n|\r\n|\r)){0,3}[ \t]*",
        name in "[a-z/é]([ -~é]*[!-~])?",
        after in "[ \t]*((\n|\r\n)[ -~\n]*)?",
    ) {
        let text = format!("{before}{name}{after}");
        prop_assert_eq!(entry_file::parse(text.as_bytes()), Some(name.as_bytes()));
    }

    #[test]
    fn any_file_gives_one_clean_line_or_a_verdict(text in vec(prop_oneof![any::<u8>(), Just(b'\n'), Just(b' '), Just(b'#')], 0..40)) {
        if let Some(name) = entry_file::parse(&text) {
            prop_assert!(name == name.trim_ascii() && !matches!(name, [] | [b'#', ..]));
            prop_assert!(!name.iter().any(|byte| b"\0\r\n".contains(byte)));
        }
    }

    #[test]
    fn a_colon_list_keeps_its_items(items in vec("[a-z /]{0,5}", 0..6)) {
        let paths = every_variable_set_to(items.join(":").as_bytes()).paths(Variable::Vendors);
        let expected = items.iter().filter(|item| !item.is_empty()).map(String::as_bytes);
        prop_assert!(paths.iter().map(|path| path.as_bytes()).eq(expected));
    }

    #[test]
    fn a_comma_list_of_any_bytes_has_only_clean_words(value in vec(prop_oneof![any::<u8>(), Just(b','), Just(b' ')], 0..40)) {
        for word in every_variable_set_to(&value).words(Variable::Select) {
            prop_assert!(!word.is_empty() && word == word.trim_ascii() && !word.contains(','));
            prop_assert!(!word.bytes().any(|byte| byte.is_ascii_uppercase()));
        }
    }

    #[test]
    fn a_library_is_truncated_exactly_where_its_last_segment_is_cut(
        last in (1000_u64..9000, 1_u64..9000),
        before in vec((Just(1_u32), 0_u64..500, 0_u64..500), 0..3),
        not_loaded in vec((2_u32..8, any::<u64>(), any::<u64>()), 0..3),
    ) {
        let head = library_head(&[before, vec![(1, last.0, last.1)], not_loaded].concat());
        let end = last.0 + last.1;
        prop_assert!(library_file::is_truncated(&head, end - 1) && !library_file::is_truncated(&head, end));
    }

    #[test]
    fn a_longer_file_is_never_more_truncated(class in 1_u8..3, order in 1_u8..3, rest in vec(prop_oneof![any::<u8>(), 0_u8..2], 0..300), size in 1_u64..1 << 40) {
        let head = [&[0x7F, b'E', b'L', b'F', class, order, 1], &rest[..]].concat();
        prop_assert!(library_file::is_truncated(&head, size) || !library_file::is_truncated(&head, size + 1));
    }
}
