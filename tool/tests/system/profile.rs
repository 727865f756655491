//! `ocl-loader profile`.

use crate::inspected::*;
use crate::tool::*;

#[test]
fn kernel_times_are_those_that_the_program_measures() {
    let bed = with_app(
        "queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, 0); set_arguments(); cl_ulong total = 0, from, to;
        for (int i = 0; i < 700; i++) { launch(256, 0, &event); clWaitForEvents(1, &event);
            clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, 8, &from, 0);
            clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, 8, &to, 0); total += to - from; }
        printf(\"%lu\", total)",
    );
    let (outcome, report) = inspect_json(&bed, "profile");
    let (total, kernel) =
        (json!(outcome.ok().stdout.parse::<u64>().unwrap()), &report["kernels"][0]);
    assert_eq!(
        [&kernel["name"], &kernel["count"], &kernel["total"]],
        [&json!("grow"), &json!(700), &total]
    );
    assert_eq!(
        [&report["devices"][0]["busy"], &report["waits"][0]["count"]],
        [&total, &json!(700)]
    );
}

#[test]
fn the_program_cannot_tell() {
    let bed = with_app(
        "cl_command_queue queues[] = {queue, clCreateCommandQueueWithProperties(context, device, 0, 0),
            clCreateCommandQueueWithProperties(context, device, (cl_queue_properties[]){CL_QUEUE_PROPERTIES, 1, 0}, 0),
            clCreateCommandQueueWithProperties(context, device, (cl_queue_properties[]){CL_QUEUE_PROPERTIES, 2, 0}, 0)};
        set_arguments();
        for (int i = 0; i < 4; i++) {
            cl_ulong flags, list[3] = {0}, time; size_t size; cl_uint references; queue = queues[i];
            clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, 8, &flags, 0);
            printf(\"%d \", clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, &size));
            cl_event gate = clCreateUserEvent(context, 0); clEnqueueTask(queue, kernel, 1, &gate, &event);
            clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, 4, &references, 0);
            clSetUserEventStatus(gate, 0); clFinish(queue);
            printf(\"%lu %zu %lu %u %d\\n\", flags, size, list[1], references, clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, 8, &time, 0));
        }",
    );
    let (outcome, report) = inspect_json(&bed, "profile");
    assert_eq!(outcome.ok().stdout, bed.execute(&mut bed.command("./app")).ok().stdout);
    assert_eq!(report["kernels"][0]["count"], 4);
}

#[test]
fn advice_is_given_only_where_the_figures_are_plain() {
    let bed = with_app(
        "for (int i = 0; i < 2000; i++) clEnqueueWriteBuffer(queue, buffer, 0, 0, 4, numbers, 0, 0, 0);
        for (int i = 0; i < 3; i++) build(\"kernel void again() {}\"); clFinish(queue)",
    );
    assert_has(
        &inspect(&bed, "profile -- ./app").1,
        &["WriteBuffer", "8 kB", "2000 transfers move under", "again is built 3 times"],
    );
    build(&bed, "set_arguments(); launch(8, 0, 0); usleep(900000)");
    let report = inspect_json(&bed, "profile").1;
    assert_eq!(
        (
            &report["advice"],
            report["kernels"][0]["count"].as_u64().unwrap_or(0)
                + report["untimed"].as_u64().unwrap()
        ),
        (&json!([]), 1)
    );
}

#[test]
fn the_timeline_has_one_clock_and_links_each_command_to_its_call() {
    let bed = with_app(
        "queue = clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0);
        set_arguments(); for (int i = 0; i < 300; i++) launch(256, 0, 0); clFinish(queue)",
    );
    inspect(&bed, "profile --timeline timeline -- ./app").0.ok();
    let timeline: Value = serde_json::from_slice(&fs::read(bed.path("timeline")).unwrap()).unwrap();
    let events = timeline["traceEvents"].as_array().unwrap();
    let all =
        |key: &str, value: &str| Vec::from_iter(events.iter().filter(|event| event[key] == value));
    let span = |event: &Value| {
        let start = event["ts"].as_f64().unwrap();
        (start, start + event["dur"].as_f64().unwrap_or(0.0))
    };
    let (commands, calls) = (all("name", "grow"), all("name", "clEnqueueNDRangeKernel"));
    assert_eq!([commands.len(), calls.len(), all("ph", "s").len(), all("ph", "f").len()], [300; 4]);
    let finished = span(all("name", "clFinish")[0]).1;
    // Commands are written as they are seen to end, which need not be in the order of their calls.
    let mut linked = Vec::from_iter(commands.iter().zip(all("ph", "s")).zip(all("ph", "f")));
    linked.sort_by(|((_, a), _), ((_, b), _)| span(a).0.total_cmp(&span(b).0));
    for (((command, from), to), call) in linked.into_iter().zip(calls) {
        assert!(
            span(call).0 <= span(command).0 && span(command).1 <= finished + 100.0,
            "{call} {command}"
        );
        assert_eq!(
            [&from["ts"], &from["tid"], &to["ts"], &to["tid"], &from["id"]],
            [&call["ts"], &call["tid"], &command["ts"], &command["tid"], &to["id"]]
        );
    }
}

/// The line of each item, with this figure of it.
fn by_line(items: &Value, figure: &str) -> Value {
    items
        .as_array()
        .unwrap()
        .iter()
        .map(|item| json!([item["place"]["line"], item[figure]]))
        .collect()
}

fn each(items: &Value, member: &str) -> Value {
    items.as_array().unwrap().iter().map(|item| item[member].clone()).collect()
}

#[test]
fn time_is_charged_to_lines_and_to_the_callers_of_a_wrapper() {
    let bed = with_app(
        r#"void run(int turns) { clSetKernelArg(kernel, 1, 4, &turns); clEnqueueTask(queue, kernel, 0, 0, 0); }
        kernel = clCreateKernel(build("kernel void spin(volatile global int *a, int n) { while (n--) ++*a; }"), "spin", 0);
        set_arguments(); run(1); run(1);
        run(100000000);
        clEnqueueWriteBuffer(queue, buffer, 0, 0, 4, numbers, 0, 0, 0);
        clFinish(queue)"#,
    );
    let report = inspect_json(&bed, "profile").1;
    let lines = &report["device_lines"];
    assert_eq!(by_line(lines, "count"), json!([[1, 3], [5, 1]]));
    assert_eq!(by_line(&lines[0]["callers"], "count"), json!([[4, 1], [3, 2]]));
    assert_eq!(lines[0]["total"], report["kernels"][0]["total"]);
    let mut host = report["host_lines"].as_array().unwrap().iter();
    let wait = host.clone().find(|line| line["parts"][0]["name"] == "clFinish").unwrap();
    assert_eq!((&wait["place"]["line"], &wait["total"]), (&json!(6), &report["waits"][0]["total"]));
    assert!(host.any(|line| line["place"]["function"] == "build" && line["count"] == 2));
}

#[test]
fn time_is_charged_to_a_python_line_through_pyopencl() {
    let bed = pocl_bed();
    bed.write(
        "app.py",
        "import pyopencl as cl, pyopencl.array as array\n\
         queue = cl.CommandQueue(cl.create_some_context(False))\n\
         big = array.empty(queue, 1 << 22, 'f')\n\
         for _ in range(7): big += big\n\
         queue.finish()\n",
    );
    let report: Value =
        serde_json::from_str(&inspect(&bed, "profile --json -- python3 app.py").1).unwrap();
    assert_eq!(by_line(&report["device_lines"], "count"), json!([[4, 7]]));
    assert_eq!(by_line(&report["memory"]["lines"], "total"), json!([[3, 4 << 22]]));
}

#[test]
fn a_function_of_cpp_is_shown_without_its_parameters() {
    let bed = pocl_bed();
    let body = r#"void fill(int, char *) __asm__("_Z4filliPc"); void fill(int a, char *b) { launch(8, 0, 0); clFinish(queue); }
        int main(void) { start(); set_arguments(); fill(0, 0); }"#;
    bed.write("app.c", body);
    compile(&bed);
    // The debug information would say that the name is one of C.
    bed.execute(bed.command("strip").args(["-g", "app"])).ok();
    assert_has(&inspect(&bed, "profile -- ./app").1, &[" in fill: clFinish"]);
}

#[test]
fn a_wait_at_pythons_exit_is_charged_to_no_line() {
    let bed = pocl_bed();
    // The event waits when it is freed.
    bed.write(
        "app.py",
        "import pyopencl as cl\n\
         queue = cl.CommandQueue(cl.create_some_context(False))\n\
         event = cl.enqueue_copy(queue, cl.Buffer(queue.context, 0, 8), bytes(8), is_blocking=False)\n",
    );
    let report: Value =
        serde_json::from_str(&inspect(&bed, "profile --json -- python3 app.py").1).unwrap();
    assert_eq!(each(&report["host_lines"], "place"), json!([null]));
}

#[test]
fn notes_say_why_the_costliest_line_may_mislead() {
    let bed = with_app(
        r#"kernel = clCreateKernel(build("kernel void spin(volatile global int *a, int n) { while (n--) ++*a; }"), "spin", 0); set_arguments();
        for (int i = 0; i < 9; i++) clSetKernelArg(kernel, 1, 4, &(int){i ? 1 : 500000000}), clEnqueueTask(queue, kernel, 0, 0, 0);
        clFinish(queue)"#,
    );
    let text = inspect(&bed, "profile -- ./app").1;
    assert!(text.contains("slow first launches, of spin;") && !text.contains("-g"), "{text}");
    bed.execute(bed.command("strip").arg("app")).ok();
    assert_has(&inspect(&bed, "profile -- ./app").1, &["app has no line numbers"]);
}

#[test]
fn a_program_that_is_only_compiled_is_named_so() {
    let bed = with_app(
        r#"const char *text = "kernel void k() {}";
        for (int i = 0; i < 3; i++) clCompileProgram(clCreateProgramWithSource(context, 1, &text, 0, 0), 0, 0, 0, 0, 0, 0, 0, 0)"#,
    );
    let parts = ["(compiled for a link)", "one program is built 3 times"];
    assert_has(&inspect(&bed, "profile -- ./app").1, &parts);
}

#[test]
fn kernels_of_one_name_stay_apart_with_what_tells_them_apart() {
    let bed = with_app(
        r#"void run(cl_program built, const char *options) { clBuildProgram(built, 0, 0, options, 0, 0);
            kernel = clCreateKernel(built, "k", 0); launch(64, 8, 0); clFinish(queue); }
        cl_program from(const char *text) { return clCreateProgramWithSource(context, 1, &text, 0, 0); }
        cl_program reloaded(cl_program built) { size_t size; clGetProgramInfo(built, CL_PROGRAM_BINARY_SIZES, 8, &size, 0);
            unsigned char *binary = malloc(size); clGetProgramInfo(built, CL_PROGRAM_BINARIES, 8, &binary, 0);
            return clCreateProgramWithBinary(context, 1, &device, &size, &binary, 0, 0); }
        cl_program one = from("kernel void k() {\n int a = 1;\n}"), two = from("kernel void k() {\n\n int a = 2;\n}");
        run(one, "-w"); run(two, "-w"); run(from("kernel void k() {\n int a = 1;\n}"), "-w");
        run(from("kernel void k() {}"), "-w -D SIDE=3"); run(from("kernel void k() {}"), "-w -D SIDE=21");
        run(reloaded(one), "-w -D LOADED"); run(reloaded(two), "-w -D LOADED")"#,
    );
    let mut report = inspect_json(&bed, "profile").1;
    let kernels = &mut report["kernels"];
    kernels.as_array_mut().unwrap().sort_by_key(|row| row["name"].as_str().unwrap().to_owned());
    assert_eq!(each(kernels, "count"), json!([2, 1, 1, 1, 1, 1]));
    let told = ["`int a = 1;`", "`int a = 2;`", "-D SIDE=3", "-D SIDE=21", "LOADED, program "];
    for (index, distinction) in told.into_iter().enumerate() {
        assert_has(kernels[index]["distinction"].as_str().unwrap(), &[distinction]);
    }
    assert_has(
        &inspect(&bed, "profile -- ./app").1,
        &["k #4", "size 64 in groups of 8; -D SIDE=21", ", built at app.c:1 in run"],
    );
}

#[test]
fn work_sizes_are_in_the_table_and_in_the_timeline() {
    let bed = with_app(
        "size_t *sizes = memcpy(malloc(32), (size_t[]){16, 4, 8, 2}, 32); set_arguments();
        clEnqueueNDRangeKernel(queue, kernel, 2, 0, sizes, sizes + 2, 0, 0, 0); launch(32, 0, 0); launch(32, 0, 0); clFinish(queue)",
    );
    let mut report = inspect_json(&bed, "profile --timeline timeline").1;
    let sizes = report["kernels"][0]["sizes"].as_array_mut().unwrap();
    sizes.sort_by_key(|sizes| sizes["count"].as_u64());
    let sizes = sizes.iter().map(|sizes| json!([sizes["global"], sizes["local"], sizes["count"]]));
    assert_eq!(Value::from_iter(sizes), json!([[[16, 4], [8, 2], 1], [[32], null, 2]]));
    assert_has(
        &fs::read_to_string(bed.path("timeline")).unwrap(),
        &[r#""global":[16, 4],"local":[8, 2]"#],
    );
}

#[test]
fn processes_that_share_a_device_share_its_span() {
    let bed = with_app(
        "set_arguments(); for (int i = 0; i < 2; i++) launch(8, 0, 0), clFinish(queue), usleep(400000)",
    );
    // The run starts half a second before any command, and each process sleeps after its last.
    let line = "profile --json -- sh -c 'sleep 0.5; for i in 1 2 3 4 5 6; do ./app & done; wait'";
    let report: Value = serde_json::from_str(&inspect(&bed, line).1).unwrap();
    let [span, elapsed] =
        [&report["devices"][0]["span"], &report["elapsed"]].map(|it| it.as_u64().unwrap());
    assert!(400_000_000 <= span && span <= elapsed - 800_000_000, "{span} of {elapsed}");
}

#[test]
fn a_blocked_command_hides_no_finished_one() {
    let bed = with_app(
        "queue = clCreateCommandQueue(context, device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 0);
        cl_event gate = clCreateUserEvent(context, 0), done[1000]; int room[4];
        clEnqueueReadBuffer(queue, clCreateBuffer(context, 0, 4, 0, 0), 0, 0, 4, room, 1, &gate, 0);
        set_arguments(); for (int i = 0; i < 1000; i++) launch(8, 0, done + i); clWaitForEvents(1000, done); _exit(0)",
    );
    assert_eq!(inspect_json(&bed, "profile").1["kernels"][0]["count"], 1000);
}

#[test]
fn a_kernels_time_includes_its_children() {
    let bed = with_app(
        "clCreateCommandQueueWithProperties(context, device, (cl_queue_properties[]){CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE | 1, 0}, 0);
        set_arguments(); launch(8, 0, 0); clFinish(queue)",
    );
    let source = built::source_root().join("tool/tests/clients/child_kernels_layer.c");
    bed.execute(bed.command("cc").arg(source).args("-shared -fPIC -o children.so".split(' '))).ok();
    let layer = bed.path("children.so");
    let report = inspect_json(&bed, &format!("profile --layer {}", layer.display())).1;
    assert!(report["kernels"][0]["total"].as_u64().unwrap() >= 1_000_000_000_000, "{report}");
}

#[test]
fn groups_of_one_and_repeated_uploads_get_advice() {
    let upload = |change: &str, group: u32| {
        format!(
            "static char bytes[99999]; cl_mem large = clCreateBuffer(context, 0, sizeof bytes, 0, 0);
            for (int i = 0; i < 20; i++) {change}, clEnqueueWriteBuffer(queue, large, 1, 0, sizeof bytes, bytes, 0, 0, 0);
            for (int i = 0; i < 10; i++) {change}, clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof bytes, bytes, 0);
            set_arguments(); launch(256, {group}, 0); launch(1, 1, 0); clFinish(queue)"
        )
    };
    let bed = with_app(&upload("0", 1));
    assert_has(
        &inspect(&bed, "profile -- ./app").1,
        &[
            "grow runs 256 in groups of 1, and a work-group of 1",
            "app.c:2 in main uploads the same bytes again at least 18 times",
            "app.c:3 in main uploads the same bytes again at least 8 times",
        ],
    );
    build(&bed, &upload("bytes[777]++", 2));
    assert_eq!(inspect_json(&bed, "profile").1["advice"], json!([]));
}

#[test]
fn uploads_that_differ_are_never_counted_as_repeats() {
    let bed = pocl_bed();
    let write = "clEnqueueWriteBuffer(queue, large, 0, 0, sizeof bytes, bytes, 1, &event, 0)";
    let mark = "clEnqueueMarkerWithWaitList(queue, 0, 0, &event)";
    let same = "app.c:2 in main uploads the same bytes again at least 15 times";
    for (round, advice) in [
        // Only the first 17 are the same, and the others differ in one byte.
        (format!("bytes[777] += i > 16; {mark}; {write}"), Some(same)),
        // The bytes change after the upload has been enqueued, and before it runs.
        (
            format!(
                "event = clCreateUserEvent(context, 0); {write}; bytes[777] = i; clSetUserEventStatus(event, 0)"
            ),
            None,
        ),
        (
            format!(
                "clEnqueueTask(queue, kernel, 0, 0, 0); clEnqueueReadBuffer(queue, buffer, 0, 0, 4, bytes + 777, 0, 0, &event); {write}"
            ),
            None,
        ),
    ] {
        build(
            &bed,
            &format!(
                r#"static char bytes[99999]; cl_mem large = clCreateBuffer(context, 0, sizeof bytes, 0, 0); kernel = clCreateKernel(build("kernel void slow(volatile global int *a, int n) {{ for (n = 0; n < 999999; n++) ++*a; }}"), "slow", 0); set_arguments();
            for (int i = 0; i < 30; i++) {{ {round}; clFinish(queue); if (i < 17) memset(bytes + 777, 0, 4); }}"#
            ),
        );
        let given = &inspect_json(&bed, "profile").1["advice"];
        match advice {
            Some(advice) => assert_has(given[0].as_str().unwrap(), &[advice]),
            None => assert_eq!(given, &json!([]), "{round}"),
        }
    }
}

#[test]
fn a_program_that_found_no_gpu_and_ran_no_kernel_is_told_so() {
    let bed = pocl_bed();
    let ask = "clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 0, 0, &(cl_uint){0})";
    for (body, is_told) in [
        (ask, true),
        ("clCreateContextFromType(0, CL_DEVICE_TYPE_GPU, 0, 0, 0)", true),
        (&format!("{ask}; set_arguments(); launch(8, 0, 0); clFinish(queue)"), false),
        ("", false),
    ] {
        build(&bed, body);
        let text = inspect(&bed, "profile -- ./app").1;
        assert_eq!(
            text.contains("asked for a GPU at app.c:1 in main, found none"),
            is_told,
            "{text}"
        );
    }
    assert_has(
        &bed.tool(&["doctor", "--", "./app"]).ok().stdout,
        &["none of its devices is a GPU"],
    );
    // Oclgrind's device is of every type.
    bed.register("oclgrind", "/usr/lib/oclgrind/liboclgrind-rt-icd.so");
    assert!(!bed.tool(&["doctor", "--", "./app"]).ok().stdout.contains("is a GPU"));
}

#[test]
fn the_peak_of_memory_has_the_lines_that_held_it_then() {
    let bed = with_app(
        "clReleaseMemObject(buffer); clReleaseMemObject(clCreateBuffer(context, 0, 9000, 0, 0));
        void *block = clSVMAlloc(context, CL_MEM_READ_WRITE, 5000, 0);
        cl_mem parts[3]; for (int i = 0; i < 3; i++) parts[i] = clCreateBuffer(context, 0, 2000, 0, 0);
        clCreateSubBuffer(parts[0], 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, 128}, 0);
        clEnqueueSVMFree(queue, 1, &block, 0, 0, 0, 0, 0); clFinish(queue); clCreateBuffer(context, 0, 4000, 0, 0)",
    );
    let memory = &inspect_json(&bed, "profile").1["memory"];
    assert_eq!(
        (&memory["peak"], by_line(&memory["lines"], "total")),
        (&json!(11000), json!([[3, 6000], [2, 5000]]))
    );
}

#[test]
fn released_memory_counts_until_the_driver_can_free_it() {
    let bed = pocl_bed();
    let part = "clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){0, 128}, 0)";
    let image = "clCreateImage(context, 0, &(cl_image_format){CL_RGBA, CL_FLOAT}, &(cl_image_desc){CL_MEM_OBJECT_IMAGE1D_BUFFER, 8, .buffer = buffer}, 0, 0)";
    let gated = "set_arguments(); clEnqueueTask(queue, kernel, 1, &gate, 0)";
    let (svm, release) =
        ("void *block = clSVMAlloc(context, CL_MEM_READ_WRITE, 500, 0)", "clReleaseMemObject");
    for (round, least, peak) in [
        (gated, 2000, 20000),
        (part, 20000, 20000),
        (image, 20000, 20000),
        (&format!("cl_mem part = {part}; {release}(buffer); buffer = part"), 2000, 2000),
        (
            "set_arguments(); launch(8, 0, 0); clRetainMemObject(buffer); clReleaseMemObject(buffer); clFinish(queue)",
            2000,
            2000,
        ),
        // A command that is stuck cannot be using what was made after it.
        (&format!("if (i == 0) {{ {gated}; }}"), 2000, 4000),
        (&format!("{svm}; clEnqueueSVMFree(queue, 1, &block, 0, 0, 1, &gate, 0)"), 2500, 25000),
        (&format!("{svm}; {gated}; clSVMFree(context, block)"), 2500, 20500),
    ] {
        build(&bed, &format!(
            "{release}(buffer); cl_event gate = clCreateUserEvent(context, 0);
            for (int i = 0; i < 10; i++) {{ buffer = clCreateBuffer(context, 0, 2000, 0, 0); {round}; {release}(buffer); }}
            clSetUserEventStatus(gate, 0); clFinish(queue); if ({least} < {peak}) clCreateBuffer(context, 0, 1500, 0, 0)"
        ));
        let memory = &inspect_json(&bed, "profile").1["memory"];
        assert_eq!([&memory["least"], &memory["peak"]], [least, peak], "{round}");
    }
    assert_has(
        &inspect(&bed, "profile -- ./app").1,
        &["peak of up to 20.5 kB", "held at most 2.5 kB"],
    );
}

#[test]
fn a_service_gets_reports_while_it_runs() {
    // It runs until it has seen a report that has its buffer.
    let bed = with_app(
        "set_arguments(); launch(8, 0, 0); clFinish(queue); clFlush(0); clReleaseMemObject(buffer);
        buffer = clCreateBuffer(context, 0, 777777, 0, 0);
        while (system(\"grep -q ':777777[,}]' out\")) usleep(10000); finish()",
    );
    for (command, member) in [("check", "errors"), ("profile", "kernels")] {
        let text = inspect(&bed, &format!("{command} --json --report-every 0.05 -- ./app")).1;
        let reports =
            Vec::from_iter(text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
        let [.., so_far, last] = &reports[..] else { panic!("{text}") };
        assert_eq!(
            [&so_far["running"], &last["running"], &so_far[member][0]["count"]],
            [&json!(true), &json!(false), &json!(1)]
        );
        assert!(so_far["status"].is_null() && so_far["leaks"][0].is_null());
    }
}
