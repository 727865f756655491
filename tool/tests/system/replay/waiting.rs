//! Captures of launches that wait, hang or crash.

use super::*;

#[test]
fn a_launch_behind_a_user_event_is_saved_as_it_later_runs() {
    let bed = app(r#"
        cl_command_queue other = clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0);
        cl_event gate = clCreateUserEvent(context, 0); static int late[256];
        clEnqueueWriteBuffer(queue, buffer, 0, 0, sizeof late, late, 1, &gate, 0);
        set_arguments(); launch(256, 0, &event); clFlush(queue);
        clEnqueueFillBuffer(other, buffer, &(int){9}, 4, 0, 4, 1, &event, 0);
        late[255] = 40; clSetUserEventStatus(gate, CL_COMPLETE); clFinish(other); show(buffer)"#);
    assert_captures(&bed, &["grow-1"]);
    edit(&bed, "c/grow-1/program.cl", "+= amount", "= 1");
    expect(&bed, "ocl-loader replay c/grow-1", 1, &["1 of 256", "41 as captured"]);
}

#[test]
fn a_launch_that_is_never_let_go_leaves_no_false_inputs() {
    let bed = app(
        "cl_event gate = clCreateUserEvent(context, 0); clEnqueueMarkerWithWaitList(queue, 1, &gate, 0); set_arguments(); launch(256, 0, 0); _exit(0)",
    );
    expect(
        &bed,
        "ocl-loader capture -o c -- ./app",
        3,
        &["not saved: grow, launch 1: the program ended before"],
    );
    assert_eq!(names_in(&bed, "c"), [""; 0]);
}

#[test]
fn a_kernel_that_waits_for_the_host_does_not_deadlock() {
    let bed = app(r#"
        volatile int *flag = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, 4, 0); *flag = 0;
        cl_kernel k = make("kernel void k(global volatile int *flag) { while (!*flag); }");
        clSetKernelArgSVMPointer(k, 0, flag); run(k, 1); *flag = 1; clFinish(queue); puts("done")"#);
    expect(&bed, "ocl-loader --timeout 0.5 capture -o c -- ./app", 0, &["done", "1 saved"]);
}

#[test]
fn a_crash_a_hang_and_a_failed_build_are_saved() {
    let bed = app(r#"
        build("kernel void broken() { oops; }");
        if (!getenv("HANG")) RUN(make("kernel void crash(global int *a) { a[1L << 45] = 1; }"), 1, buffer), clFinish(queue);
        volatile int *flag = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, 4, 0); *flag = 0;
        cl_kernel k = make("kernel void hang(global volatile int *flag) { for (*flag = 1; *flag;); }");
        clSetKernelArgSVMPointer(k, 0, flag); run(k, 1); clFlush(queue); while (!*flag); raise(SIGKILL)"#);
    expect(
        &bed,
        "ocl-loader capture -o c -- ./app",
        139,
        &["c/crash-1", "no results", "c/failed-build-1"],
    );
    expect(
        &bed,
        "ocl-loader replay c/crash-1",
        2,
        &["crashes with SIGSEGV while running the kernel"],
    );
    expect(
        &bed,
        "cat c/failed-build-1/build.log; ocl-loader replay c/failed-build-1",
        2,
        &["oops"],
    );
    edit(&bed, "c/failed-build-1/program.cl", "oops;", "");
    expect(&bed, "ocl-loader replay c/failed-build-1", 0, &["the program builds"]);
    expect(
        &bed,
        "HANG=1 ocl-loader --timeout 0.5 capture -o c -- ./app",
        137,
        &["c/hang-1", "no results"],
    );
    expect(&bed, "ocl-loader replay --replay-timeout 3 c/hang-1", 2, &["after 3 s"]);
}

#[test]
fn a_launch_behind_a_user_event_takes_little_more_memory() {
    let bed = app(r#"
        cl_mem large = clCreateBuffer(context, 0, 100 << 20, 0, 0), hidden = clCreateBuffer(context, CL_MEM_HOST_NO_ACCESS, 100 << 20, 0, 0);
        cl_kernel k = make("kernel void k(global int *a, global int *b) { int i = get_global_id(0) * 4099; a[i] += b[i] += i; }");
        clEnqueueFillBuffer(queue, large, &(int){1}, 4, 0, 100 << 20, 0, 0, 0); clEnqueueFillBuffer(queue, hidden, &(int){2}, 4, 0, 100 << 20, 0, 0, 0);
        cl_event gate = clCreateUserEvent(context, 0); clEnqueueMarkerWithWaitList(queue, 1, &gate, 0);
        RUN(k, 6000, large, hidden); clSetUserEventStatus(gate, CL_COMPLETE); clFinish(queue);
        struct rusage usage; getrusage(RUSAGE_SELF, &usage); printf("%ld", usage.ru_maxrss >> 10)"#);
    let megabytes = |line| shell(&bed, line).ok().stdout.parse::<u32>().unwrap();
    // The compiler takes memory too, so both runs must find their builds in the driver's cache.
    let capture = "ocl-loader --timeout 1000 capture -o c -- ./app";
    megabytes(capture);
    let (plain, captured) = (megabytes("./app"), megabytes(capture));
    assert!(captured < plain + 128, "{plain} MB, and {captured} MB in a capture");
    expect(&bed, "ocl-loader replay c/k-1.2", 0, &["match, bit for bit"]);
}
