//! `check --deep` and `check --nan`.

use super::*;

fn deep_findings(bed: &Bed, options: &str) -> Vec<String> {
    let report: Value =
        serde_json::from_str(&inspect(bed, &format!("check --json {options} -- ./app")).1).unwrap();
    let findings =
        ["errors", "warnings"].into_iter().flat_map(|list| report[list].as_array().unwrap());
    findings
        .map(|it| {
            format!(
                "{} {} {} {} {}",
                it["rule"], it["kernel"], it["stack"][0]["line"], it["cause"], it["log"]
            )
        })
        .collect()
}

#[test]
fn deep_finds_each_kind_of_fault_inside_a_kernel() {
    let bed = app(
        r#"cl_mem fresh = clCreateBuffer(context, 0, 1024, 0, 0), out = clCreateBuffer(context, 0, 1024, 0, 0); cl_kernel k;
        RUN(make("kernel void past(global const int *in, global int *out) { int i = get_global_id(0); out[i] = max(0, in[i + 1]); }"), 256, buffer, out);
        clEnqueueWriteBuffer(queue, fresh, 1, 0, 400, numbers, 0, 0, 0); RUN(make("kernel void add(global int *sum) { sum[get_global_id(0)]++; }"), 256, fresh);
        k = make("kernel void stash(global int *out) { local int t[4]; t[get_local_id(0) + 1] = 1; barrier(CLK_LOCAL_MEM_FENCE); out[get_local_id(0)] = t[1]; }"); SET(k, out); run_group(k, 4);
        k = make("kernel void race(global int *out) { local int t[4]; int i = get_local_id(0); t[i] = i;\n out[i] = t[3 - i]; }"); SET(k, out); run_group(k, 4);
        k = make("kernel void split(global int *out) { if (get_local_id(0) >= out[9] - 300) out[get_local_id(0)] = 1; if (get_local_id(0) < __OPENCL_VERSION__ - 118) barrier(CLK_LOCAL_MEM_FENCE); }"); SET(k, out); run_group(k, 4); clFinish(queue)"#,
    );
    let found = deep_findings(&bed, "--deep --write-suppressions known").join("\n");
    assert_has(
        &found,
        &[
            r#""read-outside" "past" 2 "launch 1: the result in out[255] depends on a read past the end of in"#,
            r#""unwritten-read" "add" 3"#,
            "from sum[100] on",
            r#""local-overrun" "stash" 4"#,
            r#""data-race" "race" 5"#,
            "line 2 of the kernel's source: out[i] = t[3 - i]",
            r#""divergent-barrier" "split" 6"#,
        ],
    );
    assert_eq!(deep_findings(&bed, "--deep --suppressions known"), [""; 0]);
    assert_has(&inspect(&bed, "check -- ./app").1, &["check --deep"]);
}

#[test]
fn deep_is_silent_on_outputs_that_are_only_partly_written() {
    let bed = app(
        r#"cl_mem out = clCreateBuffer(context, 0, 4096, 0, 0), mapped = clCreateBuffer(context, 0, 1024, 0, 0);
        clEnqueueUnmapMemObject(queue, mapped, memset(clEnqueueMapBuffer(queue, mapped, 1, CL_MAP_WRITE, 0, 1024, 0, 0, 0, 0), 0, 1024), 0, 0, 0);
        RUN(make("kernel void k(global float3 *out, global int *in) { out[get_global_id(0)] = in[get_global_id(0)] + 1; }"), 100, out, mapped); clFinish(queue)"#,
    );
    assert_eq!(deep_findings(&bed, "--deep --nan"), [""; 0]);
    bed.link("only/sh", "/bin/sh");
    expect(
        &bed,
        "PATH=$PWD/only bin/ocl-loader check --deep -- ./app 2>&1 | grep Oclgrind",
        0,
        &["were not looked for"],
    );
}

#[test]
fn temporary_launches_go_when_the_tool_is_killed() {
    let bed = app(
        "set_arguments(); launch(256, 0, 0); system(\"ls temporary/*\"); kill(getppid(), SIGKILL)",
    );
    expect(
        &bed,
        "ocl-loader check --deep -- ./app | cat; while ls temporary/* >/dev/null 2>&1; do sleep 0.1; done",
        0,
        &["grow-1"],
    );
}

#[test]
fn a_check_that_left_out_a_launch_or_had_none_is_incomplete() {
    let (launching, idle) = (app(GROW), app("set_arguments()"));
    for option in ["--deep", "--nan"] {
        let line = |more| format!("ocl-loader check --json {option} {more} -- ./app");
        expect(&launching, &line(""), 0, &[r#""complete": true"#]);
        expect(&launching, &line("--limit 1k"), 3, &[r#""complete": false"#, "--limit"]);
        expect(&idle, &line(""), 3, &[r#""complete": false"#]);
    }
}
