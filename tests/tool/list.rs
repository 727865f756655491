//! `list` and `layers`.

use crate::prelude::*;

#[test]
fn shows_indices_devices_drivers_and_files() {
    let outcome = new_bed().driver("big", "gpus=1; icd2; on_start=say").tool(&["list"]).ok();
    let expected = "\
0  big  (driver big, system/big.icd)
   0:0  gpu  big/dev0
   0:1  cpu  big/dev1
1  good  (driver good, system/good.icd)
   1:0  cpu  good/dev0
";
    assert_eq!((outcome.stdout.as_str(), outcome.stderr.as_str()), (expected, ""));
}

fn platforms(bed: &Bed) -> Value {
    serde_json::from_str::<Value>(&bed.tool(&["list", "--json"]).ok().stdout).unwrap()["platforms"]
        .take()
}

#[test]
fn obeys_the_device_filter_and_the_layers_and_keeps_the_indices() {
    let mut bed = new_bed();
    bed.set("OCL_ICD_VISIBLE_DEVICES", "1:0").driver("big", "gpus=1");
    let mut expected = json!([{
        "index": 1, "name": "good", "version": "OpenCL 3.1 fake",
        "driver": "good", "file": "system/good.icd", "library": bed.path("good.so"),
        "devices": [{ "index": "1:0", "type": "cpu", "name": "good/dev0" }],
    }]);
    assert_eq!(platforms(&bed), expected);
    expected[0]["name"] = "renamed".into();
    assert_eq!(platforms(bed.layer("renamed", "renames")), expected);
}

#[test]
fn survives_drivers_that_crash_and_hang() {
    let mut bed = new_bed();
    bed.driver("a", "on_devices=crash").driver("b", "on_load=hang").driver("c", "on_unload=crash");
    let outcome = bed.layer("top", "").tool(&["list", "--timeout", "2"]).ok();
    assert!(outcome.stdout.starts_with("0  good") && outcome.stdout.lines().count() == 2);
    for warning in ["a crashes", "b hangs", "c crashes"] {
        assert!(outcome.stderr.contains(warning), "{}", outcome.stderr);
    }
}

#[test]
fn points_to_the_doctor_when_it_is_empty() {
    let outcome = new_bed().driver("good", "error=-5").tool(&["list"]).ok();
    assert!(outcome.stdout.is_empty() && outcome.stderr.contains("ocl-loader doctor"));
}

#[test]
fn layers_are_listed_in_calling_order_under_both_names() {
    let mut bed = new_bed();
    assert_eq!(bed.tool(&["layers"]).ok().lines(), "No layers.");
    let outcome = bed
        .layer("inner", "")
        .layer("broken", "error=-5")
        .layer("outer", "")
        .tool(&["layers"])
        .ok();
    let names = outcome.stdout.lines().filter_map(|line| line.split(' ').next());
    assert_eq!(Vec::from_iter(names), ["outer", "inner"]);
    assert!(outcome.stderr.contains("broken.so"));
    let alias = bed.link("bin/cllayerinfo", built::relocated_tool());
    assert_eq!(bed.execute(&mut bed.command(alias)).ok().stdout, outcome.stdout);
}
