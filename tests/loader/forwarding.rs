//! Every argument and every result passes through untouched.

use crate::prelude::*;
use harness::words::Recording;

fn cut(word: u64, size: usize) -> u64 {
    word & u64::MAX.checked_shr(64 - 8 * size as u32).unwrap_or(0)
}

fn check_every_call(cl: &Loader, object: Object, driver: &str) {
    let recording = record(driver);
    let properties = [CL_CONTEXT_PLATFORM, object.0 as isize, 0];
    let mut checked = 0;
    for call in CALLS.iter().filter(|call| cfg!(windows) || !call.slot.is_direct3d()) {
        // Each has its own bits in both halves, so a swapped or cut argument shows.
        let mut words: [u64; 14] =
            std::array::from_fn(|index| 0x8100_0000_8200_0000 + 0x0001_0000_0100 * index as u64);
        match call.slot.routing() {
            Routing::Handle | Routing::Platform => words[0] = object.0 as u64,
            Routing::Events => words[1] = &raw const object as u64,
            Routing::Devices => (words[0], words[2]) = (0, &raw const object as u64),
            Routing::Properties => words[0] = properties.as_ptr() as u64,
            _ => continue,
        }
        let result = unsafe { (call.invoke)(cl.function(call.slot).unwrap(), &words) };
        let Recording { slot, arguments, .. } = unsafe { recording.read() };
        let sent = call.parameters.iter().zip(words).map(|((.., size), word)| cut(word, *size));
        assert_eq!(slot, Some(call.slot));
        assert_eq!(arguments[..call.parameters.len()], Vec::from_iter(sent), "{slot:?}");
        assert_eq!(result, cut(Recording::result_of(call.slot), call.result.1), "{slot:?}");
        checked += 1;
    }
    assert_eq!(
        checked,
        if cfg!(windows) { 150 } else { 134 } - 4,
        "only four functions are the loader's own"
    );
}

fn check_driver_a(cl: &Loader) {
    check_every_call(cl, cl.object(), "a.so");
}

#[test]
fn icd1() {
    Bed::default().driver("a", "").run(check_driver_a);
}

#[test]
fn icd2() {
    Bed::default().driver("a", "icd2").run(check_driver_a);
}

#[test]
fn icd1_and_icd2_side_by_side() {
    Bed::default().driver("a", "").driver("b", "icd2").run(|cl| {
        for (platform, driver) in cl.platforms().into_iter().zip(["a.so", "b.so"]) {
            check_every_call(cl, platform.0, driver);
        }
    });
}

#[test]
fn beside_a_driver_with_a_short_table() {
    Bed::default().driver("a", "").driver("b", "version=1.0; slots=66").run(check_driver_a);
}

#[test]
fn beside_a_driver_with_holes() {
    Bed::default().driver("a", "").driver("b", "filled=4").run(check_driver_a);
}

#[test]
fn through_a_layer() {
    for settings in ["", "icd2"] {
        Bed::default().layer("top", "quiet").driver("a", settings).run(check_driver_a);
    }
}

#[test]
#[cfg(unix)]
fn in_a_debug_build() {
    Bed::with_default_folders().driver("a", "").run(check_driver_a);
}

#[test]
fn by_the_table_of_the_object_and_not_of_its_platform() {
    Bed::default().driver("a", "").run(|cl| {
        extern "system" fn answer(_: Object) -> cl_int {
            42
        }
        cl.platforms();
        let table = Table([Function::new(answer as _); Slot::COUNT]);
        let object = &raw const table;
        assert_eq!(cl.finish(Object((&raw const object).cast())), 42);
    });
}

#[test]
#[cfg(target_pointer_width = "64")]
#[cfg(unix)]
fn with_a_handle_whose_low_half_is_zero() {
    Bed::default().driver("a", "icd2").run(|cl| unsafe {
        const SPAN: usize = 1 << 32;
        let space = libc::mmap(
            null_mut(),
            2 * SPAN,
            libc::PROT_NONE,
            libc::MAP_PRIVATE | libc::MAP_ANONYMOUS,
            -1,
            0,
        );
        let object = space.byte_add(space.align_offset(SPAN));
        libc::mprotect(object, 16, libc::PROT_READ | libc::PROT_WRITE);
        object.copy_from(cl.object().0, 16);
        assert_eq!(cl.finish(Object(object)), CL_SUCCESS);
    });
}

#[test]
fn another_loaders_handle_works_and_starts_nothing() {
    for settings in ["", "icd2"] {
        let bed = Bed::default();
        bed.fake("late", "");
        bed.copy("other.so", built::our_loader());
        bed.driver("a", settings).run_bare(|| {
            let object = Loader::open_file("other.so").object();
            unsafe {
                std::env::set_var(
                    "OCL_ICD_FILENAMES",
                    std::path::absolute(spelled("late.so")).unwrap(),
                )
            };
            let cl = Loader::open();
            assert_eq!(
                (cl.finish(object), cl.platform_name(cl_platform_id(object))),
                (0, "a".into())
            );
            assert!(!is_mapped("late.so"));
            cl.platforms();
            assert!(is_mapped("late.so"));
            assert_eq!(cl.finish(object), 0);
        });
    }
}
