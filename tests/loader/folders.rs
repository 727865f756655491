//! The default folders, and how they merge.

use crate::prelude::*;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

const USER: &str = "home/.config/OpenCL/vendors";
const PREFIX: &str = "etc/OpenCL/vendors";

/// The driver `name`, registered as `folder/file`.
fn place(bed: &Bed, folder: &str, file: &str, name: &str) {
    bed.entry(&format!("{folder}/{file}"), bed.fake(name, ""));
}

#[test]
fn all_are_merged_by_file_name() {
    let bed = Bed::with_default_folders();
    for (folder, name) in [(USER, "d"), (PREFIX, "b"), ("system", "c"), ("share", "a")] {
        place(&bed, folder, &format!("{name}.icd"), name);
    }
    assert_eq!(bed.platforms(), "a b c d");
}

#[test]
fn an_earlier_folder_overrides_a_later_one() {
    let bed = Bed::with_default_folders();
    for (folder, name) in
        [("share", "share"), ("system", "system"), (PREFIX, "prefix"), (USER, "user")]
    {
        place(&bed, folder, "gpu.icd", name);
        assert_eq!(bed.platforms(), name);
    }
}

#[test]
fn an_empty_file_or_a_link_to_dev_null_masks() {
    let bed = Bed::with_default_folders();
    bed.driver("a", "on_load=crash").driver("b", "on_load=crash").driver("c", "");
    bed.write(format!("{USER}/a.icd"), "");
    bed.link(&format!("{USER}/b.icd"), "/dev/null");
    assert_eq!(bed.platforms(), "c");
}

#[test]
fn xdg_config_home_replaces_the_home_folder_if_it_is_absolute() {
    let mut bed = Bed::with_default_folders();
    place(&bed, USER, "a.icd", "home");
    place(&bed, "xdg/OpenCL/vendors", "a.icd", "xdg");
    assert_eq!(bed.set("XDG_CONFIG_HOME", "@/xdg").platforms(), "xdg");
    assert_eq!(bed.set("XDG_CONFIG_HOME", "xdg").platforms(), "home");
}

#[test]
fn a_folder_that_everyone_can_write_to_is_ignored() {
    for folder in [USER, PREFIX] {
        let mut bed = Bed::with_default_folders();
        place(&bed, folder, "a.icd", "a");
        fs::set_permissions(bed.path(folder), Permissions::from_mode(0o1777)).unwrap();
        let outcome = bed.set("OCL_ICD_LOG", "warn").list();
        assert!(outcome.lines().is_empty() && outcome.stderr.contains("everyone can write"));
    }
}

#[test]
fn variables_replace_all_of_them() {
    for variable in ["OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH"] {
        let mut bed = Bed::with_default_folders();
        for (folder, name) in [(USER, "a"), (PREFIX, "b"), ("system", "c"), ("named", "d")] {
            place(&bed, folder, &format!("{name}.icd"), name);
        }
        assert_eq!(bed.set(variable, "@/named").platforms(), "d");
    }
}

#[test]
fn the_system_layer_folder_is_read() {
    let bed = Bed::with_default_folders();
    bed.entry("system/x.lay", bed.fake("layer", "renames"));
    assert_eq!(bed.driver("a", "").platforms(), "layer");
}

#[test]
fn the_users_layer_folder_overrides_the_systems() {
    let bed = Bed::with_default_folders();
    bed.entry("home/.config/OpenCL/layers/x.lay", bed.fake("mine", "renames"));
    bed.entry("system/x.lay", bed.fake("layer", "on_init=crash"));
    assert_eq!(bed.driver("a", "").platforms(), "mine");
}

#[test]
#[cfg(target_os = "linux")]
fn the_prefix_is_where_the_loader_is_whatever_folder_the_program_moves_to() {
    let bed = Bed::with_default_folders();
    for prefix in ["start", "elsewhere"] {
        bed.copy(format!("{prefix}/lib/libOpenCL.so.1"), built::relocated_loader());
        place(&bed, &format!("{prefix}/{PREFIX}"), "a.icd", prefix);
    }
    bed.run_bare(|| {
        std::env::set_current_dir("start").unwrap();
        let cl = Loader::open_as_named("lib/libOpenCL.so.1".as_ref());
        std::env::set_current_dir("../elsewhere").unwrap();
        assert_eq!(cl.platform_name(cl_platform_id::NULL), "start");
    });
}
