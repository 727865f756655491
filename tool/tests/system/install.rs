//! `make install`, `make uninstall`, `cargo install` and the wheel that `make wheel` has written.

use crate::prelude::*;
use harness::install::{assert_hardened, files_in, make};
use std::process::Command;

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
    let report =
        bed.execute(&mut bed.command(built::source_root().join("debian/tests/tool"))).ok().stdout;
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
fn the_wheel_works_in_a_venv_and_leaves_nothing_behind() {
    let bed = real_bed(&ocl_icd(), &[POCL]);
    bed.link("wheels", built::source_root().join("build/wheel"));
    bed.link("app.py", built::source_root().join("tests/clients/time_kernels.py"));
    let shell = |line| bed.execute(bed.command("sh").args(["-ec", line])).ok();
    shell("python3 -m venv --system-site-packages venv");
    let before = shell("find venv | sort").stdout;
    shell("venv/bin/pip install --no-index wheels/*.whl");

    assert_eq!(shell("find venv/lib -maxdepth 1 -name '*OpenCL*'").stdout, "");
    let report = shell("venv/bin/ocl-loader doctor -- venv/bin/python app.py").stdout;
    assert!(report.contains("it got another loader"), "{report}");
    let report = shell("venv/bin/ocl-loader check -- venv/bin/python app.py").stderr;
    assert!(report.contains("0 errors"), "{report}");

    assert!(shell("venv/bin/python -B -m pytest --help").stdout.contains("--ocl-check=deep"));
    shell("venv/bin/python -B -m pytest -p ocl_loader_pytest --help");

    shell("venv/bin/pip uninstall --yes ocl-loader");
    assert_eq!(shell("find venv | sort").stdout, before);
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
    assert_hardened("bin/ocl-loader");
    for name in ["audit", "inspect", "redirect"] {
        assert_hardened(&format!("lib/ocl-loader/libocl_{name}.so"));
    }
}

#[test]
fn the_tool_has_the_loaders_version() {
    let manifest = std::fs::read_to_string(built::source_root().join("Cargo.toml")).unwrap();
    assert!(manifest.contains(concat!("\nversion = \"", env!("CARGO_PKG_VERSION"), "\"\n")));
}
