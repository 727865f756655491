//! What the loader writes to stderr.

use crate::prelude::*;

fn good_and_bad() -> Bed {
    let bed = Bed::default();
    bed.driver("good", "").register("bad", "/no/such.so");
    bed
}

#[test]
fn each_variable_sets_the_level() {
    for (variable, value, levels) in [
        ("RUST_LOG", "trace", ""),
        ("OCL_ICD_LOG", "off", ""),
        ("OCL_ICD_LOG", "warn", "warning"),
        ("OCL_ICD_LOG", "INFO", "warning info"),
        ("OCL_ICD_LOG", "debug", "warning info debug"),
        ("OCL_ICD_LOG", "loud", "warning"),
        ("OCL_ICD_DEBUG", "0", ""),
        ("OCL_ICD_DEBUG", "1", "warning"),
        ("OCL_ICD_DEBUG", "2", "warning info"),
        ("OCL_ICD_DEBUG", "15", "warning info debug"),
        ("OCL_ICD_ENABLE_TRACE", "True", "warning info debug"),
    ] {
        let log = good_and_bad().set(variable, value).list().stderr;
        let seen = ["warning", "info", "debug"]
            .into_iter()
            .filter(|level| log.contains(&format!("ocl-loader: {level}: ")));
        assert_eq!(
            (Vec::from_iter(seen).join(" ").as_str(), log.is_empty()),
            (levels, levels.is_empty()),
            "{variable}={value}"
        );
    }
}

#[test]
fn the_last_line_before_a_crash_names_the_driver() {
    let mut bed = good_and_bad();
    bed.set("OCL_ICD_LOG", "info").driver("wild", "on_start=exit");
    let outcome = bed.attempt(|cl| drop(cl.platforms()));
    assert_eq!(outcome.code, Some(3));
    assert!(outcome.stderr.lines().last().unwrap().contains("wild."));
}

#[test]
fn text_from_files_and_drivers_cannot_act_on_a_terminal() {
    let mut bed = Bed::default();
    bed.driver("a", "name=\x1b[2J\nforged")
        .register(if cfg!(unix) { "b\x07\n" } else { "b" }, "/\x1b]0;x\u{9b}\u{202E}.so");
    let log = bed.set("OCL_ICD_LOG", "debug").list().stderr;
    assert!(
        log.lines().all(|line| line.starts_with("ocl-loader: ")
            && line.bytes().all(|byte| matches!(byte, b' '..=b'~'))),
        "{log}"
    );
}

#[test]
#[cfg(unix)]
fn a_closed_or_broken_stderr_is_survived() {
    let mut bed = good_and_bad();
    bed.set("OCL_ICD_LOG", "debug").run(|cl| unsafe {
        libc::close(2);
        assert_eq!(cl.platforms().len(), 1);
    });
    bed.run(|cl| unsafe {
        let mut ends = [0; 2];
        libc::pipe(ends.as_mut_ptr());
        libc::dup2(ends[1], 2);
        libc::close(ends[0]);
        assert_eq!(cl.platforms().len(), 1);
    });
}

#[test]
#[cfg(unix)]
fn a_terminal_is_told_why_no_platform_is_left() {
    fn print_what_a_terminal_gets(cl: &Loader) {
        let (screen, terminal) = pseudo_terminal();
        let saved = unsafe { libc::dup(2) };
        unsafe { libc::dup2(std::os::fd::AsRawFd::as_raw_fd(&terminal), 2) };
        cl.platforms();
        unsafe { libc::dup2(saved, 2) };
        drop(terminal);
        print!("{}", read_screen(screen));
    }
    assert_eq!(good_and_bad().run(print_what_a_terminal_gets).stdout, "");
    let bed = Bed::default();
    assert_eq!(bed.run(print_what_a_terminal_gets).stdout, "");
    assert_eq!(bed.register("bad", "/no/such.so").list().stderr, "");
    let hint = bed.run(print_what_a_terminal_gets).stdout;
    assert!(
        hint.lines().count() == 1
            && hint.contains("No such file")
            && hint.contains("ocl-loader doctor"),
        "{hint}"
    );
}
