//! Guards the fast path: what the release build adds to a call, in instructions.

use crate::prelude::*;

/// The instructions that the loader adds to `call` on the sample driver.
fn added(call: &Call, export: Function, object: Object) -> usize {
    let words = call.plain_arguments(&object);
    let direct = unsafe { object.table().get(call.slot) }.unwrap();
    instructions::added(export, direct, |function| _ = unsafe { (call.invoke)(function, &words) })
}

fn adds_at_most<const BY_HANDLE: usize, const WAIT: usize>(cl: &Loader) {
    let object =
        cl.platforms().into_iter().find(|id| cl.platform_name(*id).contains("sample")).unwrap().0;
    let is_hooked = |call: &Call| call.slot == Slot::clFinish && is_mapped("top.so");
    for (call, export) in cl.calls_by_handle().filter(|(call, _)| !is_hooked(call)) {
        let count = added(call, export, object);
        assert!(count <= BY_HANDLE, "{:?} adds {count}", call.slot);
    }
    let wait = Slot::clWaitForEvents;
    let count = added(&CALLS[wait as usize], cl.function(wait).unwrap(), object);
    assert!(count <= WAIT, "clWaitForEvents adds {count}");
}

fn with_sample_driver() -> Bed {
    let mut bed = Bed::default();
    // Each step takes two task switches, which are slow on a busy machine.
    bed.timeout_seconds *= 12;
    bed.register("sample", built::sample_driver());
    bed
}

#[test]
fn with_an_icd1_driver() {
    with_sample_driver().run(adds_at_most::<6, 12>);
}

#[test]
fn under_a_layer_that_hooks_another_function() {
    with_sample_driver().layer("top", "quiet").run(adds_at_most::<6, 12>);
}

#[test]
fn with_an_icd2_driver() {
    with_sample_driver().set("SAMPLE_DRIVER_ICD2", "1").run(adds_at_most::<12, 18>);
}

#[test]
fn beside_a_driver_that_lacks_the_function() {
    with_sample_driver().driver("z", "filled=4").run(adds_at_most::<12, 18>);
}

#[test]
fn when_a_context_is_created_without_properties() {
    with_sample_driver().run(|cl| {
        let slot = Slot::clCreateContext;
        let count = added(&CALLS[slot as usize], cl.function(slot).unwrap(), cl.object());
        assert!(count <= 20, "clCreateContext adds {count}");
    });
}

#[test]
fn through_a_layers_hook() {
    with_sample_driver().layer("top", "quiet").run(|cl| {
        let count = added(
            &CALLS[Slot::clFinish as usize],
            cl.function(Slot::clFinish).unwrap(),
            cl.object(),
        );
        assert!(count <= 13, "the loader and the hook add {count}");
    });
}
