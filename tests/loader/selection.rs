//! `OCL_ICD_DRIVERS_SELECT` and `OCL_ICD_DRIVERS_DISABLE`.

use crate::prelude::*;

const SELECT: &str = "OCL_ICD_DRIVERS_SELECT";
const DISABLE: &str = "OCL_ICD_DRIVERS_DISABLE";

fn vendors() -> Bed {
    let bed = Bed::default();
    bed.driver("NVIDIA", "gpus=1")
        .driver("intel-cpu", "")
        .driver("intel-gpu", "gpus=2")
        .driver("pocl", "");
    bed
}

#[test]
fn select_gives_the_order() {
    assert_eq!(vendors().set(SELECT, "POCL, *gpu,nv*").platforms(), "pocl intel-gpu NVIDIA");
}

#[test]
#[cfg(unix)]
fn within_an_item_the_best_equipped_come_first() {
    for (value, expected) in [
        ("pocl,nvidia", "pocl NVIDIA"),
        (" POCL.icd , ,Nvidia.ICD,", "pocl NVIDIA"),
        ("intel*", "intel-gpu intel-cpu"),
        ("pocl,*", "pocl intel-gpu NVIDIA intel-cpu"),
        ("*-c*,nothing", "intel-cpu"),
        (",", "intel-gpu NVIDIA intel-cpu pocl"),
    ] {
        let outcome = vendors().set(SELECT, value).list();
        assert_eq!((outcome.lines().as_str(), outcome.stderr.as_str()), (expected, ""), "{value}");
    }
}

#[test]
fn disabling_wins() {
    assert_eq!(
        vendors().set(SELECT, "intel*,pocl").set(DISABLE, "*gpu").platforms(),
        "intel-cpu pocl"
    );
}

#[test]
fn a_driver_that_is_left_out_is_never_loaded() {
    for (variable, value) in [(SELECT, "a"), (DISABLE, "bad")] {
        assert_eq!(
            Bed::default()
                .set(variable, value)
                .driver("a", "")
                .driver("bad", "on_load=crash")
                .platforms(),
            "a"
        );
    }
}

#[test]
fn a_listed_library_goes_by_its_file_name() {
    let mut bed = vendors();
    bed.fake("extra", "");
    assert_eq!(
        bed.set("OCL_ICD_FILENAMES", "@/extra.so").set(SELECT, "pocl,extra.so").platforms(),
        "pocl extra"
    );
}

#[test]
fn a_variable_that_leaves_nothing_says_so_in_one_line() {
    for (variable, value) in [(SELECT, "typo"), (DISABLE, "*"), ("OCL_ICD_VISIBLE_DEVICES", "7:0")]
    {
        let mut bed = vendors();
        let hint = bed.set(variable, value).list().stderr;
        assert!(
            hint.lines().count() == 1 && hint.contains(&format!("{variable}={value}")),
            "{hint}"
        );
        assert_eq!(bed.set("OCL_ICD_LOG", "off").list().stderr, "");
    }
}
