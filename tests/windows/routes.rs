//! The three ways to a driver that Wine lacks, on fakes of the system's calls. The settings are
//! described in `tests/fake/src/windows`.

use crate::prelude::*;

const ARCHITECTURE: &str = if usize::BITS == 32 { "x86" } else { "x64" };

/// With a driver `z` in the `Vendors` key, which must always be found.
#[track_caller]
fn found(settings: &str) -> String {
    let bed = Bed::default();
    bed.fake(&format!(r"on12\{ARCHITECTURE}\OpenCLOn12"), "name=on12");
    bed.machine(settings, "a b c d").driver("z", "").platforms()
}

#[test]
fn the_four_routes_come_in_their_order_and_a_driver_is_listed_once() {
    assert_eq!(found("adapters=c|c; devices=10DE:b|10DE:c|1002:z; packages=on12"), "c b z on12");
    assert_eq!(found("adapters=c; devices=10DE:b; packages=on12"), "c b on12 z");
}

#[test]
fn empty_replies_leave_the_vendors_key() {
    assert_eq!(found(""), "z");
}

#[test]
fn lists_that_fail_leave_the_vendors_key() {
    assert_eq!(found("adapters=a; devices=10DE:b; packages=on12; listing=fails"), "z");
}

#[test]
fn a_list_that_has_grown_is_asked_for_again() {
    assert_eq!(found("adapters=a; devices=10DE:b; listing=grows"), "a b z");
}

#[test]
fn adapters_come_in_dxgis_order_and_then_in_the_kernels() {
    assert_eq!(found("adapters=a|b|c|d; dxgi=9|2|0"), "c a b d z");
    assert_eq!(found("adapters=b|a"), "b a z");
}

#[test]
fn an_adapter_may_name_a_list_or_nothing() {
    assert_eq!(found("adapters=a:absent|b:multi|c:failed|c:empty|d"), "b d z");
}

#[test]
fn an_adapter_that_fails_costs_no_other() {
    assert_eq!(found("adapters=a:fickle|b"), "b z");
}

#[test]
fn a_path_may_be_long() {
    let bed = Bed::default();
    let folder = ["é".repeat(90), "ü".repeat(90)].join(r"\");
    bed.fake(&format!(r"{folder}\a"), "name=a");
    assert_eq!(bed.machine(&format!(r"adapters={folder}\a"), "").platforms(), "a");
}

#[test]
fn handles_are_closed_and_dxgi_is_asked_only_where_there_is_a_choice() {
    assert_eq!(found("trace; adapters=a|a|b:absent; dxgi=1|0"), "all closed; a z");
    assert_eq!(found("trace; adapters=a|b; dxgi=1|0"), "all closed; all closed; b a z");
}

#[test]
fn a_device_that_fails_or_needs_a_restart_is_passed_over() {
    for how in ["gone", "mute", "keyless", "restart", "14", "expand"] {
        assert_eq!(
            found(&format!("devices=10DE:a:{how}|1002:b:multi|8086:c:43")),
            "b c z",
            "{how}"
        );
    }
}

#[test]
fn a_software_component_stands_in_for_its_display() {
    let children = "audio:a|component:-|component:b:restart|component:c|component:d";
    assert_eq!(found(&format!("devices=8086:-|{children}")), "c z");
    assert_eq!(found("devices=8086:a|component:b|1002:-:restart|component:c"), "a z");
}

#[test]
fn the_package_is_the_first_that_has_a_driver_for_this_architecture() {
    assert_eq!(found("packages=broken|resources|on12"), "on12 z");
}

#[test]
fn the_log_says_where_each_driver_was_found() {
    let mut bed = Bed::default();
    bed.machine("adapters=a; devices=10DE:b", "a b");
    let log = bed.log("debug");
    for words in [
        "display adapter 0 -> ",
        r"PCI\VEN_10DE&DEV_0001\0 -> ",
        "D3DMappingLayers_8wekyb3d8bbwe: not there",
    ] {
        assert!(log.contains(words), "{log}");
    }
}
