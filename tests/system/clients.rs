//! Unchanged programs on real drivers. Each test checks that our loader served the program.

use crate::prelude::*;

const SERVED: &str = "ocl-loader: info: ";

fn cross_run(compiler: &str, source: &str) {
    let source = built::source_root().join("tests/clients").join(source);
    let [ours, theirs] = [built::our_loader(), ocl_icd()].map(|loader| real_bed(&loader, &[POCL]));
    for (linked, running, name) in
        [(&theirs, &ours, "ocl-loader"), (&ours, &theirs, "OpenCL ICD Loader")]
    {
        let flags = ["-Wall", "-Wextra", "-Werror", "-o", "client", "-Llib", "-lOpenCL"];
        linked.execute(linked.command(compiler).arg(&source).args(flags)).ok();
        let outcome = running.execute(&mut running.command(linked.path("client"))).ok();
        assert_eq!((outcome.lines().as_str(), outcome.stderr.as_str()), (name, ""));
    }
}

#[test]
fn a_c_program_runs_on_either_loader_whichever_it_was_linked_to() {
    cross_run("cc", "squares.c");
}

#[test]
fn a_cpp_program_runs_on_either_loader_whichever_it_was_linked_to() {
    cross_run("c++", "squares.cpp");
}

/// Without the loader's own block, and the figures that follow the machine's free memory and clock.
fn clinfo(loader: &Path, driver: &str) -> (Vec<String>, String) {
    let mut bed = real_bed(loader, &[driver]);
    bed.set("POCL_MEMORY_LIMIT", "1");
    let report = bed.execute(bed.command("clinfo").arg("--raw")).ok().stdout;
    let varying = ["CL_ICDL_", "FREE_MEMORY", "CLOCK_FREQUENCY"];
    let is_stable = |line: &&str| !varying.iter().any(|key| line.contains(key));
    (report.lines().filter(is_stable).map(Into::into).collect(), report)
}

#[test]
fn clinfo_reports_the_same_as_on_ocl_icd() {
    for driver in DEBIAN_DRIVERS {
        let (ours, whole) = clinfo(&built::our_loader(), driver);
        assert!(whole.contains("ocl-loader") && whole.contains("CL_DEVICE_NAME"), "{whole}");
        assert_eq!(ours, clinfo(&ocl_icd(), driver).0, "{driver}");
    }
}

#[test]
fn clpeak_runs_on_the_chosen_device() {
    let mut bed = real_bed(&built::our_loader(), &DEBIAN_DRIVERS[..2]);
    bed.set("OCL_ICD_LOG", "info").set("OCL_ICD_VISIBLE_DEVICES", "portable");
    let outcome = bed.execute(bed.command("clpeak").arg("--kernel-latency")).ok();
    assert!(outcome.stderr.contains(SERVED));
    assert!(
        outcome.stdout.contains("latency : ") && !outcome.stdout.contains("rusticl"),
        "{}",
        outcome.stdout
    );
}

#[test]
fn pyopencl_passes_its_own_tests() {
    let mut bed = real_bed(&built::our_loader(), &[POCL]);
    bed.execute(bed.command("cp").args([
        "-rL",
        "/usr/share/doc/python-pyopencl-doc/examples",
        ".",
    ]))
    .ok();
    let mut pytest = bed.set("OCL_ICD_LOG", "info").command("python3");
    pytest.args(["-m", "pytest", "-s", "test_wrapper.py", "test_enqueue_copy.py"]);
    let outcome = bed.execute(pytest.current_dir(bed.path("examples"))).ok();
    let passed = outcome.stdout.split(" passed").next().unwrap().rsplit(' ').next().unwrap();
    assert!(
        outcome.stderr.contains(SERVED) && passed.parse::<u32>().unwrap() >= 40,
        "{}",
        outcome.stdout
    );
}
