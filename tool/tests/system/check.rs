//! `ocl-loader check`.

use crate::inspected::*;
use crate::tool::*;

/// The identifiers of all errors and warnings in a report.
pub fn rules_in(report: &Value) -> Vec<&str> {
    let findings = ["errors", "warnings"].map(|severity| report[severity].as_array().unwrap());
    findings.into_iter().flatten().map(|finding| finding["rule"].as_str().unwrap()).collect()
}

/// Gives the one error of a program.
#[track_caller]
fn only_error(bed: &Bed, body: &str, rule: &str) -> Value {
    build(bed, body);
    let (outcome, report) = inspect_json(bed, "check");
    assert_eq!((outcome.code, rules_in(&report)), (Some(1), vec![rule]), "{body}: {report}");
    report["errors"][0].clone()
}

#[test]
fn the_example_has_three_errors_a_probe_and_a_leak() {
    let bed = pocl_bed();
    let source = built::source_root().join("tool/tests/clients/five_bugs.c");
    bed.execute(bed.command("cc").arg(source).args("-g -O2 -o app -Llib -lOpenCL".split(' '))).ok();
    let (outcome, report) = inspect_json(&bed, "check");
    let lines = Vec::from_iter(
        report["errors"]
            .as_array()
            .unwrap()
            .iter()
            .map(|error| error["stack"][0]["line"].as_u64().unwrap()),
    );
    assert_eq!((outcome.code, lines), (Some(1), vec![32, 33, 36]));
    assert_eq!(report["warnings"][0]["rule"], "build-failed");
    assert_eq!(report["errors"][0]["argument"], "factor");
    assert_eq!(
        (&report["leaks"][0]["bytes"], &report["leaks"][0]["created"][0]["line"]),
        (&json!(1 << 20), &json!(27))
    );
}

#[test]
fn a_released_object_never_reaches_the_driver() {
    let bed = pocl_bed();
    let new = "cl_mem own = clCreateBuffer(context, 0, 64, 0, 0);";
    for (make, release, misuse, rule) in [
        (new, "clReleaseMemObject(own)", "clReleaseMemObject(own)", "double-release"),
        (new, "clReleaseMemObject(own)", "clRetainMemObject(own)", "use-after-release"),
        (
            new,
            "clReleaseMemObject(own)",
            "clSetKernelArg(kernel, 0, sizeof own, &own)",
            "use-after-release",
        ),
        (
            new,
            "set_arguments(); clSetKernelArg(kernel, 0, sizeof own, &own); clReleaseMemObject(own)",
            "launch(8, 0, 0)",
            "use-after-release",
        ),
        (
            "clEnqueueMarker(queue, &event);",
            "clReleaseEvent(event)",
            "clEnqueueBarrierWithWaitList(queue, 1, &event, 0)",
            "use-after-release",
        ),
        (
            "context = clCreateContext(0, 1, &device, 0, 0, 0); clCreateBuffer(context, 0, 8, 0, 0);",
            "clReleaseContext(context)",
            "clReleaseContext(context)",
            "double-release",
        ),
        (
            "void *own = clSVMAlloc(context, 0, 64, 0);",
            "clSVMFree(context, own)",
            "(clSVMFree(context, own), -1)",
            "double-release",
        ),
    ] {
        let body = format!("{make}\n{release};\nassert({misuse} < 0)");
        let error = only_error(&bed, &body, rule);
        let lines = ["created", "released", "stack"]
            .map(|stack| &error[stack].as_array().unwrap().last().unwrap()["line"]);
        assert_eq!(lines, [1, 2, 3], "{body}");
    }
}

#[test]
fn repeats_are_counted_and_leaks_are_only_warnings() {
    let error = only_error(&pocl_bed(), "for (int i = 0; i < 5000; i++) clFlush(0)", "null-handle");
    assert_eq!(error["count"], 5000);
    let bed = with_app(
        "set_arguments();\nfor (int i = 0; i < 30; i++) launch(8, 0, &event);\nlaunch(8, 0, &event); clFinish(queue); finish()",
    );
    let (outcome, text) = inspect(&bed, "check -- ./app");
    assert_has(
        &text,
        &[
            "30 events never",
            "app.c:2 in main",
            "1 event never",
            "app.c:3 in main",
            "0 errors, 31 leaked",
        ],
    );
    outcome.ok();
}

#[test]
fn what_is_allowed_raises_no_alarm() {
    let bed = pocl_bed();
    for body in [
        "clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, 0); clGetDeviceInfo(device, 0x4000, 4, numbers, 0); finish()",
        "clGetCommandQueueInfo(queue, CL_QUEUE_SIZE, 4, numbers, 0); finish()",
        "atexit(finish)",
        "void drop(cl_command_queue queue, cl_uint count, void **blocks, void *data) { clSVMFree(context, *blocks); }
         void *block = clSVMAlloc(context, 0, 64, 0); clEnqueueSVMFree(queue, 1, &block, drop, 0, 0, 0, 0); clFinish(queue); finish()",
        "void linked(cl_program new, void *data) { assert(!clGetProgramInfo(new, CL_PROGRAM_NUM_DEVICES, 4, numbers, 0)); }
         const char *text = \"kernel void k() {}\"; cl_program part = clCreateProgramWithSource(context, 1, &text, 0, 0);
         clCompileProgram(part, 0, 0, 0, 0, 0, 0, 0, 0);
         for (int i = 0; i < 12; i++) clReleaseProgram(clLinkProgram(context, 0, 0, 0, 1, &part, linked, 0, 0));
         clReleaseProgram(part); finish()",
        "finish(); for (int i = 0; i < 40; i++) { context = clCreateContextFromType(0, i % 2 ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU, 0, 0, 0);
         if (context) clReleaseContext(context); }",
        // The queue keeps the context, and the kernel the program.
        "clReleaseContext(context); clReleaseProgram(program); clRetainProgram(program); clRetainContext(context); finish()",
        "cl_mem part = clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, 8}, 0);
         clReleaseMemObject(buffer); set_arguments(); launch(8, 0, 0); clFinish(queue); buffer = part; finish()",
        "clEnqueueMarker(queue, &event); clReleaseCommandQueue(queue); clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof queue, &queue, 0);
         clRetainCommandQueue(queue); clReleaseEvent(event); finish()",
        "void done(cl_event event, cl_int state, void *data) { assert(!clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, 4, numbers, 0)); }
         cl_event gate = clCreateUserEvent(context, 0); clEnqueueMarkerWithWaitList(queue, 1, &gate, &event); clSetEventCallback(event, CL_COMPLETE, done, 0);
         clReleaseEvent(event); clSetUserEventStatus(gate, 0); clFinish(queue); clReleaseEvent(gate); finish()",
        // Addresses are used again, also by other threads.
        "void *churn(void *none) { for (int i = 0; i < 20000; i++) clReleaseMemObject(clCreateBuffer(context, 0, 8, 0, 0)); }
         pthread_t other; pthread_create(&other, 0, churn, 0); churn(0); pthread_join(other, 0); finish()",
        "cl_program other = build(\"kernel void k(ulong number) {}\"); cl_kernel plain = clCreateKernel(other, \"k\", 0); finish();
         assert(!clSetKernelArg(plain, 0, sizeof buffer, &buffer)); clReleaseKernel(plain); clReleaseProgram(other)",
        "if (!fork()) clReleaseKernel(kernel), _exit(0); wait(0); finish()",
    ] {
        build(&bed, body);
        let (outcome, text) = inspect(&bed, "check -- ./app");
        assert_eq!((outcome.code, text.lines().last().unwrap()), (Some(0), "ocl-loader check: 0 errors, 0 leaked objects"), "{body}");
    }
}

#[test]
fn real_programs_are_clean() {
    let bed = pocl_bed();
    let python =
        format!("python3 {}/tests/clients/time_kernels.py", built::source_root().display());
    for program in ["clinfo", "clpeak --kernel-latency", &python] {
        let (outcome, text) = inspect(&bed, &format!("check -- {program}"));
        assert!(
            outcome.code == Some(0) && text.contains("0 errors") && !text.contains("note"),
            "{text}"
        );
    }
}
