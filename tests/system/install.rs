//! `make install`, `make uninstall` and `cargo install`.

use crate::prelude::*;
use std::process::Command;

fn make(goal: &str, bed: &Bed, variables: &[&str]) {
    let variables = variables.iter().map(|variable| bed.expand(variable));
    bed.execute(Command::new("make").arg(goal).args(variables).current_dir(built::source_root()))
        .ok();
}

fn files_in(bed: &Bed, folder: &str) -> String {
    bed.execute(bed.command("find").args([folder, "!", "-type", "d"])).ok().stdout
}

#[test]
fn programs_build_and_run_against_a_prefix() {
    let mut bed = real_bed(&built::our_loader(), &[]);
    make("install", &bed, &["PREFIX=@/prefix"]);
    bed.entry("prefix/etc/OpenCL/vendors/pocl.icd", POCL);
    bed.unset("OCL_ICD_VENDORS")
        .set("AUTOPKGTEST_TMP", "@/home")
        .set("PATH", "@/prefix/bin:/usr/bin:/bin");
    bed.set("LD_LIBRARY_PATH", "@/prefix/lib")
        .set("PKG_CONFIG_PATH", "@/prefix/lib/pkgconfig")
        .set("CMAKE_PREFIX_PATH", "@/prefix");
    let report = bed
        .execute(&mut bed.command(built::source_root().join("debian/tests/build-and-run")))
        .ok()
        .stdout;
    assert!(report.contains("prefix/etc/OpenCL/vendors/pocl.icd"), "{report}");
}

#[test]
fn a_staged_tree_is_whole_and_can_be_removed_again() {
    let bed = real_bed(&built::our_loader(), &[]);
    let variables = ["DESTDIR=@/my stage", "PREFIX=/opt/cl", "LIBDIR=/opt/cl/lib64"];
    make("install", &bed, &variables);
    assert!(
        files_in(&bed, "my stage")
            .lines()
            .all(|file| file.starts_with("my stage/opt/cl/") && bed.path(file).exists())
    );
    let mut tool = bed.command(bed.path("my stage/opt/cl/bin/ocl-loader"));
    let maps = bed.execute(tool.args(["run", "cat", "/proc/self/maps"])).ok().stdout;
    assert!(maps.contains("my stage/opt/cl/lib64/libOpenCL.so.1.0.0"));
    make("uninstall", &bed, &variables);
    assert_eq!(files_in(&bed, "my stage"), "");
}

#[test]
fn the_tool_from_a_git_url_needs_no_other_file() {
    let bed = real_bed(&built::our_loader(), &[POCL]);
    // Cargo gets a home of its own, which borrows the crates that the real one has fetched.
    let install = r#"
        mkdir source cargo && tar --extract --file "$("$0/scripts/dist")" -C source --strip 1
        git -C source init && git -C source add .
        git -C source -c user.name=Test -c user.email= commit --message Test
        for name in registry config.toml; do ln -s "${CARGO_HOME:-$HOME/.cargo}/$name" cargo; done
        CARGO_HOME=$PWD/cargo cargo install --debug --locked --git "file://$PWD/source" ocl-loader-cli --root prefix
        rm -r --force source cargo"#;
    let mut shell = Command::new("sh");
    bed.execute(shell.args(["-ec", install]).arg(built::source_root()).current_dir(&bed.root)).ok();

    build_lister(&bed, "lister", &[built::our_loader().to_str().unwrap()]);
    let shell = |line| bed.execute(bed.command("sh").args(["-ec", line])).ok();
    assert_eq!(shell("umask 077; prefix/bin/ocl-loader run -- sh -c umask").stdout, "0077\n");
    shell("echo from an earlier version >prefix/lib/ocl-loader/libocl_inspect.so");
    assert!(shell("prefix/bin/ocl-loader trace ./lister").stderr.contains("clGetPlatformIDs("));
    assert!(shell("prefix/bin/ocl-loader list").stdout.contains("Portable Computing Language"));
}

#[test]
fn the_library_can_be_installed_alone() {
    let bed = real_bed(&built::our_loader(), &[]);
    make("install-library", &bed, &["PREFIX=@/prefix"]);
    let files = files_in(&bed, "prefix");
    assert!(
        files.contains("prefix/lib/libOpenCL.so.1\n") && !files.contains("ocl-loader"),
        "{files}"
    );
}

#[test]
fn completions_come_from_the_installed_tool() {
    let mut bed = real_bed(&built::our_loader(), &[]);
    make("install", &bed, &["PREFIX=@/prefix"]);
    bed.set("PATH", "@/prefix/bin:/usr/bin:/bin");
    let script = ". prefix/share/bash-completion/completions/ocl-loader; complete -p ocl-loader";
    assert!(bed.execute(bed.command("bash").args(["-c", script])).ok().stdout.contains("-F _ocl"));
}

#[test]
fn every_file_is_hardened() {
    let bed = real_bed(&built::our_loader(), &[]);
    for file in [
        "bin/ocl-loader",
        "lib/libOpenCL.so.1",
        "lib/ocl-loader/libocl_audit.so",
        "lib/ocl-loader/libocl_inspect.so",
        "lib/ocl-loader/libocl_redirect.so",
    ] {
        let path = built::source_root().join("build").join(file);
        let facts = bed.execute(bed.command("readelf").arg("-Whldn").arg(path)).ok().stdout;
        let shadow_stack = cfg!(target_arch = "x86_64").then_some("SHSTK");
        for mark in
            ["DYN (", "GNU_RELRO", " NOW", "GNU_STACK", "Build ID"].into_iter().chain(shadow_stack)
        {
            assert!(facts.contains(mark), "{file} lacks {mark}");
        }
        assert!(
            ["RWE", "TEXTREL", "RPATH", "RUNPATH"].iter().all(|mark| !facts.contains(mark)),
            "{file}"
        );
    }
}

#[test]
fn the_packages_have_the_projects_version() {
    for (file, before) in [
        ("CHANGELOG.md", "## "),
        ("debian/changelog", "ocl-loader ("),
        ("packaging/conda/recipe.yaml", "  version: "),
        ("packaging/rpm/ocl-loader.spec", "Version:        "),
    ] {
        let text = std::fs::read_to_string(built::source_root().join(file)).unwrap();
        let first = text.lines().find_map(|line| line.strip_prefix(before)).unwrap();
        assert!(first.starts_with(env!("CARGO_PKG_VERSION")), "{file}: {first}");
    }
}
