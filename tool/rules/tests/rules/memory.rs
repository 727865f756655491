//! Hazards and overruns, which depend on what kernels declare.

use crate::*;
use ocl_loader_model::Site;
use ocl_loader_model::finding::Finding;
use ocl_loader_model::rule::Severity;
use ocl_loader_rules::hazards;
use ocl_loader_rules::overruns::{self, Damage, Suspect};

fn hazard_findings(program: &mut Program) -> Vec<(&'static str, Severity)> {
    let all = program.take_hazards();
    let findings = all.iter().filter_map(|hazard| hazards::finding(&program.state.objects, hazard));
    findings.map(|finding| (finding.rule.identifier(), finding.severity)).collect()
}

#[test]
fn two_kernels_conflict_unless_both_only_read() {
    for (is_const, expected) in
        [(true, vec![]), (false, vec![("unordered-commands", Severity::Warning)])]
    {
        let mut program = program_on(device());
        let (queue, buffer) = (program.queue(false), program.buffer(0));
        for parameter in [pointer("in", true), pointer("data", is_const)] {
            let kernel = program.kernel("k", vec![parameter]);
            program.set_buffer(kernel, 0, buffer);
            program.enqueue(clEnqueueTask, &[queue, kernel], &[]);
        }
        assert_eq!(hazard_findings(&mut program), expected);
    }
}

#[test]
fn a_kernel_on_a_mapped_buffer_is_an_error_only_if_all_of_that_is_mapped() {
    for (mapped, severity) in [(1024, Severity::Error), (8, Severity::Warning)] {
        let mut program = program_on(device());
        let (queue, buffer) = (program.queue(true), program.buffer(0));
        let kernel = program.kernel("k", vec![pointer("in", true)]);
        program.set_buffer(kernel, 0, buffer);
        program.enqueue(clEnqueueMapBuffer, &[queue, buffer, 1, CL_MAP_WRITE, 0, mapped], &[]);
        program.enqueue(clEnqueueTask, &[queue, kernel], &[]);
        assert_eq!(hazard_findings(&mut program), [("use-while-mapped", severity)]);
    }
}

/// The finding for a guard whose first five bytes have changed after these kernels had the buffer.
fn overrun_after(kernels: &[(&str, bool)]) -> Finding {
    let mut program = program_on(device());
    let (queue, buffer, mut suspects) = (program.queue(true), program.buffer(0), Vec::new());
    for (name, is_const) in kernels {
        let kernel = program.kernel(name, vec![pointer("data", *is_const)]);
        program.set_buffer(kernel, 0, buffer);
        let (_, intent) = program.enqueue(clEnqueueTask, &[queue, kernel], &[]);
        let (command, argument) = (intent.command.unwrap(), intent.accesses[0].argument.unwrap());
        suspects.push(Suspect { command, argument, size: 1024, bytes_behind: 0 });
    }
    let (kind, created, other_writers) = (Kind::Mem, Site(1), Vec::new());
    let damage = Damage { kind, created, extent: 5, guard_size: 1 << 14, suspects, other_writers };
    overruns::finding(&program.state.objects, damage).unwrap()
}

#[test]
fn an_overrun_names_every_kernel_that_may_write_and_no_reader() {
    let finding = overrun_after(&[("reader", true), ("first", false), ("second", false)]);
    let cause = finding.cause.unwrap();
    assert_eq!(finding.kernel.as_deref(), Some("first"));
    assert!(
        cause.contains("8 bytes past the end") && cause.contains("or else kernel second"),
        "{cause}"
    );
    assert!(!cause.contains("reader") && finding.related.len() == 1, "{cause}");
}

#[test]
fn a_kernel_that_casts_const_away_is_blamed_for_want_of_another() {
    assert_eq!(overrun_after(&[("reader", true)]).kernel.as_deref(), Some("reader"));
}
