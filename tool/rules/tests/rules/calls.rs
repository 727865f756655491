//! The rules for single calls, on a driver that lets everything pass.

use crate::*;
use ocl_loader_model::rule::Severity;
use ocl_loader_rules::calls::portability;

/// The identifier of the rule that the last call breaks, or "".
fn broken(program: &Program, intent: &Intent) -> &'static str {
    let finding = program.judge(intent, portability);
    assert!(finding.as_ref().is_none_or(|finding| finding.severity == Severity::Warning));
    finding.map_or("", |finding| finding.rule.identifier())
}

#[test]
fn new_buffers() {
    for (flags, size, rule) in [
        (CL_MEM_READ_ONLY, 1 << 20, ""),
        (0, 0, "allocation-size"),
        (0, (1 << 20) + 1, "allocation-size"),
        (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 8, "memory-flags"),
        (CL_MEM_COPY_HOST_PTR, 8, "host-pointer"),
    ] {
        let mut program = program_on(device());
        let intent = program.call(clCreateBuffer, &[program.context, flags, size]);
        assert_eq!(broken(&program, &intent), rule, "{flags:#x}, {size}");
    }
}

#[test]
fn sub_buffers() {
    const UNRESTRICTED: u64 = CL_MEM_READ_ONLY | CL_MEM_ACCESS_FLAGS_UNRESTRICTED_INTEL;
    for (whole, own, origin, rule) in [
        (0, 0, 128, ""),
        (0, 0, 4, "sub-buffer-alignment"),
        (0, 0, 1024, "transfer-range"),
        (CL_MEM_READ_ONLY, CL_MEM_READ_WRITE, 0, "memory-flags"),
        (UNRESTRICTED, CL_MEM_READ_WRITE, 0, ""),
    ] {
        let mut program = program_on(device());
        let (buffer, region) = (program.buffer(whole), program.store(&[origin, 8]));
        program.last_handle += 1 << 12;
        let intent = program.call(clCreateSubBuffer, &[buffer, own, 0, region]);
        assert_eq!(broken(&program, &intent), rule, "{whole:#x}, {own:#x}, {origin}");
    }
}

#[test]
fn copies() {
    for (to, size, rule) in [(512, 512, ""), (512, 513, "transfer-range"), (8, 16, "copy-overlap")]
    {
        let mut program = program_on(device());
        let (queue, buffer) = (program.queue(true), program.buffer(0));
        let (_, intent) =
            program.enqueue(clEnqueueCopyBuffer, &[queue, buffer, buffer, 0, to, size], &[]);
        assert_eq!(broken(&program, &intent), rule, "{to}, {size}");
    }
}

fn launch(program: &mut Program, global: u64, local: u64) -> &'static str {
    let (queue, kernel) = (program.queue(true), program.kernel("k", Vec::new()));
    let [global, local] = [global, local].map(|size| program.store(&[size]));
    let (_, intent) =
        program.enqueue(clEnqueueNDRangeKernel, &[queue, kernel, 1, 0, global, local], &[]);
    broken(program, &intent)
}

#[test]
fn the_sizes_of_a_launch() {
    for (global, local, rule) in [
        (1024, 256, ""),
        (1000, 64, "work-group-divisor"),
        (1024, 512, "work-group-size"),
        (0, 1, "global-size"),
    ] {
        assert_eq!(launch(&mut program_on(device()), global, local), rule, "{global}, {local}");
    }
}

#[test]
fn a_limit_that_is_only_nominal_gives_way_to_the_devices() {
    for (local, rule) in [(1024, ""), (2048, "work-group-size")] {
        let quirks = Quirks { nominal_group_limit: Some(256) };
        assert_eq!(launch(&mut program_on(DeviceLimits { quirks, ..device() }), 2048, local), rule);
    }
}

#[test]
fn an_argument_must_be_set_for_a_launch_but_not_for_its_recording() {
    let extensions = "cl_khr_command_buffer".into();
    let mut program = program_on(DeviceLimits { extensions, ..device() });
    let (queue, kernel) = (program.queue(true), program.kernel("k", vec![pointer("out", false)]));
    let (_, intent) = program.enqueue(clEnqueueTask, &[queue, kernel], &[]);
    assert_eq!(broken(&program, &intent), "argument-unset");

    let [queues, size] = [queue, 8].map(|word| program.store(&[word]));
    let commands = program.create(clCreateCommandBufferKHR, &[1, queues]);
    let intent = program.call(clCommandNDRangeKernelKHR, &[commands, 0, 0, kernel, 1, 0, size]);
    assert_eq!(broken(&program, &intent), "");
}

#[test]
fn arguments() {
    for (index, size, rule) in
        [(0, POINTER_SIZE, ""), (1, POINTER_SIZE, "argument-index"), (0, 2, "argument-size")]
    {
        let mut program = program_on(device());
        let (kernel, buffer) =
            (program.kernel("k", vec![pointer("out", false)]), program.buffer(0));
        let value = program.store(&[buffer]);
        let intent = program.call(clSetKernelArg, &[kernel, index, size as u64, value]);
        assert_eq!(broken(&program, &intent), rule);
    }
}

#[test]
fn the_version_of_the_language() {
    for (options, rule) in
        [("-cl-std=CL1.2", ""), ("-w -cl-std=CL2.0", "language-version"), ("-cl-std=CLC++", "")]
    {
        let mut program = program_on(device());
        let [source, options] = ["kernel void k() {}", options].map(|text| program.text(text));
        let strings = program.store(&[source]);
        let built = program.create(clCreateProgramWithSource, &[program.context, 1, strings]);
        let intent = program.call(clBuildProgram, &[built, 0, 0, options]);
        assert_eq!(broken(&program, &intent), rule);
    }
}

#[test]
fn a_program_is_built_again_only_once_all_its_kernels_are_released() {
    for function in [clBuildProgram, clCompileProgram] {
        let mut program = program_on(device());
        program.kernel("of_another_program", Vec::new());
        let built = program.create(clCreateProgramWithSource, &[program.context]);
        let intent = program.call(clBuildProgram, &[built]);
        assert_eq!(broken(&program, &intent), "");

        let kernel = program.create(clCreateKernel, &[built]);
        let clone = program.create(clCloneKernel, &[kernel]);
        for (released, rule) in [(kernel, "kernels-attached"), (clone, "")] {
            program.call(clReleaseKernel, &[released]);
            let intent = program.call(function, &[built]);
            assert_eq!(broken(&program, &intent), rule);
        }
    }
}

#[test]
fn the_callback_of_a_build_may_create_a_kernel() {
    let mut program = program_on(device());
    let built = program.create(clCreateProgramWithSource, &[program.context]);
    let intent = program.call(clBuildProgram, &[built]);
    // The rules see the model after the callback has run.
    let build = program.last_call;
    program.create(clCreateKernel, &[built]);
    program.last_call = build;
    assert_eq!(broken(&program, &intent), "");
}

#[test]
fn a_user_event_is_set_only_once() {
    let mut program = program_on(device());
    let event = program.create(clCreateUserEvent, &[program.context]);
    for rule in ["", "user-event"] {
        let intent = program.call(clSetUserEventStatus, &[event, 0]);
        assert_eq!(broken(&program, &intent), rule);
    }
}

#[test]
fn nothing_is_said_where_the_limits_are_not_known() {
    let mut program = Program::new();
    let intent = program.call(clCreateBuffer, &[program.context, 0, u64::MAX]);
    assert_eq!(broken(&program, &intent), "");
}
