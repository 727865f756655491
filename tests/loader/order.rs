//! The order of platforms.

use crate::prelude::*;

fn mixed() -> Bed {
    let bed = Bed::default();
    bed.driver("a", "cpus=0").driver("b", "").driver("c", "accelerators=1").driver("d", "cpus=2");
    bed.driver("e", "gpus=1; cpus=0").driver("f", "gpus=2; cpus=0");
    bed
}

#[test]
fn gpus_then_cpus_then_devices() {
    assert_eq!(mixed().platforms(), "f e d c b a");
}

#[test]
fn sorting_can_be_turned_off() {
    assert_eq!(mixed().set("OCL_ICD_PLATFORM_SORT", "none").platforms(), "a b c d e f");
}

#[test]
fn equals_go_by_file_name_in_byte_order() {
    let bed = Bed::default();
    for name in ["m", "a9", "Z", "a10", "b"] {
        bed.driver(name, "");
    }
    assert_eq!(bed.platforms(), "Z a10 a9 b m");
}

#[test]
fn listed_libraries_come_first_and_are_not_asked_for_devices() {
    let mut bed = mixed();
    bed.fake("x", "on_devices=crash");
    bed.fake("y", "on_devices=crash; gpus=1");
    assert_eq!(bed.set("OCL_ICD_FILENAMES", "@/x.so::@/y.so").platforms(), "x y f e d c b a");
}

#[test]
fn a_single_platform_is_not_asked_for_devices() {
    assert_eq!(Bed::default().driver("a", "on_devices=crash").platforms(), "a");
}
