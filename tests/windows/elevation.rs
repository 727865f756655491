//! An elevated process, as every one is under Wine.

use crate::prelude::*;

fn elevated() -> Bed {
    let mut bed = Bed::default();
    bed.set(ELEVATED, "1").driver("a", "").driver("b", "");
    bed
}

#[test]
fn it_ignores_the_variables_that_name_code() {
    let mut bed = elevated();
    bed.set("OCL_ICD_FILENAMES", bed.fake("listed", "on_load=crash")).layer("top", "on_load=crash");
    assert_eq!(bed.platforms(), "a b");
    let log = bed.log("warn");
    assert_eq!(log.matches("ignored, because the process is elevated").count(), 2, "{log}");
}

#[test]
fn it_obeys_choices() {
    assert_eq!(elevated().set("OCL_ICD_DRIVERS_SELECT", "b,a").platforms(), "b a");
    assert_eq!(elevated().set("OCL_ICD_VISIBLE_DEVICES", "1").platforms(), "b");
    let bed = elevated();
    bed.write("home/.config/OpenCL/choices/x.conf", "* = b:0");
    assert_eq!(bed.platforms(), "b");
}

#[test]
fn it_takes_the_inspection_layer_from_its_own_folder_when_asked() {
    let mut bed = elevated();
    bed.fake(r"lib\ocl_inspect", "name=own; renames");
    bed.fake("ocl_inspect", "on_load=crash");
    assert_eq!(bed.platforms(), "a b");
    assert_eq!(bed.set("OCL_LOADER_INSPECT", "check:x").platforms(), "own own");
}
