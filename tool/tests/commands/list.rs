//! `list` and `layers`.

use crate::prelude::*;

#[test]
fn shows_indices_devices_drivers_and_files() {
    let outcome =
        new_bed().driver("big", "gpus=1; icd2; on_start=say; uuid=1; bus=2").tool(&["list"]).ok();
    let expected = "\
0  big  (driver big, system/big.icd)
   0:0  gpu  big/dev0
        uuid:0100abab-abab-abab-abab-abababababab  pci:0000:02:00.0  Fakers  1.5 GiB
   0:1  cpu  big/dev1
        big:1  uuid:0101abab-abab-abab-abab-abababababab  pci:0000:02:01.0  Fakers  1.5 GiB
1  good  (driver good, system/good.icd)
   1:0  cpu  good/dev0
        good:0  Fakers  1.5 GiB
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
        "devices": [{ "index": "1:0", "type": "cpu", "name": "good/dev0", "selector": "good:0",
            "board": null, "uuid": null, "pci": null, "vendor": "Fakers", "memory": 1_610_612_736 }],
    }]);
    assert_eq!(platforms(&bed), expected);
    expected[0]["name"] = "renamed".into();
    assert_eq!(platforms(bed.layer("renamed", "renames")), expected);
}

#[test]
fn survives_drivers_that_crash_and_hang() {
    let mut bed = new_bed();
    bed.driver("a", "on_devices=crash").driver("b", "on_load=hang").driver("c", "on_unload=crash");
    let outcome = bed.layer("top", "").tool(&["list", SHORT_TIMEOUT]).ok();
    assert!(outcome.stdout.starts_with("0  good") && outcome.stdout.lines().count() == 3);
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
    let alias = bed.link("bin/cllayerinfo", relocated_tool());
    assert_eq!(bed.execute(&mut bed.command(alias)).ok().stdout, outcome.stdout);
}

#[test]
fn whatever_it_prints_of_a_device_picks_that_device() {
    let bed = new_bed();
    bed.driver("gpu", "name=x (1, 2)")
        .driver("7", "gpus=1; cpus=0; uuid=1; bus=1")
        .driver("twin, b", "uuid=1; bus=2");
    bed.driver("zz", "uuid=3");
    for platform in platforms(&bed).as_array().unwrap() {
        let (device, driver) =
            (&platform["devices"][0], platform["driver"].as_str().unwrap().replace(',', "*"));
        for item in ["index", "selector", "name"].map(|field| device[field].as_str().unwrap()) {
            for options in [&[][..], &["--drivers", &driver]] {
                let mut run = bed.tool_command(&["run", "--devices", item]);
                assert_eq!(
                    bed.list_under(run.args(options).arg("--")).ok().lines(),
                    platform["name"],
                    "{item} {options:?}"
                );
            }
        }
    }
}

#[test]
fn says_which_choice_is_in_effect_and_what_it_misses() {
    let bed = new_bed();
    bed.write("choices/site.conf", "* = gpu,good:0\nbroken");
    let outcome = bed.tool(&["list"]).ok();
    assert!(outcome.stdout.contains("In effect: the choice gpu,good:0 in choices/site.conf:1"));
    assert!(
        outcome.stderr.contains("nothing matches gpu; the devices are: 0:0")
            && outcome.stderr.contains("site.conf:2")
    );
    bed.doctor().finding("bad-choice", &["site.conf:2"]);
}

#[test]
fn amds_board_and_address_are_shown() {
    let listed = new_bed().driver("amd", "gpus=1; cpus=0; amd_bus=194").tool(&["list"]).ok().stdout;
    assert!(listed.contains("amd/dev0 (Radeon RX 7000)\n        pci:c2:00.0  "), "{listed}");
}
