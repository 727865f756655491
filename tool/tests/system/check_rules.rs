//! The rules for single calls: a faulty and a correct program for each.

use crate::check::rules_in;
use crate::inspected::*;
use crate::tool::*;
use ocl_loader_model::api::*;
use ocl_loader_model::rule::Rule;

/// `EITHER(faulty, correct)` is all that the two programs differ in.
const HELPERS: &str = "
#define EITHER(faulty, correct) (getenv(\"FAULTY\") ? (faulty) : (correct))
#define BUILD(source, options) (program = clCreateProgramWithSource(context, 1, &(const char *){source}, 0, 0), clBuildProgram(program, 0, 0, options, 0, 0))
#define KERNEL(source) (BUILD(source, \"-cl-kernel-arg-info\"), kernel = clCreateKernel(program, \"k\", 0))
#define NEW(flags, size) clCreateBuffer(context, flags, size, 0, 0)
#define PART(whole, flags, origin, size) clCreateSubBuffer(whole, flags, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){origin, size}, 0)
#define IMAGE(flags, order, type, pixels, ...) clCreateImage(context, flags, &(cl_image_format){order, type}, &(cl_image_desc){__VA_ARGS__}, pixels, 0)
#define FLAT(flags) IMAGE(flags, CL_RGBA, CL_FLOAT, 0, CL_MEM_OBJECT_IMAGE2D, 4, 2)
#define SIZES(...) (size_t[3]){__VA_ARGS__}
#define SET(index, memory) clSetKernelArg(kernel, index, sizeof(cl_mem), &(cl_mem){memory})
#define OTHER_CONTEXT clCreateContext(0, 1, &device, 0, 0, 0)
#line 1
";

/// Runs both programs, and gives the one finding of the faulty one.
#[track_caller]
pub fn finding_of(bed: &mut Bed, rule: &str, body: &str) -> Value {
    build(bed, &format!("{HELPERS}{body}; clFinish(queue)"));
    let (outcome, report) = inspect_json(bed.unset("FAULTY"), "check");
    assert_eq!(
        (outcome.code, rules_in(&report)),
        (Some(0), vec![]),
        "{body}: {}",
        report["errors"]
    );
    let (_, report) = inspect_json(bed.set("FAULTY", "1"), "check");
    assert_eq!(rules_in(&report), [rule], "{body}: {}", report["errors"]);
    let finding = report["errors"].get(0).unwrap_or(&report["warnings"][0]);
    assert!(finding["stack"].as_array().unwrap().iter().any(|frame| frame["function"] == "main"));
    finding.clone()
}

/// A row is a rule, a part of the cause, and a program.
#[track_caller]
pub fn assert_rows(mut bed: Bed, rows: &[(&str, &str, &str)]) {
    for (rule, cause, body) in rows {
        let finding = finding_of(&mut bed, rule, body);
        assert!(finding["cause"].as_str().unwrap().contains(cause), "{body}: {finding}");
    }
}

#[test]
fn the_page_lists_each_rule_once() {
    let page = fs::read_to_string(built::source_root().join("docs/rules.md")).unwrap();
    let mut listed =
        Vec::from_iter(page.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next()));
    let mut all = Vec::from_iter(Rule::ALL.iter().map(|rule| rule.identifier()));
    listed.sort();
    all.sort();
    assert_eq!(listed, all);
}

#[test]
#[rustfmt::skip]
fn any_call() {
    assert_rows(pocl_bed(), &[
        ("failed-call", "not from a map", "void *mapped = clEnqueueMapBuffer(queue, buffer, 1, CL_MAP_READ, 0, 4, 0, 0, 0, 0); clEnqueueUnmapMemObject(queue, buffer, EITHER(numbers, mapped), 0, 0, 0)"),
        ("null-handle", "`kernel` is NULL", "clSetKernelArg(EITHER(0, kernel), 1, 4, numbers)"),
        ("wait-list", "its length is 1", "clEnqueueReadBuffer(queue, buffer, 1, 0, 4, numbers, EITHER(1, 0), 0, 0)"),
        ("wait-list", "must be NULL", "clEnqueueReadBuffer(queue, buffer, 1, 0, 4, numbers, 0, EITHER(&event, 0), 0)"),
        ("answer-size", "room for 2", "clGetDeviceInfo(device, CL_DEVICE_NAME, EITHER(2, 999), numbers, 0)"),
        ("mixed-contexts", "`queue` and `buffer`", "clEnqueueReadBuffer(queue, clCreateBuffer(EITHER(OTHER_CONTEXT, context), 0, 8, 0, 0), 1, 0, 4, numbers, 0, 0, 0)"),
        ("mixed-contexts", "`queue` and `waits`", "event = clCreateUserEvent(EITHER(OTHER_CONTEXT, context), 0); clSetUserEventStatus(event, 0); clEnqueueReadBuffer(queue, buffer, 1, 0, 4, numbers, 1, &event, 0)"),
        ("mixed-contexts", "another context", "SET(0, clCreateBuffer(EITHER(OTHER_CONTEXT, context), 0, 8, 0, 0))"),
    ]);
}

#[test]
#[rustfmt::skip]
fn events() {
    assert_rows(pocl_bed(), &[
        ("null-handle", "user event, which has no queue", "clEnqueueMarker(queue, &event); cl_command_queue its; clGetEventInfo(EITHER(clCreateUserEvent(context, 0), event), CL_EVENT_COMMAND_QUEUE, sizeof its, &its, 0); clFlush(its)"),
        ("user-event", "only once", "event = clCreateUserEvent(context, 0); for (int i = EITHER(2, 1); i--;) clSetUserEventStatus(event, 0)"),
        ("user-event", "the status is 1", "clSetUserEventStatus(clCreateUserEvent(context, 0), EITHER(CL_RUNNING, CL_COMPLETE))"),
        ("cancelled-command", "a user event to -5", "set_arguments(); event = clCreateUserEvent(context, 0); clEnqueueTask(queue, kernel, 1, &event, 0); clSetUserEventStatus(event, EITHER(-5, 0))"),
        ("profiling-info", "without CL_QUEUE_PROFILING_ENABLE", "queue = clCreateCommandQueue(context, device, EITHER(0, CL_QUEUE_PROFILING_ENABLE), 0); clEnqueueMarker(queue, &event); clFinish(queue); clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, 8, numbers, 0)"),
        ("profiling-info", "user event", "queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, 0); clEnqueueMarker(queue, &event); clFinish(queue); clGetEventProfilingInfo(EITHER(clCreateUserEvent(context, 0), event), CL_PROFILING_COMMAND_END, 8, numbers, 0)"),
    ]);
}

#[test]
fn the_status_of_a_cancelled_command_is_not_read_as_an_error_code() {
    let body = "set_arguments(); event = clCreateUserEvent(context, 0); clEnqueueTask(queue, kernel, 1, &event, 0); clSetUserEventStatus(event, -1)";
    let (outcome, text) = inspect(&with_app(body), "check -- ./app");
    assert!(text.contains("[cancelled-command]") && !text.contains("DEVICE_NOT_FOUND"), "{text}");
    outcome.ok();
}

#[test]
#[rustfmt::skip]
fn programs_and_arguments() {
    assert_rows(pocl_bed(), &[
        ("build-failed", "does not compile", "build(EITHER(\"kernel void k() { oops; }\", \"kernel void k() {}\"))"),
        ("kernel-name", "no kernel gorw; it has: grow", "clCreateKernel(program, EITHER(\"gorw\", \"grow\"), 0)"),
        ("argument-index", "the kernel has 2", "clSetKernelArg(kernel, EITHER(2, 1), 4, numbers)"),
        ("argument-size", "argument 1 (int amount) takes 4 bytes, but was given 2", "clSetKernelArg(kernel, 1, EITHER(2, 4), numbers)"),
        ("argument-size", "was given 8", "clSetKernelArg(kernel, 1, EITHER(8, 4), EITHER((void *)8, numbers))"),
        ("argument-value", "needs a value", "clSetKernelArg(kernel, 1, 4, EITHER(0, numbers))"),
        ("argument-value", "is local memory", "KERNEL(\"kernel void k(local int *l) {}\"); clSetKernelArg(kernel, 0, 4, EITHER(numbers, 0))"),
        ("argument-value", "takes a buffer", "KERNEL(\"kernel void k(global int *b) {}\"); SET(0, EITHER(FLAT(0), buffer))"),
        ("argument-value", "takes an image", "KERNEL(\"kernel void k(read_only image2d_t i) {}\"); SET(0, EITHER(buffer, FLAT(0)))"),
        ("argument-value", "was given an image1d_t", "KERNEL(\"kernel void k(read_only image2d_t i) {}\"); SET(0, EITHER(IMAGE(0, CL_RGBA, CL_FLOAT, 0, CL_MEM_OBJECT_IMAGE1D, 4), FLAT(0)))"),
        ("image-access", "is read_only, but the image was made with CL_MEM_WRITE_ONLY", "KERNEL(\"kernel void k(read_only image2d_t i) {}\"); SET(0, FLAT(EITHER(CL_MEM_WRITE_ONLY, CL_MEM_READ_ONLY)))"),
        ("argument-unset", "argument 0 (int* numbers) is not set", "clSetKernelArg(kernel, 1, 4, numbers); EITHER(0, SET(0, buffer)); launch(8, 0, 0)"),
    ]);
}

#[test]
#[rustfmt::skip]
fn launches() {
    assert_rows(pocl_bed(), &[
        ("work-dimension", "work_dim is 0", "set_arguments(); clEnqueueNDRangeKernel(queue, kernel, EITHER(0, 1), 0, SIZES(8), 0, 0, 0, 0)"),
        ("work-group-size", "4096 more than the device's limit of 4096", "set_arguments(); launch(EITHER(8192, 8), EITHER(8192, 8), 0)"),
        ("work-group-size", "128x64 has 8192 items, 4096 more", "KERNEL(\"kernel void k() {}\"); size_t *s = SIZES(EITHER(128, 1), 64); clEnqueueNDRangeKernel(queue, kernel, 2, 0, s, s, 0, 0, 0)"),
        ("work-group-divisor", "global size 100 in dimension 0 is no multiple of the local size 7", "set_arguments(); launch(EITHER(100, 98), 7, 0)"),
        ("work-group-required", "4x1x1", "KERNEL(\"__attribute__((reqd_work_group_size(4, 1, 1))) kernel void k() {}\"); launch(8, EITHER(8, 4), 0)"),
    ]);
}

#[test]
#[rustfmt::skip]
fn allocations() {
    assert_rows(pocl_bed(), &[
        ("allocation-size", "more than the limit of", "NEW(0, EITHER(1ul << 50, 8))"),
        ("allocation-size", "0 bytes", "clSVMAlloc(context, 0, EITHER(0, 8), 0)"),
        ("allocation-alignment", "is 24", "clSVMAlloc(context, 0, 64, EITHER(24, 32))"),
        ("allocation-failed", "alignment", "clSVMAlloc(context, 0, 64, EITHER(1 << 20, 32))"),
        ("memory-flags", "CL_MEM_WRITE_ONLY and CL_MEM_READ_ONLY exclude", "NEW(CL_MEM_READ_ONLY | EITHER(CL_MEM_WRITE_ONLY, 0), 8)"),
        ("memory-flags", "`buffer` was made with CL_MEM_READ_ONLY", "PART(NEW(CL_MEM_READ_ONLY, 8), EITHER(CL_MEM_READ_WRITE, 0), 0, 4)"),
        ("memory-flags", "needs CL_MEM_SVM_FINE_GRAIN_BUFFER", "clSVMAlloc(context, EITHER(CL_MEM_SVM_ATOMICS, 0), 64, 0)"),
        ("host-pointer", "host_ptr is given without", "clCreateBuffer(context, EITHER(0, CL_MEM_COPY_HOST_PTR), 8, numbers, 0)"),
        ("sub-buffer-alignment", "starts at byte 4", "PART(buffer, 0, EITHER(4, 512), 8)"),
        ("sub-buffer-parent", "a sub-buffer itself", "PART(EITHER(PART(buffer, 0, 0, 8), buffer), 0, 0, 4)"),
        ("transfer-range", "1 bytes past", "PART(buffer, 0, 512, EITHER(513, 512))"),
    ]);
}

#[test]
#[rustfmt::skip]
fn images() {
    assert_rows(pocl_bed(), &[
        ("image-format", "use CL_RGBA", "IMAGE(0, EITHER(CL_RGB, CL_RGBA), CL_UNSIGNED_INT8, 0, CL_MEM_OBJECT_IMAGE2D, 4, 2)"),
        ("image-format", "does not list CL_INTENSITY with CL_SIGNED_INT8", "IMAGE(0, EITHER(CL_INTENSITY, CL_RGBA), CL_SIGNED_INT8, 0, CL_MEM_OBJECT_IMAGE2D, 4, 2)"),
        ("image-format", "the destination CL_RGBA with CL_SIGNED_INT32", "clEnqueueCopyImage(queue, FLAT(0), IMAGE(0, CL_RGBA, EITHER(CL_SIGNED_INT32, CL_FLOAT), 0, CL_MEM_OBJECT_IMAGE2D, 4, 2), SIZES(0), SIZES(0), SIZES(1, 1, 1), 0, 0, 0)"),
        ("image-size", "width of 1048576", "IMAGE(0, CL_RGBA, CL_FLOAT, 0, CL_MEM_OBJECT_IMAGE2D, EITHER(1 << 20, 4), 2)"),
        ("pitch", "at least 64", "IMAGE(CL_MEM_COPY_HOST_PTR, CL_RGBA, CL_FLOAT, numbers, CL_MEM_OBJECT_IMAGE2D, 4, 2, 0, 0, EITHER(16, 80))"),
        ("pitch", "without a host_ptr", "IMAGE(0, CL_RGBA, CL_FLOAT, 0, CL_MEM_OBJECT_IMAGE2D, 4, 2, 0, 0, EITHER(64, 0))"),
        ("pitch", "must be 0 for a 1D or 2D image", "clEnqueueReadImage(queue, FLAT(0), 1, SIZES(0), SIZES(4, 2, 1), 64, EITHER(128, 0), numbers, 0, 0, 0)"),
        ("transfer-range", "reaches 5x2x1, and `image` is only 4x2x1", "clEnqueueReadImage(queue, FLAT(0), 1, SIZES(EITHER(1, 0)), SIZES(4, 2, 1), 0, 0, numbers, 0, 0, 0)"),
        ("transfer-range", "has a 0", "clEnqueueReadImage(queue, FLAT(0), 1, SIZES(0), SIZES(4, 2, EITHER(0, 1)), 0, 0, numbers, 0, 0, 0)"),
    ]);
}

#[test]
#[rustfmt::skip]
fn transfers() {
    assert_rows(pocl_bed(), &[
        ("transfer-range", "from byte 1000 to 1100 ends 76 bytes past `buffer`, which has 1024", "clEnqueueReadBuffer(queue, buffer, 1, 1000, EITHER(100, 24), numbers, 0, 0, 0)"),
        ("transfer-range", "4 bytes past `dst_buffer`", "clEnqueueCopyBuffer(queue, buffer, NEW(0, 8), 0, EITHER(4, 0), 8, 0, 0, 0)"),
        ("transfer-range", "to 1032 ends 8 bytes past", "clEnqueueReadBufferRect(queue, buffer, 1, SIZES(0), SIZES(0), SIZES(8, EITHER(3, 2), 1), 512, 0, 0, 0, numbers, 0, 0, 0)"),
        ("pitch", "at least 8", "clEnqueueReadBufferRect(queue, buffer, 1, SIZES(0), SIZES(0), SIZES(8, 2, 1), EITHER(4, 8), 0, 0, 0, numbers, 0, 0, 0)"),
        ("host-pointer", "is NULL", "clEnqueueReadBuffer(queue, buffer, 1, 0, 4, EITHER(0, numbers), 0, 0, 0)"),
        ("host-access", "CL_MEM_HOST_WRITE_ONLY", "clEnqueueReadBuffer(queue, PART(NEW(EITHER(CL_MEM_HOST_WRITE_ONLY, CL_MEM_HOST_READ_ONLY), 8), 0, 0, 4), 1, 0, 4, numbers, 0, 0, 0)"),
        ("memory-flags", "CL_MAP_READ and CL_MAP_WRITE_INVALIDATE_REGION", "clEnqueueMapBuffer(queue, buffer, 1, CL_MAP_WRITE_INVALIDATE_REGION | EITHER(CL_MAP_READ, 0), 0, 4, 0, 0, 0, 0)"),
        ("map-overlap", "mapped for writing already", "for (int i = 0; i < 2; i++) clEnqueueMapBuffer(queue, buffer, 1, CL_MAP_WRITE, i * EITHER(4, 8), 8, 0, 0, 0, 0)"),
        ("copy-overlap", "overlap", "clEnqueueCopyBuffer(queue, buffer, buffer, 0, EITHER(4, 8), 8, 0, 0, 0)"),
        ("fill-pattern", "multiples", "clEnqueueFillBuffer(queue, buffer, numbers, 4, EITHER(2, 4), 8, 0, 0, 0)"),
        ("fill-pattern", "power of two", "clEnqueueFillBuffer(queue, buffer, numbers, EITHER(12, 4), 0, 24, 0, 0, 0)"),
    ]);
}

/// PoCL does what it is asked, while a layer reports less. A row starts with that layer's answers.
#[test]
#[rustfmt::skip]
fn what_a_driver_lets_pass_is_an_error_all_the_same() {
    for (query, answer, rule, body) in [
        (CL_KERNEL_WORK_GROUP_SIZE, "8", "work-group-size", "set_arguments(); assert(!launch(16, EITHER(16, 8), 0))"),
        (CL_DEVICE_LOCAL_MEM_SIZE, "1024", "local-memory", "KERNEL(\"kernel void k(local int *a, local int *b) {}\"); clSetKernelArg(kernel, 0, 1000, 0); clSetKernelArg(kernel, 1, EITHER(25, 24), 0); assert(!launch(1, 1, 0))"),
        (CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, "1024", "constant-memory", "KERNEL(\"kernel void k(constant int *c) {}\"); assert(!SET(0, NEW(0, EITHER(1025, 1024))))"),
        (CL_DEVICE_MAX_MEM_ALLOC_SIZE, "1048576", "allocation-size", "assert(NEW(0, (1 << 20) + EITHER(1, 0)))"),
        (CL_DEVICE_MEM_BASE_ADDR_ALIGN, "4096", "sub-buffer-alignment", "assert(PART(buffer, 0, EITHER(128, 512), 8))"),
        (CL_DEVICE_IMAGE2D_MAX_HEIGHT, "2", "image-size", "assert(IMAGE(0, CL_RGBA, CL_FLOAT, 0, CL_MEM_OBJECT_IMAGE2D, 4, EITHER(3, 2)))"),
        (CL_DEVICE_VERSION, "OpenCL 1.2", "global-size", "set_arguments(); assert(!launch(EITHER(0, 8), 0, 0))"),
        (CL_PLATFORM_VERSION, "OpenCL 1.2", "unsupported-function", "assert(EITHER(clCreateCommandQueueWithProperties(context, device, 0, 0), queue))"),
        (CL_DEVICE_SVM_CAPABILITIES, "1", "unsupported-feature", "assert(clSVMAlloc(context, EITHER(CL_MEM_SVM_FINE_GRAIN_BUFFER, 0), 64, 0))"),
        (CL_DEVICE_QUEUE_PROPERTIES, "2", "unsupported-feature", "assert(clCreateCommandQueue(context, device, EITHER(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0), 0))"),
        (CL_DEVICE_VERSION, "OpenCL 1.2", "language-version", "assert(!BUILD(\"kernel void k() {}\", EITHER(\"-cl-std=CL3.0\", \"-cl-std=CL1.2\")))"),
    ] {
        let mut bed = pocl_bed();
        bed.layer("modest", &format!("quiet;modest;answer_{query:x}={answer}"));
        assert_eq!(finding_of(&mut bed, rule, body)["kind"], "portability", "{body}");
    }
}

#[test]
#[rustfmt::skip]
fn rusticl_lets_a_large_work_group_pass() {
    let mut bed = pocl_bed();
    bed.set("OCL_ICD_VENDORS", "libRusticlOpenCL.so.1");
    let body = "KERNEL(\"kernel void k() {}\"); size_t most; clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_WORK_GROUP_SIZE, sizeof most, &most, 0); assert(!launch(2 * most, EITHER(2, 1) * most, 0))";
    assert_eq!(finding_of(&mut bed, "work-group-size", body)["kind"], "portability");
}

/// No kernel crashes on a CPU without taking the process along, so a layer acts as a GPU's driver does.
#[test]
fn failures_on_the_device() {
    for (settings, rule, cause) in [
        (
            format!("modest;answer_{CL_EVENT_COMMAND_EXECUTION_STATUS:x}=-5"),
            "failed-command",
            "its status is -5",
        ),
        (format!("finish_error={CL_OUT_OF_RESOURCES}"), "kernel-crashed", "these ran: grow"),
    ] {
        let mut bed = with_app("set_arguments(); launch(8, 0, &event); clFinish(queue)");
        assert_eq!(rules_in(&inspect_json(&bed, "check").1), [""; 0]);
        let (_, report) = inspect_json(bed.layer("gpu", &format!("quiet;{settings}")), "check");
        assert_eq!(rules_in(&report), [rule], "{report}");
        assert_has(report["errors"][0]["cause"].as_str().unwrap(), &[cause]);
    }
}
