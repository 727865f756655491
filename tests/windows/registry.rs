//! The `Vendors` and `Layers` keys, and the libraries that they name.

use crate::prelude::*;

/// `seed` gives the name of a value that sorts between two good ones.
#[track_caller]
fn assert_skipped(cause: &str, data: &str, seed: impl FnOnce(&Bed) -> std::path::PathBuf) {
    let mut bed = Bed::default();
    let outcome = bed.driver("a", "").driver("z", "").value(seed(&bed), data).list();
    assert_eq!((outcome.lines().as_str(), outcome.stderr.as_str()), ("a z", ""));
    let log = bed.log("warn");
    assert!(log.lines().count() == 1 && log.contains("Vendors") && log.contains(cause), "{log}");
}

#[test]
fn a_value_that_is_not_0_is_turned_off() {
    assert_skipped("turned off", "1", |bed| bed.fake("bad", "on_load=crash"));
}

#[test]
fn a_value_with_text_hides_no_later_one() {
    assert_skipped("REG_DWORD", "a long text", |bed| bed.fake("bad", "on_load=crash"));
}

#[test]
fn a_value_with_a_long_name_hides_no_later_one() {
    assert_skipped("failed to load", "0", |bed| bed.path("m".repeat(5000)));
}

#[test]
fn a_missing_library() {
    assert_skipped("error 126", "0", |bed| bed.path("gone.dll"));
}

#[test]
fn a_missing_dependency() {
    assert_skipped("error 126", "0", |bed| needy_library(bed, "bad"));
}

#[test]
fn a_library_of_the_other_word_size() {
    assert_skipped("error 193", "0", |bed| foreign_library(bed, "bad.dll"));
}

#[test]
fn a_file_that_is_no_whole_library() {
    let fake = std::fs::read(built::fake()).unwrap();
    for length in [0, 100, 20_000] {
        assert_skipped("failed to load", "0", |bed| bed.write("bad.dll", &fake[..length]));
    }
}

#[test]
fn the_loader_itself_and_a_copy() {
    assert_skipped("itself an OpenCL loader", "0", |bed| bed.path(r"lib\OpenCL.dll"));
    assert_skipped("itself an OpenCL loader", "0", |bed| {
        bed.copy("copy.dll", built::loader_under_test())
    });
}

#[test]
#[cfg(target_arch = "x86_64")]
fn the_khronos_loader() {
    assert_skipped("itself an OpenCL loader", "0", |bed| {
        bed.copy("peer.dll", built::peers().next().unwrap())
    });
}

#[test]
fn a_loader_from_before_the_variables_but_not_a_driver_with_its_name() {
    let bed = Bed::default();
    bed.value(bed.fake("old/OpenCL", "hide=clIcdGetPlatformIDsKHR; on_start=crash"), "0");
    bed.value(
        bed.fake(
            "clvk/OpenCL",
            "name=clvk; hide=clIcdGetPlatformIDsKHR; hide=clCreateFromGLBuffer",
        ),
        "0",
    );
    assert_eq!(bed.platforms(), "clvk");
}

#[test]
fn no_dialog_box_can_show_and_the_threads_state_is_put_back() {
    Bed::default().driver("a", "on_load=abort-if-dialogs-show").value(r"C:\gone.dll", "0").run(
        |cl| unsafe {
            let kernel = r"C:\windows\system32\kernel32.dll";
            let mode = symbol::<extern "system" fn() -> u32>(kernel, "GetThreadErrorMode");
            symbol::<unsafe extern "system" fn(u32)>(kernel, "SetLastError")(4711);
            cl.clGetPlatformIDs(0, std::ptr::null_mut(), &mut 0);
            assert_eq!((std::io::Error::last_os_error().raw_os_error(), mode()), (Some(4711), 0));
        },
    );
}

#[test]
fn a_dependency_is_found_beside_its_driver() {
    let bed = Bed::default();
    bed.copy("deep/needed.dll", r"C:\windows\system32\msvcrt.dll");
    // Wine would take the copy for its own file, and look for that by name.
    bed.patch(&bed.path("deep/needed.dll"), "Wine builtin", "Some foreign");
    assert_eq!(bed.value(needy_library(&bed, r"deep\a"), "0").platforms(), r"deep\a");
}

#[test]
fn a_bare_name_is_searched_for() {
    let mut bed = Bed::default();
    bed.fake("deep/a", "name=a");
    assert_eq!(bed.set("PATH", r"@\deep").value("a.dll", "0").platforms(), "a");
}

#[test]
fn names_may_be_in_any_script_and_typed_loosely() {
    let mut bed = Bed::default();
    bed.value(format!(" \"{}\" ", bed.fake("Драйвер 😀/a", "name=a").display()), "0");
    bed.fake("驅動/b", "name=b");
    assert_eq!(bed.set("OCL_ICD_FILENAMES", ";\"@/驅動/b.dll\";").platforms(), "b a");
}

#[test]
fn listed_libraries_come_first_and_no_platform_is_sorted() {
    let mut bed = Bed::default();
    bed.driver("a", "on_devices=crash").driver("b", "gpus=2").fake("y", "");
    assert_eq!(bed.set("OCL_ICD_FILENAMES", r"@\y.dll;@\B.DLL").platforms(), "y b a");
}

#[test]
fn the_variables_for_folders_are_not_read() {
    let mut bed = Bed::default();
    bed.set("OCL_ICD_VENDORS", "@/home").set("OPENCL_VENDOR_PATH", "@/home");
    assert_eq!(bed.driver("a", "").platforms(), "a");
}

#[test]
fn the_layer_with_the_highest_priority_is_called_first_after_the_listed_ones() {
    let mut bed = Bed::default();
    for (name, priority) in [("middle", "5"), ("outer", "4000000000"), ("unranked", "0")] {
        bed.write(
            format!("layers/{name}"),
            format!("{}\n{priority}", bed.fake(name, "").display()),
        );
    }
    let outcome = bed.layer("listed", "").driver("a", "").run(|cl| _ = cl.finish(cl.object()));
    assert_eq!(outcome.lines(), "listed; outer; middle; unranked");
}

#[test]
fn at_exit_layers_are_stopped_and_no_library_is_freed() {
    let mut bed = Bed::default();
    bed.layer("top", "trace; quiet")
        .driver("a", "unloadable=1")
        .fake("late", "on_unload=call-loader");
    let outcome = bed.run_bare(|| {
        record("late.dll");
        Loader::open().platforms();
    });
    assert_eq!(outcome.lines(), "top new-init with 1; top deinit with 1; late sees 1");
}

#[test]
fn a_stored_choice_may_be_in_utf_16_and_name_the_program_loosely() {
    let mut bed = Bed::default();
    bed.program =
        bed.driver("a", "").driver("b", "").copy("Ünï.exe", std::env::current_exe().unwrap());
    for program in ["üNÏ".into(), format!("{}/ünï.EXE", bed.root.display())] {
        let text = format!("\u{FEFF}{program} = B.dll:0\r\n");
        bed.write(
            "home/.config/OpenCL/choices/Mine.CONF",
            Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)),
        );
        assert_eq!(bed.platforms(), "b");
    }
}
