//! `ocl-loader run` never makes a program worse. These use the tool as `make` lays it out.

use crate::prelude::*;

fn run(bed: &Bed, words: &[&str]) -> Outcome {
    let words = words.iter().map(|word| bed.expand(word));
    bed.execute(bed.command(made_tool()).arg("run").args(words)).ok()
}

/// No loader is on the search path.
fn with_two_drivers() -> Bed {
    let mut bed = Bed::default();
    bed.unset("LD_LIBRARY_PATH").driver("a", "").driver("b", "");
    bed
}

#[test]
fn a_program_keeps_the_drivers_of_its_prefix_and_their_places() {
    let mut bed = with_two_drivers();
    bed.copy("env/lib/libOpenCL.so.1", ocl_icd());
    bed.entry("env/etc/OpenCL/vendors/z.icd", bed.fake("z", ""));
    bed.entry("home/.config/OpenCL/vendors/big.icd", bed.fake("big", "gpus=2"));
    build_lister(&bed, "app", &["env/lib/libOpenCL.so.1", "-Wl,-rpath,$ORIGIN/env/lib"]);
    assert!(
        run(bed.unset("OCL_ICD_VENDORS"), &["sh", "-c", "./app"]).lines().starts_with("z; big")
    );
}

#[test]
fn a_program_keeps_the_drivers_that_its_wheel_bundles() {
    let mut bed = with_two_drivers();
    let loader = bed.copy("wheel/libOpenCL-0f.so", ocl_icd());
    bed.patch(&loader, "libOpenCL.so.1", "libOpenCL-0f.s\0");
    bed.link("wheel/libOpenCL-0f.s", &loader);
    bed.link("wheel/libown-0f.so", bed.fake("own", ""));
    bed.entry("wheel/pocl.icd", "libown-0f.so");
    build_lister(&bed, "app", &["wheel/libOpenCL-0f.so", "-Wl,-rpath,@/wheel"]);
    assert_eq!(
        run(bed.unset("OCL_ICD_VENDORS"), &["--drivers", "pocl-bundled", "./app"]).lines(),
        "own"
    );
    bed.set("OCL_ICD_VENDORS", "@/none/");
    assert_eq!(run(&bed, &["./app"]).lines(), "own");
    bed.set("OCL_ICD_VENDORS", bed.fake("only", ""));
    assert_eq!(run(&bed, &["./app"]).lines(), "only");
}

#[test]
fn a_loader_that_the_program_opens_itself_is_replaced() {
    let bed = with_two_drivers();
    bed.copy("own/libOpenCL.so", ocl_icd());
    build_lister(&bed, "app", &["-DOPEN", "-Wl,--disable-new-dtags,-rpath,@/own"]);
    for name in ["libOpenCL.so", "@/own/libOpenCL.so"] {
        assert_eq!(run(&bed, &["--drivers", "b", "./app", name]).lines(), "b");
    }
}

#[test]
fn any_other_dlopen_still_has_its_callers_run_path() {
    let bed = with_two_drivers();
    bed.copy("own/libother.so", ocl_icd());
    build_lister(&bed, "app", &["-DOPEN", "-Wl,--enable-new-dtags,-rpath,@/own"]);
    for name in ["libother.so", "$ORIGIN/own/libother.so"] {
        assert_eq!(run(&bed, &["./app", name]).sorted(), "a b");
    }
}

#[test]
fn a_sanitized_program_runs() {
    let mut bed = with_two_drivers();
    build_lister(&bed, "app", &["-fsanitize=address", "-Llib", "-lOpenCL"]);
    assert_eq!(run(&bed, &["env", "ASAN_OPTIONS=detect_leaks=0", "./app"]).sorted(), "a b");
    assert_eq!(
        run(bed.set("ASAN_OPTIONS", "detect_leaks=0"), &["--drivers", "b", "./app"]).lines(),
        "b"
    );
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_32_bit_child_is_left_in_peace_and_a_32_bit_program_is_named() {
    let bed = with_two_drivers();
    assert_eq!(run(&bed, &["sh", "-c", "/lib32/libc.so.6; true"]).stderr, "");
    let warning = run(&bed, &["/lib32/libc.so.6"]).stderr;
    assert!(warning.lines().count() == 1 && warning.contains("32-bit"), "{warning}");
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_32_bit_child_keeps_its_own_loader() {
    let bed = with_two_drivers();
    let link = "cc -m32 -shared -nostdlib -Wl,--no-as-needed -xassembler /dev/null -xnone";
    let script = format!(
        "mkdir own && {link} -o own/libOpenCL.so.1 -Wl,-soname,libOpenCL.so.1 \
         && {link} -o app own/libOpenCL.so.1 -Wl,-rpath,$PWD/own && /lib32/ld-linux.so.2 --list ./app"
    );
    assert!(run(&bed, &["sh", "-c", &script]).stdout.contains("/own/libOpenCL.so.1"));
}

#[test]
fn a_loader_whose_name_depends_on_the_caller_is_found_and_replaced() {
    let bed = with_two_drivers();
    bed.copy("own/libOpenCL.so.1", ocl_icd());
    bed.copy("own/libOpenCL-0f.so", ocl_icd());
    build_lister(&bed, "app", &["-DOPEN", "-Wl,--enable-new-dtags,-rpath,$ORIGIN/own"]);
    let with_origin = ["$ORIGIN/own/libOpenCL.so.1", "${ORIGIN}/own/libOpenCL.so.1"];
    for name in with_origin.into_iter().chain(["own/libOpenCL.so.1", "libOpenCL-0f.so"]) {
        assert_eq!(run(&bed, &["--drivers", "b", "./app", name]).lines(), "b", "{name}");
    }
}

#[test]
fn what_is_only_named_like_a_loader_gives_the_same_file_or_error_as_without_run() {
    let bed = with_two_drivers();
    let source = built::source_root().join("tool/tests/clients/opener.c");
    let script = r#"
        helper() { cc -shared -xc /dev/null -xnone -Wl,--no-as-needed -o "$@"; }
        for folder in own lib64 $(cc -print-multiarch | sed 's|^|lib/|') $(uname -m) haswell xeon_phi; do
            mkdir -p sub/$folder; helper sub/$folder/libOpenCL-helper.so
        done
        helper sub/own/libOpenCL-user.so -Llib -lOpenCL -Wl,-rpath,$PWD/lib
        cc -shared -fPIC "$0" -o sub/opener.so -Wl,--enable-new-dtags,-rpath,'$ORIGIN/own'
        cc -o app sub/opener.so -Wl,-rpath,$PWD"#;
    bed.execute(bed.command("sh").args(["-ec", script]).arg(source)).ok();
    let names = [
        "$ORIGIN/own/libOpenCL-helper.so",
        "${ORIGIN}/$LIB/libOpenCL-helper.so",
        "sub/$PLATFORM/libOpenCL-helper.so",
        "sub/own/libOpenCL-helper.so",
        "libOpenCL-helper.so",
        "libOpenCL-user.so",
        "libOpenCL-absent.so",
        "$ORIGIN/absent/libOpenCL.so.1",
    ];
    for name in names {
        let plain = bed.execute(bed.command("./app").arg(name)).ok().stdout;
        assert_eq!(plain.contains("No such file"), name.contains("absent"), "{plain}");
        assert_eq!(run(&bed, &["./app", name]).stdout, plain);
    }
}

#[test]
fn the_users_own_variables_stay_and_a_nested_run_adds_nothing() {
    let mut bed = with_two_drivers();
    let own = [("LD_PRELOAD", "libm.so.6"), ("LD_LIBRARY_PATH", "/a::/b"), ("ASAN_OPTIONS", "x=1")];
    own.iter().for_each(|(name, value)| _ = bed.set(name, value));
    let once = run(bed.set("OCL_ICD_INHERIT_DRIVERS", "0"), &["env"]).stdout;
    for (name, value) in own.into_iter().chain([("OCL_ICD_INHERIT_DRIVERS", "=0")]) {
        assert!(once.lines().any(|line| line.starts_with(name) && line.contains(value)), "{once}");
    }
    assert_eq!(run(&bed, &[made_tool().to_str().unwrap(), "run", "env"]).stdout, once);
}
