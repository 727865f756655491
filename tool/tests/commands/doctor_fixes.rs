//! A fix works where the doctor runs, or is not offered.

use crate::machine::{make_nodes, with_idle};
use crate::prelude::*;

#[test]
fn no_device_is_a_problem_with_a_fix() {
    let bed = new_bed();
    bed.tool(&["disable", "good"]).ok();
    assert_cured(&bed, "nothing-usable", &["enable good"]);
}

#[test]
fn no_package_is_offered_in_a_sandbox() {
    for sandbox in ["SNAP_INSTANCE_NAME", "FLATPAK_ID", "APPTAINER_CONTAINER"] {
        let mut bed = new_bed();
        bed.driver("good", "cpus=0").write("machine/etc/debian_version", "");
        assert_problem(&bed, "nothing-usable", &["apt install"]);
        assert!(assert_problem(bed.set(sandbox, "x"), "nothing-usable", &[])["fix"].is_null());
    }
}

#[test]
fn only_a_privileged_container_is_told_to_load_a_module() {
    let bed = with_idle("libnvidia-opencl.so.1");
    make_nodes(&bed, &["nvidiactl", "nvidia0"]);
    bed.write("machine/.dockerenv", "");
    bed.write("machine/proc/self/status", "CapBnd:\t00000000a80425fb\n");
    let finding = assert_problem(&bed, "no-device-file", &["on the host", "nvidia-modprobe"]);
    assert!(finding["fix"].is_null());
    bed.write("machine/proc/self/status", "CapBnd:\t000001ffffffffff\n");
    assert!(assert_problem(&bed, "no-device-file", &[])["fix"].is_string());
}

#[test]
fn a_sandbox_with_another_loader_needs_no_root() {
    let mut bed = new_bed();
    bed.patch(&bed.copy("lib/libOpenCL.so.1", built::relocated_loader()), "ocl-loader\0", "any");
    bed.link("machine/usr/local/nvidia/lib/libnvidia-opencl.so.1", bed.fake("new", "gpus=1"));
    assert_problem(&bed, "unregistered", &["add --system"]);
    let finding = assert_problem(bed.set("FLATPAK_ID", "x"), "unregistered", &[]);
    assert!(!finding.to_string().contains("--system"));
    assert_eq!(bed.after_fix(&finding).0["summary"]["devices"], 3);
}

#[test]
fn a_choice_is_undone_wherever_it_is_stored() {
    let own = "home/.config/OpenCL/choices/00-choose.conf";
    for (files, fix) in [
        (&[own][..], "choose --clear"),
        (&["home/.config/OpenCL/choices/50-site.conf"], "choose all"),
        (&["choices/00-choose.conf"], "choose all"),
        (&[own, "choices/site.conf"], "choose all"),
        (&["home/.config/OpenCL/choices/00-a.conf"], "export OCL_ICD_VISIBLE_DEVICES=all"),
    ] {
        let bed = new_bed();
        files.iter().for_each(|file| _ = bed.write(file, "* = !cpu\n"));
        assert_cured(&bed, "devices-hidden", &[fix]);
    }
    let mut bed = new_bed();
    set_mode(bed.write(own, "* = !cpu\n"), 0o444);
    assert_cured(&bed, "devices-hidden", &["export"]);
    assert_cured(bed.set("OCL_ICD_VISIBLE_DEVICES", "gpu"), "devices-hidden", &["export"]);
}

#[test]
fn rewriting_an_entry_keeps_an_earlier_backup() {
    let bed = new_bed();
    bed.write("system/x.icd", format!("'{}'\n", bed.fake("x", "").display()));
    let backup = bed.write("system/x.icd~", "earlier");
    assert_cured(&bed, "mistyped", &["quotes"]);
    assert_eq!(fs::read_to_string(backup).unwrap(), "earlier");
}
