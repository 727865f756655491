//! The doctor on folders, `.icd` files and libraries that do not load.

use crate::prelude::*;

fn with_bad(library: impl FnOnce(&Bed) -> std::path::PathBuf) -> Bed {
    let bed = new_bed();
    bed.register("bad", library(&bed));
    bed
}

fn patched(old: &str, new: &str) -> Bed {
    let bed = with_bad(|bed| bed.fake("bad", ""));
    bed.patch(&bed.path("bad.so"), old, new);
    bed
}

#[test]
fn no_folder_and_no_entries() {
    let bed = new_bed();
    bed.write("machine/etc/debian_version", "");
    fs::remove_file(bed.path("system/good.icd")).unwrap();
    bed.doctor().finding("no-entries", &["system", "apt install pocl-opencl-icd"]);
    fs::remove_dir(bed.path("system")).unwrap();
    assert!(!bed.doctor().finding("no-folder", &[USER]).is_null());
}

#[test]
fn a_variable_names_an_empty_folder() {
    assert_cured(
        new_bed().set("OCL_ICD_VENDORS", "@/vendors"),
        "no-entries",
        &["unset OCL_ICD_VENDORS"],
    );
}

#[test]
fn a_variable_names_a_path_that_does_not_exist() {
    for (value, verdict, fix) in [
        ("@/gone", "dead-path", "unset OCL_ICD_VENDORS"),
        ("@/gone.icd", "unreadable", "unset OCL_ICD_VENDORS"),
        ("libgone.so", "not-on-search-path", "unset OCL_ICD_VENDORS"),
        ("@/gone:system", "dead-path", "export OCL_ICD_VENDORS=system"),
    ] {
        assert_cured(new_bed().set("OCL_ICD_VENDORS", value), verdict, &[fix]);
    }
}

#[test]
fn a_folder_that_is_not_trusted() {
    let bed = new_bed();
    bed.write(format!("{USER}/note"), "");
    set_mode(bed.path(USER), 0o777);
    assert_cured(&bed, "untrusted-folder", &["everyone can write"]);
}

#[test]
fn an_unreadable_file_or_folder() {
    let bed = with_bad(|bed| bed.fake("bad", ""));
    bed.write("share/note", "");
    set_mode(bed.path("system/bad.icd"), 0);
    set_mode(bed.path("share"), 0);
    let report = bed.doctor_without_root();
    bed.after_fix(&report.finding("unreadable", &["Permission denied"]));
    bed.after_fix(&report.finding("unreadable-folder", &["Permission denied"]));
    assert_eq!(bed.doctor_without_root().0["summary"]["problems"], 0);
}

#[test]
fn a_file_that_is_none() {
    let bed = new_bed();
    bed.pipe("system/bad.icd");
    assert_cured(&bed, "bad-file", &["not a regular file"]);
}

#[test]
fn a_dead_path() {
    assert_cured(&with_bad(|_| "/no/such.so".into()), "dead-path", &["ocl-loader disable bad"]);
}

#[test]
fn a_library_that_has_moved_is_found_again() {
    for (folder, named, verdict) in
        [("system", "libmoved.so", "not-on-search-path"), (USER, "/gone/libmoved.so", "dead-path")]
    {
        let bed = new_bed();
        bed.link("machine/opt/rocm-6/lib/libmoved.so", bed.fake("moved", ""));
        bed.entry(&format!("{folder}/gpu.icd"), named);
        assert_eq!(assert_cured(&bed, verdict, &["rocm-6"]).0["summary"]["devices"], 2);
    }
}

#[test]
fn a_missing_dependency() {
    let bed = patched("libgcc_s.so.1", "libabsnt");
    assert_cured(&bed, "missing-dependency", &["needs libabsnt.so.1", "disable bad"]);
}

#[test]
fn a_dependency_that_lies_beside_the_driver() {
    let bed = patched("libgcc_s.so.1", "libabsnt");
    bed.link("libabsnt.so.1", libgcc());
    assert_eq!(
        assert_cured(&bed, "missing-dependency", &["LD_LIBRARY_PATH"]).0["summary"]["devices"],
        2
    );
}

#[test]
fn a_missing_symbol_version() {
    assert_cured(
        &patched("\0GCC_3.0\0", "\0GCC_9.9"),
        "missing-version",
        &["GCC_9.9", "libgcc_s.so.1 does not have"],
    );
}

#[test]
fn a_missing_symbol() {
    assert_cured(&patched("\0mprotect\0", "\0x"), "missing-symbol", &["xprotect"]);
}

#[test]
fn another_architecture() {
    let bed = with_bad(|bed| bed.fake("bad", ""));
    let mut library = fs::read(bed.path("bad.so")).unwrap();
    const MACHINE_FIELD: usize = 18;
    const SPARC_V9: u16 = 43;
    library[MACHINE_FIELD..][..2].copy_from_slice(&SPARC_V9.to_ne_bytes());
    bed.write("bad.so", library);
    assert_cured(&bed, "other-architecture", &["ELF machine 43"]);
}

#[test]
fn a_damaged_library() {
    let head = &fs::read(built::fake()).unwrap()[..20_000];
    assert_cured(&with_bad(|bed| bed.write("bad.so", head)), "bad-library", &["truncated"]);
    assert_cured(&with_bad(|bed| bed.write("bad.so", [b'x'; 99])), "load-failed", &["ELF header"]);
}

#[test]
fn not_a_driver() {
    assert_cured(&with_bad(|_| "libm.so.6".into()), "not-a-driver", &[]);
}

#[test]
fn itself_a_loader() {
    assert_cured(&with_bad(|_| built::our_loader()), "is-loader", &[]);
}

#[test]
fn a_library_that_only_root_may_read() {
    let bed = with_bad(|bed| bed.fake("bad", ""));
    set_mode(bed.path("bad.so"), 0);
    bed.after_fix(&bed.doctor_without_root().finding("unreadable-library", &["chmod a+rX"]));
    assert!(bed.doctor_without_root().is_healthy());
}

#[test]
fn mistakes_in_typing_are_named_and_mended() {
    for (line, mistake) in [
        ("\"@/home/bad.so\"", "quotes"),
        ("@/home/bad.so  # ours", "comment"),
        ("~/bad.so", "a ~"),
        ("'${HOME}/bad.so'", "quotes around the name and a variable"),
        ("@/home/bad.so libm.so.6", "second library"),
    ] {
        let bed = with_bad(|bed| bed.expand(line).into());
        bed.link("home/bad.so", bed.fake("bad", ""));
        assert_eq!(assert_cured(&bed, "mistyped", &[mistake]).0["summary"]["devices"], 2);
    }
}

#[test]
fn a_second_line_gets_a_file_of_its_own() {
    let bed = with_bad(|bed| {
        format!("{}\n{}", bed.fake("one", "").display(), bed.fake("two", "").display()).into()
    });
    assert_eq!(assert_cured(&bed, "mistyped", &["line 2"]).0["summary"]["devices"], 3);
}

#[test]
fn a_file_with_the_wrong_ending() {
    for name in ["mine.ICD", "mine.icd.txt"] {
        let bed = new_bed();
        bed.entry("system/off.icd.dpkg-old", "x.so");
        bed.entry(&format!("system/{name}"), bed.fake("mine", ""));
        assert_eq!(assert_cured(&bed, "misnamed", &[name]).0["summary"]["devices"], 2);
    }
}

#[test]
fn origin_is_the_folder_of_the_loader_as_it_is_for_programs() {
    let bed = with_bad(|_| "$ORIGIN/near.so".into());
    bed.link("lib/near.so", bed.fake("near", ""));
    assert_eq!(
        (bed.platforms().as_str(), &bed.doctor().0["summary"]["devices"]),
        ("near good", &json!(2))
    );
}

#[test]
fn a_duplicate() {
    let bed = new_bed();
    assert_noted(bed.register("twin", bed.path("good.so")), "duplicate", &["good.icd"]);
}

#[test]
fn masked_overridden_and_deselected() {
    let mut bed = new_bed();
    bed.driver("a", "").driver("b", "").driver("c", "");
    bed.write(format!("{USER}/a.icd"), "");
    bed.entry(&format!("{USER}/b.icd"), bed.fake("own", ""));
    bed.set("OCL_ICD_DRIVERS_DISABLE", "c");
    assert_noted(&bed, "masked", &[&format!("{USER}/a.icd")]);
    assert_noted(&bed, "overridden", &[&format!("{USER}/b.icd")]);
    for (verdict, cause) in [("deselected", "OCL_ICD_DRIVERS_DISABLE"), ("turned-off", "enable a")]
    {
        assert_eq!(
            bed.after_fix(&assert_noted(&bed, verdict, &[cause])).0["summary"]["devices"],
            3
        );
    }
}

#[test]
fn a_fix_works_where_a_variable_names_the_driver() {
    let mut bed = with_bad(|_| "/no/such.so".into());
    assert_cured(
        bed.set("OCL_ICD_VENDORS", "@/system"),
        "dead-path",
        &["OCL_ICD_DRIVERS_DISABLE=bad"],
    );
}

#[test]
fn a_fix_works_whatever_the_name_holds() {
    for name in ["a b'c", "$(touch ran)`touch ran`", "-x", "x\n\x1b[2J'; touch ran; '", " a,b "] {
        for variable in ["", "@/system"] {
            let mut bed = new_bed();
            bed.set("OCL_ICD_VENDORS", variable).register(name, "/no/such.so");
            assert_cured(&bed, "dead-path", &[]);
            assert!(!bed.path("ran").exists());
        }
    }
}
