//! Files of stored choices, and the lists of devices in them.

#![no_main]

use ocl_loader_api::cl_device_id;
use ocl_loader_discovery::choice::Choice;
use ocl_loader_discovery::devices::Device;
use ocl_loader_discovery::selector::ListedPlatform;
use ocl_loader_discovery::stored::parse_line;
use ocl_loader_os::{Registration, Variable, lines};
use std::collections::BTreeSet;

const DRIVERS: [&str; 2] = ["x", "y"];

fn platform(driver: &str) -> ListedPlatform {
    let device = |number: u8| Device {
        board: String::new(),
        id: cl_device_id::NULL,
        kind: 2 << number,
        name: format!("{driver} ({number})"),
        uuid: Some([number; 16]),
        pci: Some([0, number.into(), 0, 0]),
    };
    ListedPlatform {
        driver: driver.into(),
        name: "p".into(),
        devices: (0..3).map(device).collect(),
    }
}

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let entries =
        DRIVERS.map(|name| Registration::of_library(name.into(), Variable::Vendors).into());
    for (_, list) in lines(text).filter_map(|(_, line)| parse_line(line).ok()) {
        let Some(choice) = Choice::new(list, None, &entries) else { continue };
        let picked = choice.pick(&DRIVERS.map(platform)).devices.unwrap();
        assert_eq!(BTreeSet::from_iter(&picked).len(), picked.len());
        // A driver that is not loaded must have had no device to give.
        assert!(picked.iter().all(|(driver, _)| choice.needs(&entries[*driver])));
    }
});
