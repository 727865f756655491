//! `choose`.

use crate::prelude::*;

pub const FILE: &str = "home/.config/OpenCL/choices/00-choose.conf";

/// The bed's scenarios run as `bin/app`.
fn with_app() -> Bed {
    let mut bed = new_bed();
    bed.program = bed.link("bin/app", std::env::current_exe().unwrap());
    bed.driver("other", "");
    bed
}

#[test]
fn a_choice_holds_for_its_program_until_it_is_cleared() {
    for program in ["app", "bin/../bin/app"] {
        let bed = with_app();
        assert!(
            bed.tool(&["choose", "--for", program, "other:0"]).ok().stdout.contains("other/dev0")
        );
        bed.tool(&["choose", "--for", "sh", "good:0"]).ok();
        assert_eq!(bed.platforms(), "other");
        bed.tool(&["choose", "--for", program, "--clear"]).ok();
        assert_eq!(bed.platforms(), "good other");
    }
}

#[test]
fn an_index_survives_a_new_driver() {
    for (list, expected) in
        [("1", "other"), ("1:0", "other"), ("cpu:1", "other"), ("!0", "big other")]
    {
        let bed = with_app();
        bed.tool(&["choose", list]).ok();
        assert_eq!(bed.driver("big", "gpus=1").platforms(), expected);
    }
}

#[test]
fn a_list_that_does_not_fit_the_machine_is_refused() {
    let bed = with_app();
    for (list, cause) in [
        ("gpu,good", "nothing matches gpu; the devices are: 0:0"),
        ("!cpu", "leaves no device"),
        ("pci:1", "malformed"),
        (",", "empty"),
    ] {
        let outcome = bed.tool(&["choose", list]);
        assert!(outcome.code == Some(1) && outcome.stderr.contains(cause), "{}", outcome.stderr);
    }
    assert!(bed.tool(&["choose", "--for", "a #b", "good"]).stderr.contains("cannot hold"));
    assert!(!bed.path(FILE).exists());
}

#[test]
fn shows_what_is_stored_and_what_each_picks() {
    let bed = with_app();
    assert_eq!(bed.tool(&["choose"]).ok().lines(), "No choice is stored.");
    bed.tool(&["choose", "--system", "!good"]).ok();
    bed.write(FILE, "app = gone:0\n");
    let expected = format!(
        "app: gone:0  ({}:1);    picks nothing today, so only its exclusions hold; \
         all programs: !good  (choices/00-choose.conf:2);    1:0  cpu  other/dev0",
        bed.path(FILE).display()
    );
    assert_eq!(bed.tool(&["choose"]).ok().lines(), expected);
}

#[test]
fn the_rest_of_an_edited_file_is_kept_and_so_is_a_link_to_it() {
    let bed = with_app();
    bed.link(
        FILE,
        bed.write("dotfiles/choices", "# mine\r\napp=good\r\nnot a line\r\nx = good # why"),
    );
    bed.tool(&["choose", "--for", "app", "other"]).ok();
    assert_eq!(
        fs::read_to_string(bed.path("dotfiles/choices")).unwrap(),
        "# mine\r\napp = other\r\nnot a line\r\nx = good # why"
    );
}

#[test]
fn racing_commands_all_take_effect() {
    let bed = with_app();
    let script =
        "for n in $(seq 12); do ocl-loader --timeout=50 choose --for p$n good & done; wait";
    bed.execute(bed.command("sh").args(["-c", script])).ok();
    assert_eq!(fs::read_to_string(bed.path(FILE)).unwrap().matches(" = good").count(), 12);
}

#[test]
fn warns_when_programs_get_another_loader() {
    let bed = with_app();
    bed.patch(&bed.copy("lib/libOpenCL.so.1", built::our_loader()), "ocl-loader\0", "any");
    assert!(bed.tool(&["choose", "good"]).ok().stderr.contains("only ocl-loader applies"));
}

#[test]
fn only_a_true_identity_is_stored() {
    for (settings, list, stored) in [
        ("gpus=1; cpus=0; uuid=1", "x:0,0", "x:0,uuid:0100abab-abab-abab-abab-abababababab"),
        ("gpus=1; cpus=0; amd_bus=194", "0", "pci:c2:00.0"),
        ("gpus=1; cpus=0; bus=0", "0", "x:0"),
        ("gpus=1; cpus=0; bus=0", "!pci:00:00.0", "!x:0"),
        ("gpus=2; cpus=0; uuid_text=mesa24.1.0", "uuid:6d65", "x:0,x:1"),
        ("gpus=1; cpus=0; uuid_text=mesa24.1.0; bus=3", "0", "pci:0000:03:00.0"),
        ("cpus=2; uuid=1; bus=3", "0", "x:0"),
    ] {
        let bed = new_bed();
        let said = bed.driver("x", settings).tool(&["choose", list]).ok().stdout;
        assert!(said.starts_with(&format!("Stored {stored} for")), "{settings}: {said}");
    }
}
