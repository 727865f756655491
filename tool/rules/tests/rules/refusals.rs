//! Which refusals are errors, which may be probes, and which are only answers.

use crate::*;
use ocl_loader_model::rule::Severity;
use ocl_loader_rules::refusals::{self, Evidence};

/// The rule of the finding, and whether it is an error.
fn refuse(
    program: &mut Program,
    status: cl_int,
    function: Function,
    arguments: &[u64],
) -> Option<(&'static str, bool)> {
    program.status = status;
    let intent = program.call(function, arguments);
    let finding = program.judge(&intent, |case| refusals::finding(case, Evidence::default()))?;
    assert_eq!(finding.is_probe, finding.severity == Severity::Warning);
    Some((finding.rule.identifier(), finding.severity == Severity::Error))
}

#[test]
fn a_refusal_is_an_error_only_if_the_call_is_invalid() {
    let mut program = program_on(device());
    let context = program.context;
    let built = program.create(clCreateProgramWithSource, &[context]);
    let out_of_order = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    for (status, function, arguments, expected) in [
        (CL_BUILD_PROGRAM_FAILURE, clBuildProgram, &[built][..], ("build-failed", false)),
        (CL_INVALID_BUILD_OPTIONS, clBuildProgram, &[built], ("failed-call", false)),
        (
            CL_INVALID_QUEUE_PROPERTIES,
            clCreateCommandQueue,
            &[context, DEVICE, out_of_order],
            ("unsupported-feature", false),
        ),
        (
            CL_MEM_OBJECT_ALLOCATION_FAILURE,
            clCreateBuffer,
            &[context, 0, 1 << 20],
            ("allocation-failed", false),
        ),
        (CL_INVALID_BUFFER_SIZE, clCreateBuffer, &[context, 0, 0], ("allocation-size", true)),
        (CL_INVALID_VALUE, clBuildProgram, &[built], ("failed-call", true)),
        (CL_INVALID_COMMAND_QUEUE, clFlush, &[0], ("null-handle", true)),
    ] {
        assert_eq!(refuse(&mut program, status, function, arguments), Some(expected));
    }
}

#[test]
fn a_refused_build_is_an_error_if_the_program_has_kernels() {
    let mut program = program_on(device());
    let built = program.create(clCreateProgramWithSource, &[program.context]);
    for expected in [("failed-call", false), ("kernels-attached", true)] {
        let found = refuse(&mut program, CL_INVALID_OPERATION, clBuildProgram, &[built]);
        assert_eq!(found, Some(expected));
        program.create(clCreateKernel, &[built]);
    }
}

#[test]
fn a_question_may_have_no_for_an_answer() {
    let mut program = program_on(device());
    assert_eq!(
        refuse(&mut program, CL_DEVICE_NOT_FOUND, clGetDeviceIDs, &[1, CL_DEVICE_TYPE_GPU]),
        None
    );
    assert_eq!(refuse(&mut program, CL_INVALID_VALUE, clGetDeviceInfo, &[DEVICE, 0x4000]), None);
}

#[test]
fn a_context_that_is_refused_after_its_release_is_a_use_after_release() {
    let mut program = program_on(device());
    let context = program.context;
    let create = |program: &mut Program| {
        refuse(program, CL_INVALID_CONTEXT, clCreateBuffer, &[context, 0, 64])
    };
    assert_eq!(create(&mut program), Some(("failed-call", true)));
    // The queue keeps the context alive.
    program.status = CL_SUCCESS;
    program.call(clReleaseContext, &[context]);
    assert_eq!(create(&mut program), Some(("use-after-release", true)));
}
