//! Exit and `dlclose`.

use crate::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

fn layered() -> Bed {
    let mut bed = Bed::default();
    bed.layer("top", "quiet")
        .driver("a", "unloadable=1")
        .driver("b", "icd2; unloadable=1")
        .driver("c", "icd2");
    bed
}

#[test]
fn layers_see_the_calls_of_exit_handlers() {
    extern "C" fn late() {
        let cl = Loader::open();
        println!("late {}", cl.finish(cl.object()));
    }
    for (layer, expected) in [
        ("trace", "top new-init with 1; top; late 0; top deinit with 1"),
        ("hide=clInitLayerWithProperties", "top; late 0"),
    ] {
        let outcome = Bed::default().layer("top", layer).driver("a", "unloadable=1").run(|cl| {
            unsafe { libc::atexit(late) };
            cl.platforms();
        });
        assert_eq!(outcome.lines(), expected);
    }
}

fn with_late_destructor(bed: &Bed) -> String {
    bed.fake("late", "hide=clFinish; on_unload=call-loader,finish");
    let outcome = bed.driver("a", "unloadable=1").run(|cl| {
        record("late.so");
        cl.platforms();
    });
    outcome.lines()
}

#[test]
fn calls_work_in_a_later_destructor() {
    assert_eq!(with_late_destructor(&Bed::default()), "late sees 1");
}

/// musl and Windows run destructors in the other order, so that none comes after ours.
#[test]
#[cfg(all(unix, not(target_env = "musl")))]
fn calls_work_after_the_layers_have_stopped() {
    let lines = with_late_destructor(Bed::default().layer("top", "trace"));
    assert_eq!(lines, "top new-init with 1; top deinit with 1; late sees 1");
}

#[test]
fn a_layer_that_is_never_stopped_sees_those_calls_too() {
    let lines = with_late_destructor(Bed::default().layer("old", "hide=clInitLayerWithProperties"));
    assert_eq!(lines, "late sees 1; old");
}

#[test]
fn threads_keep_calling_through_exit() {
    call_through_exit(Bed::default().driver("a", "").driver("b", "").driver("c", ""));
}

#[test]
fn threads_keep_calling_through_exit_with_unloadable_drivers() {
    call_through_exit(&layered());
}

/// The bed has three drivers.
fn call_through_exit(bed: &Bed) {
    static CALLS_MADE: AtomicUsize = AtomicUsize::new(0);
    bed.fake("slow", "on_unload=nap");
    for _ in 0..20 {
        bed.run(|_| {
            for _ in 0..4 {
                let cl = Loader::open();
                std::thread::spawn(move || {
                    // Nothing is allocated, since Wine ends a thread even while it holds the heap.
                    let (mut ids, mut count) = ([cl_platform_id::NULL; 3], 0);
                    while unsafe { cl.clGetPlatformIDs(3, ids.as_mut_ptr(), &mut count) } == 0
                        && (count, ids.map(|id| cl.finish(id.0))) == (3, [0; 3])
                    {
                        CALLS_MADE.fetch_add(1, Relaxed);
                    }
                    std::process::abort();
                });
            }
            record("slow.so");
            while CALLS_MADE.load(Relaxed) < 1000 {
                std::thread::yield_now();
            }
        });
    }
}

fn cycle() {
    let cl = Loader::open();
    assert!(cl.platforms().iter().all(|id| cl.finish(id.0) == CL_SUCCESS));
    cl.close();
}

#[cfg(not(target_env = "musl"))]
mod where_dlclose_unloads {
    use super::*;

    /// Prints which of the bed's libraries outlast the loader.
    fn print_survivors() {
        cycle();
        let names = ["libOpenCL", "top.so", "old.so", "a.so", "b.so", "c.so", "d.so"];
        println!("{}", Vec::from_iter(names.into_iter().filter(|name| is_mapped(name))).join(" "));
    }

    #[test]
    fn it_closes_stopped_layers_and_drivers_that_allow_it() {
        let mut bed = layered();
        bed.layer("old", "quiet; hide=clInitLayerWithProperties").driver("d", "unloadable=0");
        assert_eq!(bed.run_bare(print_survivors).lines(), "old.so c.so d.so");
    }

    #[test]
    fn two_variables_keep_everything_open() {
        for variable in
            ["OCL_ICD_DISABLE_DYNAMIC_LIBRARY_UNLOADING", "OCL_ICD_FORCE_LEGACY_TERMINATION"]
        {
            for (value, survivors) in [("T", "top.so a.so b.so c.so"), ("0", "c.so")] {
                assert_eq!(
                    layered().set(variable, value).run_bare(print_survivors).lines(),
                    survivors
                );
            }
        }
    }

    #[test]
    #[cfg(unix)]
    fn a_thousand_reloads_leak_nothing() {
        fn usage() -> [usize; 3] {
            let mappings = std::fs::read_to_string("/proc/self/maps").unwrap().lines().count();
            let descriptors = std::fs::read_dir("/proc/self/fd").unwrap().count();
            let heap = unsafe { libc::mallinfo() };
            [(heap.uordblks + heap.hblkhd) as usize, mappings, descriptors]
        }
        let mut bed = layered();
        bed.timeout_seconds *= 6;
        // Blocks in the per-thread cache count as in use.
        bed.set("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0");
        bed.set("OCL_ICD_LOG", "warn")
            .set("OCL_ICD_VISIBLE_DEVICES", "cpu")
            .register("gone", "/no/such.so");
        bed.run_bare(|| {
            (0..20).for_each(|_| cycle());
            assert!(!is_mapped("libOpenCL"));
            let [heap, mappings, descriptors] = usage();
            (0..1000).for_each(|_| cycle());
            let after = usage();
            // Less than a byte a cycle, as the allocator may round a block differently.
            assert!(
                after[0] < heap + 1000 && after[1..] == [mappings, descriptors],
                "{heap} {mappings} {descriptors} -> {after:?}"
            );
        });
    }
}

#[test]
fn an_icd2_driver_keeps_its_table_when_the_loader_goes() {
    let bed = Bed::default();
    bed.copy("other.so", built::our_loader());
    bed.driver("a", "icd2").run_bare(|| {
        let other = Loader::open_file("other.so");
        let object = other.object();
        cycle();
        assert_eq!(other.finish(object), CL_SUCCESS);
    });
}
