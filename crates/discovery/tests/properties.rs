//! Seeded property tests of all that is parsed.

use ocl_loader_api::{CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, Object, cl_device_id};
use ocl_loader_discovery::devices::Device;
use ocl_loader_discovery::visible::{Choice, pick};
use ocl_loader_discovery::{
    Printable, Settings, Suffix, Variable, entry_file, library_file, selection,
};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn every_variable_set_to(value: &[u8]) -> Settings {
    Settings::new(None, |_| Some(value.into()))
}

/// Tries every way to fill the stars.
fn matches_slowly(pattern: &[u8], name: &[u8]) -> bool {
    match pattern {
        [] => name.is_empty(),
        [b'*', rest @ ..] => (0..=name.len()).any(|skip| matches_slowly(rest, &name[skip..])),
        [first, rest @ ..] => name.first() == Some(first) && matches_slowly(rest, &name[1..]),
    }
}

/// Two platforms, each with a GPU and a CPU.
fn inventory() -> Vec<(String, Vec<Device>)> {
    let device = |id: usize, kind| Device {
        id: cl_device_id(Object(id as _)),
        kind,
        name: format!("d{id}"),
    };
    let devices =
        |first| vec![device(first, CL_DEVICE_TYPE_GPU), device(first + 1, CL_DEVICE_TYPE_CPU)];
    vec![("p".into(), devices(0)), ("q".into(), devices(2))]
}

fn picked_names(value: &str) -> Vec<String> {
    let choices = Choice::from_settings(&every_variable_set_to(value.as_bytes()));
    pick(&choices, &inventory())
        .into_iter()
        .flat_map(|(_, devices)| devices)
        .map(|device| device.name)
        .collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_name_survives_any_way_of_saving_it(
        before in "\u{FEFF}?([ \t]*(#[ -~]*)?(\n|\r\n|\r)){0,3}[ \t]*",
        name in "[a-z/é]([ -~é]*[!-~])?",
        after in "[ \t]*((\n|\r\n)[ -~\n]*)?",
    ) {
        let text = format!("{before}{name}{after}");
        prop_assert_eq!(entry_file::parse(text.as_bytes()).ok(), Some(name.as_bytes()));
    }

    #[test]
    fn any_file_gives_one_clean_line_or_a_verdict(text in vec(prop_oneof![any::<u8>(), Just(b'\n'), Just(b' '), Just(b'#')], 0..40)) {
        if let Ok(name) = entry_file::parse(&text) {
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
    fn wildcards_agree_with_a_slow_matcher(pattern in "[abé*]{0,7}", name in "[abé]{0,7}") {
        prop_assert_eq!(selection::matches(&pattern, &name), matches_slowly(pattern.as_bytes(), name.as_bytes()));
    }

    #[test]
    fn a_suffix_ends_the_names_that_end_with_it(start in "[ab]{0,9}", end in "[ab]{0,10}", other in "[ab]{0,10}") {
        let name = start + &end;
        for suffix in [end, other] {
            let expected = !suffix.is_empty() && name.ends_with(&suffix);
            prop_assert_eq!(Suffix::new(suffix.as_bytes()).ends(name.as_bytes()), expected);
        }
    }

    #[test]
    fn a_device_list_shows_what_its_items_show_once_each(items in vec("gpu|cpu|all|p|[0-2]:[0-2]|d[0-4]|.{0,3}", 0..5)) {
        let mut together = picked_names(&items.join(","));
        let mut apart = Vec::from_iter(items.iter().flat_map(|item| picked_names(item)));
        prop_assert_eq!(together.first(), apart.first());
        together.sort();
        apart.sort();
        apart.dedup();
        prop_assert_eq!(together, apart);
    }

    #[test]
    fn printable_text_has_no_control_character(text in any::<Vec<char>>()) {
        let shown = Printable(&String::from_iter(text)).to_string();
        prop_assert!(!shown.chars().any(char::is_control));
    }

    #[test]
    fn no_library_is_truncated_at_the_largest_size(class in 1_u8..3, order in 1_u8..3, rest in vec(prop_oneof![any::<u8>(), 0_u8..2], 0..300)) {
        let head = [&[0x7F, b'E', b'L', b'F', class, order, 1], &rest[..]].concat();
        prop_assert!(!library_file::is_truncated(&head, u64::MAX));
    }
}
