//! `ocl-loader trace`.

use crate::inspected::*;
use crate::scenarios::with_scenario;
use crate::tool::*;

#[test]
fn arguments_and_outputs_are_decoded() {
    let bed = with_scenario("traced.c", "each_kind_of_value");
    assert_has(
        &inspect(&bed, "trace -- ./app").1,
        &[
            "clSetKernelArg(kernel=kernel1<grow>, arg_index=0, arg_size=8, arg_value=mem1) = CL_SUCCESS <",
            "global_work_size=[64], local_work_size=[8], num_waits=0, waits=NULL) = CL_SUCCESS -> event=event1 <",
            "event_list=[event1]",
            "query=CL_EVENT_COMMAND_TYPE, value_size=99) = CL_SUCCESS -> value=CL_COMMAND_NDRANGE_KERNEL <",
            "value=\"grow\"",
            "[CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE|CL_QUEUE_PROFILING_ENABLE, 0]) = queue2",
            "image_format=CL_RGBA/CL_FLOAT, image_desc=CL_MEM_OBJECT_IMAGE2D 4x2x0",
            "size=0, host_ptr=NULL) = CL_INVALID_BUFFER_SIZE",
            "flags=CL_MEM_READ_ONLY, size=8, host_ptr=NULL) = mem3",
        ],
    );
    let failed = inspect(&bed, "trace --failed --json -- ./app").1;
    let failed: Value = serde_json::from_str(&failed).unwrap();
    assert_eq!(
        (&failed["status"], &failed["arguments"]["context"]),
        (&json!("CL_INVALID_BUFFER_SIZE"), &json!("context1"))
    );
    assert_eq!(
        inspect(&bed, "trace --only 'create*buffer,wait,!sub' -- ./app").1.lines().count(),
        4
    );
    assert_has(
        &bed.tool(&["trace", "--only", "clNothing", "--", "./app"]).stderr,
        &["no OpenCL function"],
    );
}

#[test]
fn no_end_of_the_program_loses_a_call() {
    let bed = pocl_bed();
    for (end, code, last) in [
        ("_exit(3)", 3, "arg_value=1) = CL_SUCCESS"),
        ("raise(SIGKILL)", 137, "SIGKILL"),
        (
            "signal(SIGSEGV, SIG_DFL); clFlush((void *)8)",
            139,
            "clFlush(queue=queue2) = ? <did not return>",
        ),
    ] {
        build(&bed, &format!("for (int i = 0; i < 40000; i++) set_arguments(); {end}"));
        let (outcome, text) = inspect(&bed, "trace -- ./app");
        assert_eq!((outcome.code, text.matches("clSetKernelArg").count()), (Some(code), 80000));
        assert_has(&text[text.len() - 300..], &[last]);
    }
}

#[test]
fn threads_and_a_forked_child_are_told_apart() {
    let bed = with_scenario("traced.c", "thread_and_child");
    let mut counts = std::collections::BTreeMap::new();
    for line in inspect(&bed, "trace --json --only KernelInfo -- ./app").1.lines() {
        let call: Value = serde_json::from_str(line).unwrap();
        assert_eq!(call["outputs"]["value"], 2);
        *counts.entry([call["process"].as_u64(), call["thread"].as_u64()]).or_insert(0) += 1;
    }
    assert_eq!(Vec::from_iter(counts.into_values()), [20000; 3]);
}

#[test]
fn a_program_that_makes_stderr_non_blocking_is_traced_to_its_end() {
    let bed =
        with_app("fcntl(2, F_SETFL, O_NONBLOCK); for (int i = 0; i < 5000; i++) set_arguments()");
    let line = "ocl-loader trace -- ./app 2>&1 | (sleep 2; grep -c clSetKernelArg)";
    assert_eq!(bed.execute(bed.command("sh").args(["-c", line])).ok().lines(), "10000");
}

#[test]
fn every_line_of_a_real_program_is_json() {
    let text = inspect(&pocl_bed(), "trace --json -- clinfo").1;
    text.lines().for_each(|line| _ = serde_json::from_str::<Value>(line).expect(line));
    assert!(text.lines().count() > 100);
}
