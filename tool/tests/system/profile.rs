//! `ocl-loader profile`.

use crate::inspected::*;
use crate::scenarios::{line_with, with_scenario};
use crate::tool::*;

fn scenario(name: &str) -> Bed {
    let bed = with_scenario("profiled.c", name);
    bed.copy("profiled.cl", built::source_root().join("tool/tests/clients/kernels/profiled.cl"));
    bed
}

#[test]
fn kernel_times_are_those_that_the_program_measures() {
    let bed = scenario("own_timing");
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
    let bed = scenario("queries");
    let (outcome, report) = inspect_json(&bed, "profile");
    assert_eq!(outcome.ok().stdout, bed.execute(&mut bed.command("./app")).ok().stdout);
    assert_eq!(report["kernels"][0]["count"], 4);
}

#[test]
fn advice_is_given_only_where_the_figures_are_plain() {
    let mut bed = scenario("wasteful");
    assert_has(
        &inspect(&bed, "profile -- ./app").1,
        &["WriteBuffer", "8 kB", "2000 transfers move under", "again is built 3 times"],
    );
    bed.set("SCENARIO", "idle");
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
    let bed = scenario("out_of_order");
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
    let bed = scenario("wrapper");
    let report = inspect_json(&bed, "profile").1;
    let lines = &report["device_lines"];
    let [launch, short, long, write, waiting] =
        ["wrapper's launch", "short spins", "long spin", "write", "wait"]
            .map(|name| line_with("profiled.c", &format!("/* the {name} */")));
    assert_eq!(by_line(lines, "count"), json!([[launch, 3], [write, 1]]));
    assert_eq!(by_line(&lines[0]["callers"], "count"), json!([[long, 1], [short, 2]]));
    assert_eq!(lines[0]["total"], report["kernels"][0]["total"]);
    let mut host = report["host_lines"].as_array().unwrap().iter();
    let wait = host.clone().find(|line| line["parts"][0]["name"] == "clFinish").unwrap();
    assert_eq!(
        (&wait["place"]["line"], &wait["total"]),
        (&json!(waiting), &report["waits"][0]["total"])
    );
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
    let bed = scenario("mangled");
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
    let bed = scenario("slow_first_launch");
    let text = inspect(&bed, "profile -- ./app").1;
    assert!(text.contains("slow first launches, of spin;") && !text.contains("-g"), "{text}");
    bed.execute(bed.command("strip").arg("app")).ok();
    assert_has(&inspect(&bed, "profile -- ./app").1, &["app has no line numbers"]);
}

#[test]
fn a_program_that_is_only_compiled_is_named_so() {
    let bed = scenario("only_compiled");
    let parts = ["(compiled for a link)", "one program is built 3 times"];
    assert_has(&inspect(&bed, "profile -- ./app").1, &parts);
}

#[test]
fn kernels_of_one_name_stay_apart_with_what_tells_them_apart() {
    let bed = scenario("same_name");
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
        &["k #4", "size 64 in groups of 8; -D SIDE=21", ", built at "],
    );
}

#[test]
fn work_sizes_are_in_the_table_and_in_the_timeline() {
    let bed = scenario("work_sizes");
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
    let bed = scenario("pauses");
    // The run starts half a second before any command, and each process sleeps after its last.
    let line = "profile --json -- sh -c 'sleep 0.5; for i in 1 2 3 4 5 6; do ./app & done; wait'";
    let report: Value = serde_json::from_str(&inspect(&bed, line).1).unwrap();
    let [span, elapsed] =
        [&report["devices"][0]["span"], &report["elapsed"]].map(|it| it.as_u64().unwrap());
    assert!(400_000_000 <= span && span <= elapsed - 800_000_000, "{span} of {elapsed}");
}

#[test]
fn a_blocked_command_hides_no_finished_one() {
    let bed = scenario("blocked_command");
    assert_eq!(inspect_json(&bed, "profile").1["kernels"][0]["count"], 1000);
}

#[test]
fn a_kernels_time_includes_its_children() {
    let bed = scenario("device_queue");
    let source = built::source_root().join("tool/tests/clients/child_kernels_layer.c");
    bed.execute(bed.command("cc").arg(source).args("-shared -fPIC -o children.so".split(' '))).ok();
    let layer = bed.path("children.so");
    let report = inspect_json(&bed, &format!("profile --layer {}", layer.display())).1;
    assert!(report["kernels"][0]["total"].as_u64().unwrap() >= 1_000_000_000_000, "{report}");
}

#[test]
fn groups_of_one_get_advice() {
    let launches = |group: u32| {
        format!("set_arguments(); launch(256, {group}, 0); launch(1, 1, 0); clFinish(queue)")
    };
    let bed = with_app(&launches(1));
    assert_has(
        &inspect(&bed, "profile -- ./app").1,
        &["grow runs 256 in groups of 1, and a work-group of 1"],
    );
    build(&bed, &launches(2));
    assert_eq!(inspect_json(&bed, "profile").1["advice"], json!([]));
}

#[test]
fn a_program_that_found_no_gpu_and_ran_no_kernel_is_told_so() {
    let mut bed = scenario("nothing");
    for (name, is_told) in
        [("gpu_device", true), ("gpu_context", true), ("cpu_fallback", false), ("nothing", false)]
    {
        bed.set("SCENARIO", name);
        let text = inspect(&bed, "profile -- ./app").1;
        assert_eq!(text.contains("asked for a GPU at"), is_told, "{text}");
        assert_eq!(text.contains(&format!(" in {name}, found none")), is_told, "{text}");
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
    let bed = with_scenario("profiled.c", "peak_in_the_middle");
    let [buffers, block] =
        ["parts[index] =", "void *block ="].map(|text| line_with("profiled.c", text));
    let memory = &inspect_json(&bed, "profile").1["memory"];
    assert_eq!(
        (&memory["peak"], by_line(&memory["lines"], "total")),
        (&json!(11000), json!([[buffers, 6000], [block, 5000]]))
    );
}

#[test]
fn released_memory_counts_while_another_object_holds_it() {
    for (scenario, peak) in [
        ("held_by_nothing", 2000),
        ("held_by_sub_buffers", 20000),
        ("held_by_images", 20000),
        ("held_for_a_moment", 2000),
    ] {
        let bed = with_scenario("profiled.c", scenario);
        assert_eq!(inspect_json(&bed, "profile").1["memory"]["peak"], peak, "{scenario}");
    }
}

#[test]
fn a_service_gets_reports_while_it_runs() {
    let bed = scenario("service");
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
