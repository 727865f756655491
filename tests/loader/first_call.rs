//! Start-up from awkward places: re-entered, raced, forked, or on a small stack.

use crate::prelude::*;
use std::sync::Barrier;
use std::thread;

#[test]
fn a_driver_may_call_the_loader_while_it_starts() {
    for moment in ["on_load", "on_start"] {
        let bed = Bed::default();
        bed.driver("a", "").driver("b", &format!("{moment}=call-loader")).driver("c", "");
        assert!(bed.list().sorted().ends_with(" a b b c sees"));
    }
}

#[test]
fn a_driver_that_calls_the_loader_sees_the_drivers_before_it() {
    let bed = Bed::default();
    bed.driver("a", "").driver("b", "on_start=call-loader").driver("c", "");
    assert_eq!(bed.platforms(), "b sees 1; a b c");
}

#[test]
fn a_layer_may_call_the_loader_while_it_starts() {
    assert_eq!(
        Bed::default().layer("top", "on_init=call-loader").driver("a", "").platforms(),
        "top sees 1; a"
    );
}

#[test]
#[cfg(unix)]
fn a_child_that_a_starting_driver_forks_may_call_the_loader() {
    let bed = Bed::default();
    assert_eq!(
        bed.driver("a", "").driver("b", "on_load=call-loader-from-child").platforms(),
        "b sees 1; a b"
    );
}

#[test]
fn racing_threads_all_see_every_platform() {
    let mut bed = Bed::default();
    bed.layer("top", "quiet").driver("a", "on_start=say").driver("b", "");
    for _ in 0..bed.rounds(200) {
        let outcome = bed.run(|cl| {
            let start = Barrier::new(64);
            let race = || {
                start.wait();
                assert_eq!(Vec::from_iter(cl.platforms().iter().map(|id| cl.finish(id.0))), [0, 0]);
            };
            thread::scope(|scope| (0..64).for_each(|_| drop(scope.spawn(race))));
        });
        assert_eq!(outcome.lines(), "a on_start");
    }
}

/// Runs `slow_step`, in which the fake `slow` naps, while two other threads ask for the platforms.
/// The bed has two drivers, under a layer that renames their platforms.
fn two_threads_get_the_whole_answer(cl: &Loader, slow_step: impl FnOnce()) {
    // The threads start first, since starting one waits for a `dlopen` that is under way.
    let started = Barrier::new(3);
    let ask = || {
        started.wait();
        wait_for_file("slow.reached");
        let names = cl.platforms().into_iter().map(|id| cl.platform_name(id));
        assert_eq!(Vec::from_iter(names), ["top"; 2]);
    };
    thread::scope(|scope| {
        (0..2).for_each(|_| drop(scope.spawn(ask)));
        started.wait();
        slow_step();
    });
}

#[test]
fn a_slow_driver_is_waited_for() {
    let mut bed = Bed::default();
    bed.layer("top", "renames").driver("a", "");
    bed.driver("slow", "on_start=mark,nap-in-thread; nap_ms=3000");
    bed.run(|cl| two_threads_get_the_whole_answer(cl, || drop(cl.platforms())));
}

#[test]
fn a_slow_dlopen_on_another_thread_is_waited_for() {
    let mut bed = Bed::default();
    bed.fake("slow", "on_load=mark,nap; nap_ms=3000");
    bed.layer("top", "renames").driver("a", "").driver("b", "");
    bed.run(|cl| two_threads_get_the_whole_answer(cl, || _ = record("slow.so")));
}

#[test]
#[cfg(unix)]
fn errno_is_left_as_it_was() {
    Bed::default().driver("a", "").register("gone", "/no/such.so").run(|cl| {
        unsafe { libc::close(-1) };
        cl.platforms();
        assert_eq!(std::io::Error::last_os_error().raw_os_error(), Some(libc::EBADF));
    });
}

#[test]
#[cfg(unix)]
fn a_thread_that_is_cancelled_finishes_start_up_first() {
    extern "C" fn first_call(cl: *mut c_void) -> *mut c_void {
        unsafe {
            libc::pthread_cancel(libc::pthread_self());
            (*cl.cast::<Loader>()).clGetPlatformIDs(0, null_mut(), &mut 0);
        }
        null_mut()
    }
    Bed::default().driver("a", "on_start=nap").run(|cl| unsafe {
        let mut thread = std::mem::zeroed();
        libc::pthread_create(&mut thread, null(), first_call, std::ptr::from_ref(cl) as _);
        libc::pthread_join(thread, null_mut());
        assert_eq!(cl.platforms().len(), 1);
    });
}

#[test]
fn from_a_thread_with_a_64_kib_stack() {
    let mut bed = Bed::default();
    bed.set("OCL_ICD_LOG", "debug").set("OCL_ICD_VISIBLE_DEVICES", "all").layer("top", "");
    bed.driver("a", "").driver("b", "icd2").register("gone", "/no/such.so").run_bare(|| {
        let small = thread::Builder::new().stack_size(64 * 1024);
        assert_eq!(small.spawn(|| Loader::open().platforms().len()).unwrap().join().unwrap(), 2);
    });
}

#[test]
fn from_a_constructor_inside_dlopen() {
    let bed = Bed::default();
    bed.fake("plugin", "on_load=call-loader");
    let outcome = bed.driver("a", "on_start=dlopen").run(|_| _ = record("plugin.so"));
    assert_eq!(outcome.lines(), "plugin sees 1");
}

#[cfg(unix)]
fn assert_child_sees_one_platform(cl: &Loader) {
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::alarm(8);
            libc::_exit(cl.finish(cl.object()));
        }
        let mut status = -1;
        libc::waitpid(child, &mut status, 0);
        assert_eq!(status, 0);
    }
}

#[test]
#[cfg(unix)]
fn a_forked_child_keeps_calling() {
    Bed::default().driver("a", "").run(|cl| {
        assert_child_sees_one_platform(cl);
        cl.platforms();
        assert_child_sees_one_platform(cl);
    });
}

#[test]
#[cfg(unix)]
fn a_child_forked_during_start_up_starts_over() {
    Bed::default().driver("a", "on_start=mark,wait").run(|cl| {
        thread::scope(|scope| {
            scope.spawn(|| cl.platforms());
            wait_for_file("a.reached");
            assert_child_sees_one_platform(cl);
            std::fs::write("a.go", "").unwrap();
        });
    });
}
