//! `add`, `remove`, `disable` and `enable`.

use crate::prelude::*;

/// The user's folder, as `name=content` in order.
pub fn files(bed: &Bed) -> Vec<String> {
    let describe = |file: fs::DirEntry| {
        let content =
            fs::read_to_string(file.path()).unwrap().replace(bed.root.to_str().unwrap(), "@");
        format!("{}={content}", file.file_name().to_str().unwrap())
    };
    let mut files =
        Vec::from_iter(fs::read_dir(bed.path(USER)).into_iter().flatten().flatten().map(describe));
    files.sort();
    files
}

#[track_caller]
fn assert_fails(bed: &Bed, arguments: &[&str], cause: &str) {
    let before = files(bed);
    assert_refused(bed, arguments, cause);
    assert_eq!(files(bed), before);
}

#[test]
fn add_writes_one_line_with_an_absolute_path_once() {
    let bed = new_bed();
    bed.fake("libnew", "");
    assert!(bed.tool(&["add", "libnew.so"]).ok().stdout.contains("libnew/dev0"));
    assert!(bed.tool(&["add", "./libnew.so"]).ok().stdout.contains("Already"));
    assert!(bed.tool(&["add", "good.so"]).ok().stdout.contains("Already"));
    assert_eq!(files(&bed), ["new.icd=@/libnew.so\n"]);
    assert_eq!(bed.platforms(), "good libnew");
}

#[test]
fn add_hides_no_other_driver_unless_asked_by_name() {
    let bed = new_bed();
    bed.link("v2/libgood.so.2", bed.fake("second", ""));
    bed.tool(&["add", "v2/libgood.so.2"]).ok();
    assert_eq!(bed.platforms(), "second good");
    bed.tool(&["add", bed.fake("third", "").to_str().unwrap(), "--name", "good"]).ok();
    assert_eq!(bed.platforms(), "second third");
}

#[test]
fn add_refuses_what_would_not_work() {
    let bed = new_bed();
    bed.fake("wild", "on_load=crash");
    bed.link("two\nlines.so", bed.fake("new", ""));
    bed.write(format!("{USER}/mine.icd"), "# mine");
    assert_fails(&bed, &["add", "/no/such.so"], "does not exist");
    assert_fails(&bed, &["add", "libm.so.6"], "not an OpenCL driver");
    assert_fails(&bed, &["add", "wild.so"], "SIGSEGV");
    assert_fails(&bed, &["add", "two\nlines.so"], "cannot hold");
    assert_fails(&bed, &["add", "new.so", "--name", "../up"], "name");
    assert_fails(&bed, &["add", "new.so", "--name", "mine"], "exists");
}

#[test]
fn add_warns_of_a_clash() {
    let bed = new_bed();
    bed.driver("good", "on_load=be-rival").fake("shy", "fail_after_rival");
    assert!(bed.tool(&["add", "shy.so"]).ok().stderr.contains("fails next to"));
}

#[test]
fn what_add_creates_is_readable_and_trusted_whatever_the_umask() {
    use std::os::unix::fs::MetadataExt;
    for umask in ["000", "077"] {
        let bed = new_bed();
        bed.fake("new", "");
        bed.execute(
            bed.command("sh").args(["-c", &format!("umask {umask}; ocl-loader add new.so")]),
        )
        .ok();
        let mode = |name: &str| bed.path(USER).join(name).metadata().unwrap().mode() & 0o777;
        assert_eq!((mode("."), mode("new.icd")), (0o755, 0o644));
    }
}

#[test]
fn system_changes_the_system_folder() {
    let bed = new_bed();
    let library = bed.fake("new", "");
    bed.tool(&["add", "--system", "new.so"]).ok();
    assert_eq!(
        fs::read_to_string(bed.path("system/new.icd")).unwrap(),
        format!("{}\n", library.display())
    );
    bed.tool(&["remove", "--system", "new"]).ok();
    assert_eq!((bed.platforms(), files(&bed)), ("good".into(), vec![]));
}

#[test]
fn a_system_driver_is_disabled_and_enabled_without_a_trace() {
    let bed = new_bed();
    assert_fails(&bed, &["remove", "good"], "ocl-loader disable good");
    assert_fails(&bed, &["disable", "typo"], "good");
    for (command, platforms) in
        [("disable", ""), ("disable", ""), ("enable", "good"), ("enable", "good")]
    {
        bed.tool(&[command, "GOOD.icd"]).ok();
        assert_eq!(bed.platforms(), platforms);
    }
    assert!(files(&bed).is_empty());
}

#[test]
fn the_users_own_file_survives_every_command() {
    let bed = new_bed();
    bed.fake("own", "");
    let content = format!("# my build\n{}\n", bed.path("own.so").display());
    bed.write(format!("{USER}/good.icd"), &content);
    let before = files(&bed);
    bed.tool(&["disable", "good"]).ok();
    assert_eq!(bed.platforms(), "");
    assert_fails(&bed, &["add", "own.so"], "ocl-loader enable good");
    bed.tool(&["enable", "good"]).ok();
    assert_eq!(files(&bed), before);

    bed.tool(&["remove", "good"]).ok();
    bed.write(format!("{USER}/good.icd"), "second.so");
    bed.write(format!("{USER}/good.icd.disabled"), "third.so");
    bed.tool(&["disable", "good"]).ok();
    bed.tool(&["remove", "good"]).ok();
    bed.write(format!("{USER}/good.icd"), "# commented.so");
    bed.tool(&["enable", "good"]).ok();
    let kept = [
        "good.icd.removed.2=third.so",
        "good.icd.removed.3=second.so",
        "good.icd.removed.4=# commented.so",
        "good.icd.removed=# my build\n@/own.so\n",
    ];
    assert_eq!((files(&bed), bed.platforms().as_str()), (kept.map(Into::into).into(), "good"));
}

#[test]
fn enable_names_a_mask_that_it_cannot_lift() {
    let bed = new_bed();
    bed.write("system/good.icd", "");
    assert_fails(&bed, &["enable", "good"], "system/good.icd");
}

#[test]
fn a_change_that_programs_will_not_see_is_pointed_out() {
    let mut bed = new_bed();
    assert!(
        bed.set("OCL_ICD_VENDORS", "@/system")
            .tool(&["disable", "good"])
            .ok()
            .stderr
            .contains("OCL_ICD_VENDORS")
    );
    set_mode(bed.path(USER), 0o777);
    assert_fails(&bed, &["enable", "good"], "everyone can write");
}

#[test]
fn the_system_disables_for_every_user() {
    let bed = new_bed();
    let before = fs::read(bed.path("system/good.icd")).unwrap();
    bed.tool(&["disable", "--system", "good"]).ok();
    assert_eq!((bed.platforms(), files(&bed)), (String::new(), vec![]));
    assert!(fs::read_to_string(bed.path("system/good.icd")).unwrap().starts_with("# Turned off"));
    bed.tool(&["enable", "--system", "good"]).ok();
    assert_eq!(fs::read(bed.path("system/good.icd")).unwrap(), before);
}

#[test]
fn layers_are_added_turned_off_and_removed_too() {
    let bed = new_bed();
    let as_layer = "renames; hide=clIcdGetPlatformIDsKHR; hide=clGetExtensionFunctionAddress";
    bed.fake("libtop", as_layer);
    for (command, expected) in [
        (["add", "libtop.so"], "libtop"),
        (["disable", "top"], "good"),
        (["enable", "top.lay"], "libtop"),
        (["remove", "top"], "good"),
    ] {
        bed.tool(&command).ok();
        assert_eq!(bed.platforms(), expected, "{command:?}");
    }
    bed.fake("libtop", &format!("{as_layer}; api=7"));
    assert_fails(&bed, &["add", "libtop.so"], "version 7");
}
