//! A correct program cannot tell that it is inspected, and what the tool cannot see is reported.

use crate::check::rules_in;
use crate::inspected::*;
use crate::prelude::*;
use crate::tool::*;

const RUSTICL: &str = "libRusticlOpenCL.so.1";

/// A bed with only this driver, in which a hang does not take long to show.
fn app_on(driver: &str, body: &str) -> Bed {
    let mut bed = pocl_bed();
    bed.register("0", driver);
    bed.timeout_seconds = 30;
    build(&bed, body);
    bed
}

fn shell(bed: &Bed, script: &str) -> Outcome {
    bed.execute(bed.command("sh").args(["-c", script]))
}

/// Under each command, `./app` prints what it prints alone, and ends with 0.
#[track_caller]
fn assert_unchanged(bed: &Bed) {
    assert_unchanged_but(bed, &[], &[]);
}

/// The same for a program that makes mistakes on purpose, for which `check` has exactly these rules.
/// If it cuts the layer's work short, a report may have one of these gaps, and then has status 3.
#[track_caller]
fn assert_unchanged_but(bed: &Bed, rules: &[&str], gaps: &[&str]) {
    let alone = bed.execute(&mut bed.command("./app")).ok().stdout;
    assert_ne!(alone, "");
    for command in ALL {
        let (outcome, text) = inspect(bed, &format!("{command} --json -- ./app"));
        assert_eq!(outcome.stdout, alone, "{command}\n{}", outcome.stderr);
        let has_gap =
            gaps.iter().any(|gap| text.contains(gap) || outcome.stderr.contains("went on unseen"));
        let mut status = if has_gap { 3 } else { 0 };
        if command == "check" {
            assert_eq!(rules_in(&serde_json::from_str(&text).unwrap()), rules, "{text}");
            status = if rules.is_empty() { status } else { 1 };
        }
        assert_eq!(outcome.code, Some(status), "{command}\n{text}{}", outcome.stderr);
    }
}

/// Runs `./app` under `check`, after these words of the shell.
fn check_after(bed: &Bed, prefix: &str) -> (Outcome, Value) {
    let outcome = shell(bed, &format!("{prefix} ocl-loader check --json -o out -- ./app"));
    let report = serde_json::from_slice(&fs::read(bed.path("out")).unwrap());
    let report = report.expect(&outcome.stderr);
    (outcome, report)
}

/// Gives a process the rights of root over namespaces of its own.
const AS_ROOT: &str = "unshare --map-root-user --mount";

/// Ends once the driver has destroyed `buffer`, on which a command was still waiting at its release.
const AWAIT_DESTRUCTOR: &str = "
    clSetMemObjectDestructorCallback(buffer, note_destruction, 0);
    cl_event gate = clCreateUserEvent(context, 0);
    clEnqueueWriteBuffer(queue, buffer, 0, 0, 4, numbers, 1, &gate, &event); clFlush(queue);
    clReleaseEvent(event); clReleaseMemObject(buffer); clSetUserEventStatus(gate, 0); clReleaseEvent(gate);
    while (!destroyed) usleep(1000);
    puts(\"destroyed\")";

#[test]
fn a_program_that_polls_gets_its_memory_back() {
    assert_unchanged(&app_on(
        RUSTICL,
        "for (int i = 0; i < 50; i++) {
            cl_mem one = clCreateBuffer(context, 0, 1 << 20, 0, 0); cl_int state = CL_QUEUED;
            clSetMemObjectDestructorCallback(one, note_destruction, 0);
            clEnqueueWriteBuffer(queue, one, 0, 0, 4, numbers, 0, 0, &event); clFlush(queue);
            while (state > 0) clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, 4, &state, 0), usleep(100);
            clReleaseEvent(event); clReleaseMemObject(one);
            while (destroyed <= i) usleep(100);
        } puts(\"all destroyed\")",
    ));
}

#[test]
fn a_destructor_callback_comes_without_another_call() {
    for driver in [POCL, RUSTICL] {
        assert_unchanged(&app_on(driver, AWAIT_DESTRUCTOR));
    }
}

#[test]
fn an_event_callback_may_release_objects_and_wait_for_the_caller() {
    for driver in [POCL, RUSTICL] {
        assert_unchanged(&app_on(
            driver,
            r#"static _Atomic int step;
            void done(cl_event ended, cl_int status, void *memory) { clReleaseMemObject(memory); step = 1; while (step != 2) usleep(100); step = 3; }
            cl_mem other = clCreateBuffer(context, 0, 4, 0, 0); cl_event gate = clCreateUserEvent(context, 0);
            clEnqueueWriteBuffer(queue, buffer, 0, 0, 4, numbers, 1, &gate, &event);
            clSetEventCallback(event, CL_COMPLETE, done, buffer); clFlush(queue); clSetUserEventStatus(gate, 0);
            while (step != 1) usleep(100);
            clReleaseMemObject(other); step = 2;
            while (step != 3) usleep(100);
            puts("done")"#,
        ));
    }
}

#[test]
fn reference_counts_are_those_of_the_program() {
    for driver in [POCL, RUSTICL] {
        // A driver lets go of a command a little after its end, so each count is the least of many.
        // PoCL keeps the last event of each buffer, which is then that of a guard's read. So the counts
        // of events, queues and contexts, which have the driver's own references in them, may differ.
        assert_unchanged(&app_on(
            driver,
            r#"
            #define SHOW(function, object, query) { cl_uint count, least = -1; \
                for (int i = 0; i < 100; i++) function(object, query, 4, &count, 0), least = count < least ? count : least, usleep(1000); \
                printf("%s %u\n", #object, least); }
            cl_sampler sampler = clCreateSampler(context, 0, CL_ADDRESS_NONE, CL_FILTER_NEAREST, 0);
            set_arguments(); cl_int state = CL_QUEUED;
            for (int i = 0; i < 6; i++) launch(8, 0, &event), clReleaseEvent(event);
            launch(8, 0, &event); clFlush(queue);
            while (state > 0) clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, 4, &state, 0), usleep(100);
            SHOW(clGetMemObjectInfo, buffer, CL_MEM_REFERENCE_COUNT)
            SHOW(clGetKernelInfo, kernel, CL_KERNEL_REFERENCE_COUNT)
            SHOW(clGetProgramInfo, program, CL_PROGRAM_REFERENCE_COUNT)
            SHOW(clGetSamplerInfo, sampler, CL_SAMPLER_REFERENCE_COUNT)
            SHOW(clGetDeviceInfo, device, CL_DEVICE_REFERENCE_COUNT)"#,
        ));
    }
}

/// A call that takes no lock in the driver, so that only the layer could be harmed in it.
const QUERY: &str = "clGetDeviceInfo(device, CL_DEVICE_TYPE, 8, numbers, 0)";

#[test]
fn exit_in_a_signal_handler_ends_the_program() {
    let bed = app_on(
        POCL,
        &format!(
            "void last(void) {{ {QUERY}; puts(\"ended\"); }} void quit(int number) {{ exit(0); }}
            atexit(last); signal(SIGALRM, quit); ualarm(20000, 0); for (;;) {QUERY}"
        ),
    );
    (0..3).for_each(|_| assert_unchanged_but(&bed, &[], &["layer-interrupted"]));
}

#[test]
fn a_thread_can_be_cancelled() {
    assert_unchanged(&app_on(
        POCL,
        &format!(
            "void *work(void *unused) {{ for (;;) {QUERY}, pthread_testcancel(); }}
            for (int i = 0; i < 5; i++) {{ pthread_t thread; pthread_create(&thread, 0, work, 0);
                usleep(5000); pthread_cancel(thread); pthread_join(thread, 0); }}
            printf(\"%d\", clFinish(queue))"
        ),
    ));
}

#[test]
fn a_thread_may_have_a_small_stack() {
    let bed = app_on(
        POCL,
        r#"void *work(void *unused) { clReleaseMemObject(clCreateBuffer(context, 0, 4, 0, 0)); printf("%d", clSetKernelArg(kernel, 1, 8, numbers)); }
        pthread_attr_t small; pthread_attr_init(&small); pthread_attr_setstacksize(&small, 32 << 10);
        pthread_t thread; pthread_create(&thread, &small, work, 0); pthread_join(thread, 0)"#,
    );
    assert_unchanged_but(&bed, &["argument-size"], &[]);
}

/// The later calls come from deeper on the stack, as those of a callback would.
#[test]
fn a_callback_can_be_left_by_longjmp() {
    assert_unchanged(&app_on(
        POCL,
        &format!(
            "static void *place[5]; void leave(cl_program built, void *unused) {{ __builtin_longjmp(place, 1); }}
            const char *source = \"kernel void empty() {{}}\";
            if (!__builtin_setjmp(place)) clBuildProgram(clCreateProgramWithSource(context, 1, &source, 0, 0), 0, 0, \"\", leave, 0);
            void deeper(void) {{ volatile char room[1 << 16]; room[0] = 0; cl_int state = CL_QUEUED;
                cl_uint count, least = -1;
                for (int i = 0; i < 6; i++) clEnqueueWriteBuffer(queue, buffer, 0, 0, 4, numbers, 0, 0, &event), clReleaseEvent(event);
                clFinish(queue);
                for (int i = 0; i < 100; i++) clGetCommandQueueInfo(queue, CL_QUEUE_REFERENCE_COUNT, 4, &count, 0), least = count < least ? count : least, usleep(1000);
                printf(\"%u\\n\", least); {AWAIT_DESTRUCTOR}; }}
            deeper()"
        ),
    ));
}

#[test]
fn an_exception_passes_from_a_callback_to_the_caller() {
    let bed = pocl_bed();
    bed.register("0", bed.fake("thrower", "notifies"));
    bed.write(
        "app.cpp",
        r#"#include <CL/cl.h>
        #include <cstdio>
        int main() {
            cl_platform_id platform; cl_device_id device;
            clGetPlatformIDs(1, &platform, 0); clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, 0);
            for (int i = 0; i < 3; i++)
                try { clCreateContext(0, 1, &device, [](const char *text, const void *, size_t, void *) { throw text; }, 0, 0); }
                catch (const char *text) { std::puts(text); }
        }"#,
    );
    shell(&bed, "c++ app.cpp -o app -Llib -lOpenCL").ok();
    assert_unchanged(&bed);
}

#[test]
fn errno_is_as_the_driver_leaves_it() {
    let bed = app_on(
        POCL,
        r#"
        #define SHOW(call) errno = EDOM; call; printf("%d ", errno);
        SHOW(clSetKernelArg(kernel, 9, 8, (void *)4096)) SHOW(set_arguments()) SHOW(clFlush(0))
        SHOW(clRetainContext(context)) SHOW(clCreateBuffer(context, 0, 0, 0, 0))
        fflush(stdout); if (!fork()) { SHOW(clRetainContext(context)) fflush(stdout); _exit(0); } wait(0)"#,
    );
    assert_unchanged_but(&bed, &["argument-index", "null-handle", "allocation-size"], &[]);
}

#[test]
fn a_pointer_that_the_driver_never_follows_may_be_bad() {
    let bed = app_on(
        POCL,
        r#"void *page = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        memcpy(page, &buffer, sizeof buffer); clSetKernelArg(kernel, 0, sizeof buffer, page); mprotect(page, 4096, PROT_NONE);
        printf("%d %d %d %d %d %d", clSetKernelArg(kernel, 9, 8, page), clSetKernelArg(kernel, 1, 8, page),
            clEnqueueNDRangeKernel(0, kernel, 3, page, page, page, 2, page, page),
            clEnqueueReadBufferRect(queue, 0, 1, page, page, page, 0, 0, 0, 0, page, 0, 0, 0),
            clGetDeviceInfo(device, 0, 8, page, page), !clCreateKernel(0, page, 0))"#,
    );
    let rules = ["null-handle", "null-handle", "null-handle", "argument-size", "argument-index"];
    assert_unchanged_but(&bed, &rules, &[]);
}

#[test]
fn correct_calls_that_look_like_misuse_are_left_alone() {
    let bed = app_on(
        POCL,
        r#"cl_program made = build("kernel void tag(ulong number) {}"); size_t size;
        clGetProgramInfo(made, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, 0);
        unsigned char *binary = malloc(size); clGetProgramInfo(made, CL_PROGRAM_BINARIES, sizeof binary, &binary, 0);
        made = clCreateProgramWithBinary(context, 1, &device, &size, &binary, 0, 0); clBuildProgram(made, 0, 0, "", 0, 0);
        cl_kernel tag = clCreateKernel(made, "tag", 0); clReleaseMemObject(buffer);
        assert(!clSetKernelArg(tag, 0, sizeof buffer, &buffer) && !clEnqueueTask(queue, tag, 0, 0, 0)); clFinish(queue);
        void *block = clSVMAlloc(context, CL_MEM_READ_WRITE, 64, 0);
        assert(clEnqueueSVMFree(queue, 1, &block, 0, 0, 1, 0, 0)); clSVMFree(context, block)"#,
    );
    let report = inspect_json(&bed, "check").1;
    let errors = report["errors"].as_array().unwrap();
    assert_eq!((&report["status"], errors.len()), (&json!(0), 1), "{report}");
    assert_eq!(errors[0]["function"], "clEnqueueSVMFree");
}

#[test]
fn the_compiler_is_not_run_once_the_program_has_begun_to_exit() {
    let bed = pocl_bed();
    bed.write(
        "app.c",
        r#"static void last(void) { clSetKernelArg(kernel, 1, sizeof(double), &(double){0}); }
        int main(void) { start(); atexit(last); kernel = clCreateKernel(build("kernel void late(int a, int b) {}"), "late", 0); }"#,
    );
    compile(&bed);
    let report = inspect_json(&bed, "check").1;
    // Only a build of ours could have told the argument's name.
    let [rule, name] = ["rule", "argument"].map(|key| &report["errors"][0][key]);
    assert_eq!(json!([report["status"], rule, name]), json!([0, "argument-size", null]));
}

/// A failed call, by which a test knows that a process was seen.
const MISTAKE: &str = "clCreateBuffer(context, 0, 0, 0, 0)";

#[track_caller]
fn assert_saw_mistakes((outcome, report): (Outcome, Value), count: u64) {
    let seen = [&report["errors"][0]["count"], &report["complete"], &report["status"]];
    assert_eq!(seen, [&json!(count), &json!(true), &json!(0)], "{report}\n{}", outcome.stderr);
    assert_eq!(outcome.code, Some(1));
}

#[test]
fn a_limit_of_file_size_harms_nothing() {
    let bed = app_on(POCL, &format!("for (int i = 0; i < 50000; i++) {MISTAKE}"));
    // In blocks of 512 bytes. PoCL needs some for its own files.
    assert_saw_mistakes(check_after(&bed, "ulimit -f 4000;"), 50000);
    build(
        &bed,
        &format!(
            "if (!fork()) setrlimit(RLIMIT_FSIZE, &(struct rlimit){{0}}), {MISTAKE}, _exit(0); wait(0)"
        ),
    );
    assert_saw_mistakes(check_after(&bed, ""), 1);
}

#[test]
fn forty_workers_need_no_shared_folder_and_few_descriptors() {
    let bed = app_on(
        POCL,
        &format!(
            "int gate[2]; char byte; pipe(gate);
            for (int i = 0; i < 40; i++) if (!fork()) {{ close(gate[1]); {MISTAKE}; read(gate[0], &byte, 1); _exit(0); }}
            usleep(200000); close(gate[1]); while (wait(0) > 0)"
        ),
    );
    assert_saw_mistakes(check_after(&bed, "ulimit -n 32;"), 40);
    for options in ["size=4k", "ro"] {
        let mount = format!("{AS_ROOT} sh -c 'mount -t tmpfs -o {options} - /dev/shm && \"$@\"' -");
        assert_saw_mistakes(check_after(&bed, &mount), 40);
    }
}

#[test]
fn a_worker_that_confines_itself_is_seen() {
    let mut confinements = vec!["chroot(\"home\")", "syscall(SYS_unshare, CLONE_NEWNET)"];
    let prefix = if unsafe { libc::geteuid() } == 0 {
        confinements
            .extend(["setuid(65534)", "syscall(SYS_unshare, CLONE_NEWNET) || setuid(65534)"]);
        ""
    } else {
        AS_ROOT
    };
    for confine in confinements {
        let body = format!("if (!fork()) assert(!({confine})), {MISTAKE}, _exit(0); wait(0)");
        assert_saw_mistakes(check_after(&app_on(POCL, &body), prefix), 1);
    }
}

#[test]
fn a_worker_that_cannot_be_seen_shows_in_the_summary_and_the_status() {
    for confine in [
        "setrlimit(RLIMIT_NOFILE, &(struct rlimit){0})",
        "syscall(SYS_unshare, CLONE_NEWNET) || chroot(\"home\")",
    ] {
        let body = format!("if (!fork()) assert(!({confine})), {MISTAKE}, _exit(0); wait(0)");
        let bed = app_on(POCL, &body);
        let (outcome, report) = check_after(&bed, AS_ROOT);
        assert_eq!(
            (outcome.code, &report["complete"], &report["gaps"]),
            (Some(3), &json!(false), &json!(["not-connected"]))
        );
        for command in ALL {
            let outcome = shell(&bed, &format!("{AS_ROOT} ocl-loader {command} -- ./app"));
            assert_eq!(outcome.code, Some(3));
            assert_has(&outcome.stderr, &["a process could not reach the tool"]);
        }
    }
}

#[test]
fn a_program_that_starts_in_a_sandbox_is_seen_or_says_that_it_is_not() {
    let bed = app_on(POCL, MISTAKE);
    let in_sandbox = |options: &str| {
        let sandbox =
            format!("unshare --net --mount {options} sh -c 'mount -t tmpfs - /dev/shm && ./app'");
        shell(&bed, &format!("{AS_ROOT} ocl-loader check -- {sandbox}"))
    };
    assert_has(&in_sandbox("").stderr, &["check: 1 error"]);
    assert_has(
        &in_sandbox("--pid --fork --mount-proc").stderr,
        &["cannot record process", "sandbox", "nothing was checked"],
    );
}

#[test]
fn a_stopped_tool_does_not_hold_up_the_program() {
    let bed = app_on(
        POCL,
        &format!(
            "kill(getppid(), SIGSTOP); for (int i = 0; i < 200000; i++) {QUERY}; kill(getppid(), SIGCONT)"
        ),
    );
    let (outcome, text) = inspect(&bed, "trace -- ./app");
    assert_eq!(outcome.code, Some(3));
    assert_has(&(text + &outcome.stderr), &["while the tool was stopped"]);
}

#[test]
fn an_interrupted_program_has_no_leaks_but_objects_that_are_alive() {
    for (signal, code) in [("SIGINT", 130), ("SIGTERM", 143)] {
        let bed = app_on(POCL, &format!("kill(getppid(), {signal}); pause()"));
        let (outcome, report) = inspect_json(&bed, "check");
        assert_eq!(
            (outcome.code, &report["interrupted"], &report["leaks"], &report["alive"][0]["bytes"]),
            (Some(code), &json!(true), &json!([]), &json!(1024))
        );
        let text = inspect(&bed, "check -- ./app").1;
        assert_has(&text, &["still alive", &format!("was interrupted by {signal}")]);
    }
}

#[test]
fn a_wrapper_does_not_hide_how_its_child_has_ended() {
    let bed = app_on(POCL, "set_arguments(); launch(8, 0, 0); raise(SIGTERM)");
    assert_has(&inspect(&bed, "check -- sh -c './app; exit $?'").1, &["5 objects still alive"]);
    assert_has(&inspect(&bed, "profile -- sh -c './app; true'").1, &["last wait are missing"]);
}

#[test]
fn uncommon_signals_reach_the_program_too() {
    let bed = app_on(
        POCL,
        r#"static volatile int caught; void note(int number) { caught = number; }
        int all[] = {SIGXCPU, SIGIO, SIGRTMIN, SIGRTMAX};
        for (int i = 0; i < 4; i++) { signal(all[i], note); kill(getppid(), all[i]); while (caught != all[i]) usleep(1000); }
        puts("all caught")"#,
    );
    assert_eq!(inspect(&bed, "check -- ./app").0.ok().lines(), "all caught");
}
