//! Seeded property tests of all that is parsed.

#[path = "../../../tests/common/seeded.rs"]
mod seeded;

use ocl_loader_api::{CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, cl_device_id};
use ocl_loader_discovery::choice::Choice;
use ocl_loader_discovery::devices::Device;
use ocl_loader_discovery::selector::{DeviceIndex, ListedPlatform};
use ocl_loader_discovery::{Entry, Printable, selection, stored};
use ocl_loader_os::{Registration, Variable};
use proptest::collection::vec;
use proptest::prelude::*;

const ITEM: &str = "gpu|cpu|all|p|[0-4]|(gpu|x|y|x:cpu|[0-2]):[0-2]|y:all|d[0-4]|uuid:0[0-4]|pci:[0-4]:0[.]0|[^!(,]{0,3}";

/// Tries every way to fill the stars.
fn matches_slowly(pattern: &[u8], name: &[u8]) -> bool {
    match pattern {
        [] => name.is_empty(),
        [b'*', rest @ ..] => (0..=name.len()).any(|skip| matches_slowly(rest, &name[skip..])),
        [first, rest @ ..] => name.first() == Some(first) && matches_slowly(rest, &name[1..]),
    }
}

/// Two platforms, each with a GPU and a CPU.
fn inventory() -> Vec<ListedPlatform> {
    let device = |number: u8, kind| Device {
        board: String::new(),
        id: cl_device_id::NULL,
        kind,
        name: format!("d{number}"),
        uuid: Some([number; 16]),
        pci: Some([0, number.into(), 0, 0]),
    };
    let platform = |driver: &str, name: &str, first| ListedPlatform {
        driver: driver.into(),
        name: name.into(),
        devices: vec![device(first, CL_DEVICE_TYPE_GPU), device(first + 1, CL_DEVICE_TYPE_CPU)],
    };
    vec![platform("x", "p", 0), platform("y", "q", 2)]
}

fn drivers() -> [Entry; 2] {
    ["x", "y"].map(|name| Registration::of_library(name.into(), Variable::Vendors).into())
}

fn picked(list: &str) -> Vec<DeviceIndex> {
    Choice::new(list.as_bytes(), None, &drivers())
        .and_then(|choice| choice.pick(&inventory()).devices)
        .unwrap_or_default()
}

proptest! {
    #![proptest_config(seeded::cases(1000))]

    #[test]
    fn wildcards_agree_with_a_slow_matcher(pattern in "[abé*]{0,7}", name in "[abé]{0,7}") {
        prop_assert_eq!(selection::matches(&pattern, &name), matches_slowly(pattern.as_bytes(), name.as_bytes()));
    }

    #[test]
    fn a_device_list_shows_what_its_items_show_once_each(items in vec(ITEM, 0..5)) {
        let mut apart = Vec::new();
        for position in items.iter().flat_map(|item| picked(item)) {
            apart.extend(Some(position).filter(|position| !apart.contains(position)));
        }
        prop_assert_eq!(picked(&items.join(",")), apart);
    }

    #[test]
    fn an_exclusion_takes_away_exactly_what_its_item_picks(first in ITEM, second in ITEM) {
        prop_assume!(!first.trim_ascii().is_empty());
        let mut expected = picked(&first);
        expected.retain(|position| !picked(&second).contains(position));
        prop_assert_eq!(picked(&format!("!{second},{first}")), expected);
    }

    #[test]
    fn a_driver_that_a_list_does_not_need_changes_nothing(items in vec("!?(x|y|gpu):(0|all)|!?[0-3]|!?1:1", 1..4)) {
        let choice = Choice::new(items.join(",").as_bytes(), None, &drivers()).unwrap();
        let names = |platforms: &[ListedPlatform]| {
            Vec::from_iter(choice.pick(platforms).devices.unwrap().iter().map(|(platform, device)| platforms[*platform].devices[*device].name.clone()))
        };
        let needed = inventory().into_iter().zip(drivers()).filter(|(_, driver)| choice.needs(driver));
        prop_assert_eq!(names(&Vec::from_iter(needed.map(|(platform, _)| platform))), names(&inventory()));
    }

    #[test]
    fn a_stored_line_survives_any_way_of_typing_it(
        program in "[a-z/=é*]([a-z/=é ]*[a-z])?",
        list in "[a-z!]([a-z0-9:,! ]*[a-z0-9])?",
        blanks in vec("[ \t]{0,2}", 2),
        quote in "[\"']?",
        comment in "([ \t]#[ -~]*)?",
    ) {
        let line = format!("{program}{}={}{quote}{list}{quote}{comment}", blanks[0], blanks[1]);
        prop_assert_eq!(stored::parse_line(line.as_bytes()), Ok((program.as_bytes(), list.as_bytes())));
    }

    #[test]
    fn printable_text_has_no_control_character(text in any::<Vec<char>>()) {
        let shown = Printable(&String::from_iter(text)).to_string();
        prop_assert!(!shown.chars().any(char::is_control));
    }
}
