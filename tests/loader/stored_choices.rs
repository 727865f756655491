//! Choices of devices that are kept in files.

use crate::device_filter::print_devices;
use crate::prelude::*;

const USER: &str = "home/.config/OpenCL/choices";
const SYSTEM: &str = "choices";

fn two_drivers() -> Bed {
    let bed = Bed::with_default_folders();
    bed.driver("a", "cpus=2; uuid=7").driver("b", "cpus=2; bus=9");
    bed
}

/// What the program sees when it is started through a link with this name.
fn seen_by(bed: &mut Bed, name: &str) -> String {
    bed.program = bed.link(
        &format!("bin/{name}{}", std::env::consts::EXE_SUFFIX),
        std::env::current_exe().unwrap(),
    );
    bed.run(print_devices::<CL_DEVICE_TYPE_ALL>).lines().replace("/dev", "")
}

fn store(bed: &Bed, folder: &str, text: &str) {
    bed.write(format!("{folder}/x.conf"), bed.expand(text));
}

#[test]
fn the_first_format_still_opens() {
    let mut bed = two_drivers();
    store(&bed, USER, &include_str!("../stored/choices-1.conf").replace("/opt/my app", "@/bin"));
    for (program, expected) in
        [("other", "a0 a1"), ("by-name", "b0"), ("by=path", "a0"), ("quoted", "b1; a1")]
    {
        assert_eq!(seen_by(&mut bed, program), expected);
    }
}

#[test]
fn the_variable_wins_then_the_program_then_the_user_then_the_system() {
    let mut bed = two_drivers();
    for (system, user, expected) in [
        ("* = 3", "", "b1"),
        ("* = 3", "* = 2", "b0"),
        ("app\u{A0}=\u{A0}1", "* = 2", "a1"),
        ("@/bin/app = 1", "* = 2\napp = 0", "a0"),
        ("", "app = 0\n@/bin/app = 3", "b1"),
    ] {
        store(&bed, SYSTEM, system);
        store(&bed, USER, user);
        assert_eq!(seen_by(&mut bed, "app"), expected);
    }
    assert_eq!(seen_by(bed.set("OCL_ICD_VISIBLE_DEVICES", "1"), "app"), "a1");
}

#[test]
#[cfg(unix)]
fn a_program_also_goes_by_the_name_of_its_real_file() {
    let mut bed = two_drivers();
    store(
        &bed,
        USER,
        &format!(
            "{} = b:1",
            std::env::current_exe().unwrap().file_name().unwrap().to_str().unwrap()
        ),
    );
    assert_eq!(seen_by(&mut bed, "alias"), "b1");
}

/// What the test program sees when it has the name of an interpreter, and these arguments.
#[cfg(target_os = "linux")]
fn seen_by_interpreter(bed: &mut Bed, name: &str, arguments: &str) -> String {
    bed.program = bed.copy(format!("bin/{name}"), std::env::current_exe().unwrap());
    bed.arguments = arguments.split(' ').map(Into::into).collect();
    bed.run(print_devices::<CL_DEVICE_TYPE_ALL>).lines().replace("/dev", "")
}

#[test]
#[cfg(target_os = "linux")]
fn an_interpreter_goes_by_its_script_before_its_own_name() {
    let mut bed = two_drivers();
    store(&bed, USER, "* = 0\n@/bin/python3.13 = 1\ntrain.py = 2\n@/bin/train.py = 3");
    for (name, arguments, expected) in [
        ("python3.13", "train.py", "b0"),
        ("python3.13", "-u -W ignore -X dev gone/train.py --fast", "b0"),
        ("python3.13", "bin/../bin/train.py", "b1"),
        ("python3.13", "other.py train.py", "a1"),
        ("python3.13", "-c train.py", "a1"),
        ("python3.13", "- train.py", "a1"),
        ("python3.13", "-W", "a1"),
        ("perl", "-w train.py", "b0"),
        ("editor", "train.py", "a0"),
    ] {
        assert_eq!(seen_by_interpreter(&mut bed, name, arguments), expected, "{name} {arguments}");
    }
}

#[test]
fn picks_that_match_nothing_are_dropped_and_exclusions_hold() {
    let mut bed = two_drivers();
    for (list, expected) in [
        ("gone:0", "a0 a1; b0 b1"),
        ("b:gpu", "a0 a1; b0 b1"),
        ("b:7,!a:0", "a1; b0 b1"),
        ("b:0,!b:all", "a0 a1"),
        ("gpu,b:1", "b1"),
    ] {
        store(&bed, USER, &format!("* = {list}"));
        assert_eq!(seen_by(&mut bed, "app"), expected, "{list}");
    }
}

#[test]
fn a_bad_line_or_file_costs_only_itself_and_is_named() {
    let mut bed = two_drivers();
    store(&bed, USER, "\u{FEFF}# mine\r\napp b:0\r\napp = uuid:zz\r\n\r\napp = b:1\r\n");
    bed.write(format!("{USER}/big.conf"), "* = 0\n".repeat(11_000));
    bed.write(format!("{USER}/folder.conf/inside"), "");
    #[cfg(unix)]
    bed.pipe(&format!("{USER}/pipe.conf"));
    assert_eq!(seen_by(&mut bed, "app"), "b1");
    let log = bed.set("OCL_ICD_LOG", "info").list().stderr;
    for words in [
        "x.conf:2: ignored",
        "x.conf:3: ignored",
        "big.conf: the file is larger than 64 KiB",
        "folder.conf: ",
        #[cfg(unix)]
        "pipe.conf: not a",
        "x.conf:5 is in effect",
    ] {
        assert!(log.contains(words), "{words}: {log}");
    }
}

#[test]
#[cfg(unix)]
fn a_folder_that_everyone_can_write_to_is_ignored() {
    let mut bed = two_drivers();
    store(&bed, USER, "* = 0");
    std::fs::set_permissions(bed.path(USER), std::os::unix::fs::PermissionsExt::from_mode(0o777))
        .unwrap();
    assert_eq!(seen_by(&mut bed, "app"), "a0 a1; b0 b1");
}

#[test]
#[cfg(unix)]
fn a_driver_from_a_variable_answers_to_its_short_name() {
    let mut bed = two_drivers();
    for (library, name) in [
        ("libnvidia-opencl.so.1", "nvidia"),
        ("libRusticlOpenCL.so.1", "rusticl"),
        ("libamdocl64.so", "amdocl64"),
        ("libamdocl64.so", "libamdocl64.so"),
    ] {
        let file = bed.link(library, bed.fake("c", "cpus=2"));
        store(&bed, USER, &format!("* = {name}:1"));
        assert_eq!(seen_by(bed.set("OCL_ICD_FILENAMES", file), "app"), "c1");
    }
}
