//! The selectors in a list of devices.

use crate::device_filter::print_devices;
use crate::prelude::*;

/// `nv` has two GPUs and a CPU; `soft` has a GPU and a CPU, on a platform with digits in its name.
fn with_choice(list: &str) -> Bed {
    let mut bed = Bed::default();
    bed.set("OCL_ICD_VISIBLE_DEVICES", list).driver("nv", "gpus=2; uuid=17; bus=193");
    bed.driver("soft", "gpus=1; name=pipe (LLVM 15.0.6, 256 bits)");
    bed
}

fn devices(bed: &Bed) -> String {
    bed.run(print_devices::<CL_DEVICE_TYPE_ALL>)
        .lines()
        .replace("/dev", "")
        .replace(" (LLVM 15.0.6, 256 bits)", "")
}

#[test]
fn each_form_picks_its_devices() {
    for (list, expected) in [
        ("0", "nv0"),
        ("4, 01", "pipe1; nv1"),
        ("256", "pipe0 pipe1"),
        ("gpu:2,CPU:0", "pipe0; nv2"),
        ("soft:1", "pipe1"),
        (if cfg!(unix) { "NV.icd:gpu" } else { "NV.dll:gpu" }, "nv0 nv1"),
        ("soft:all,nv:cpu:0", "pipe0 pipe1; nv2"),
        ("soft", "pipe0 pipe1"),
        ("uuid:1101", "nv1"),
        ("UUID:GPU-1100abab-abab-abab-abab-abababababab", "nv0"),
        ("pci:c1:02.0,pci:00000000:C1:00.0", "nv2 nv0"),
        ("!cpu", "nv0 nv1; pipe0"),
        ("gpu,!0", "nv1; pipe0"),
        ("! pipe (LLVM 15.0.6, 256 bits)/dev0,!nv:gpu", "nv2; pipe1"),
        ("uuid:xyz,pci:1,uuid:,!,0", "nv0"),
    ] {
        assert_eq!(devices(&with_choice(list)), expected, "{list}");
    }
}

#[test]
fn amds_own_queries_give_an_address_and_a_board_name() {
    for (list, settings, expected) in [
        ("pci:e2:00.0", "", "amd1"),
        ("pci:0003:e1:00.0", "", "amd0"),
        ("7100", "", "amd1"),
        ("amd,!radeon rx 7000", "", "amd1"),
        ("pci:e2:00.0,nv:0", "amd_topology=0", "nv0"),
        ("pci:0003:c1:00.0,nv:1", "", "nv1"),
    ] {
        let settings = format!("gpus=2; cpus=0; amd_bus=225; {settings}");
        assert_eq!(devices(with_choice(list).driver("amd", &settings)), expected, "{list}");
    }
}

#[test]
fn a_colon_in_a_name_is_part_of_it() {
    assert_eq!(devices(with_choice("gfx:1").driver("amd", "name=gfx:1")), "gfx:10");
}

#[test]
fn a_list_that_names_only_drivers_loads_no_other() {
    assert_eq!(
        devices(with_choice("soft:all,nv:0,!cpu").driver("bad", "on_load=crash")),
        "pipe0; nv0"
    );
}

#[test]
fn an_index_across_drivers_loads_all_of_them() {
    assert_eq!(devices(&with_choice("soft:all,!1:0")), "pipe1");
}

#[test]
fn a_list_that_matches_nothing_names_its_items_and_what_exists() {
    for (list, words) in [
        ("tpu,9", ["matches tpu, 9;", "nv:2 (nv/dev2)"]),
        ("nv:7", ["matches nv:7;", "soft (not loaded)"]),
    ] {
        let hint = with_choice(list).list().stderr;
        assert!(
            hint.lines().count() == 1 && words.iter().all(|word| hint.contains(word)),
            "{hint}"
        );
    }
}
