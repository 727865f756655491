//! Dispatch tables with holes, too few slots, or slots that lead back to the loader.

use crate::prelude::*;

/// Calls the first platform's functions from slot `FROM` on, and expects them to be refused.
fn lacks_from<const FROM: usize>(cl: &Loader) {
    let object = cl.object();
    for (call, function) in cl.calls_by_handle().filter(|(call, _)| call.slot as usize >= FROM) {
        call.assert_refused(function, object, CL_INVALID_OPERATION);
    }
    assert_eq!(cl.finish(object), CL_SUCCESS);
}

fn suggest_size(cl: &Loader, object: Object) -> cl_int {
    unsafe {
        cl.clGetKernelSuggestedLocalWorkSize(
            cl_command_queue(object),
            cl_kernel::NULL,
            0,
            null(),
            null(),
            null_mut(),
        )
    }
}

#[test]
fn a_null_slot_is_an_invalid_operation() {
    Bed::default().driver("a", "filled=66").run(lacks_from::<66>);
}

#[test]
fn a_function_that_an_icd2_driver_lacks_is_an_invalid_operation() {
    Bed::default().driver("a", "icd2; filled=66").run(lacks_from::<66>);
}

#[test]
fn a_null_slot_is_an_invalid_operation_under_a_layer() {
    Bed::default().layer("top", "quiet").driver("a", "filled=66").run(lacks_from::<66>);
}

#[test]
fn a_short_table_is_not_read_past_its_end() {
    Bed::default().driver("a", "version=1.0; slots=66").run(lacks_from::<66>);
    Bed::default().driver("a", "version=1.2; slots=108").run(lacks_from::<108>);
    Bed::default().driver("a", "version=3.1; slots=108").run(lacks_from::<108>);
    Bed::default().driver("a", "version=junk; slots=66").run(lacks_from::<66>);
}

#[test]
fn data_that_follows_a_short_table_is_not_called() {
    for filler in ["data", "heap", "number"] {
        let settings = format!("version=1.1; filled=89; filler={filler}");
        Bed::default().driver("a", &settings).run(lacks_from::<89>);
    }
}

#[cfg(not(all(windows, target_arch = "x86")))]
fn host_timer(cl: &Loader) -> cl_int {
    unsafe { cl.clGetHostTimer(cl_device_id(cl.object()), null_mut()) }
}

/// The other code takes no arguments, which matters where the callee removes them.
#[test]
#[cfg(not(all(windows, target_arch = "x86")))]
fn a_later_slot_may_lead_to_another_library_but_the_3_1_slot_may_not() {
    Bed::default().driver("a", "version=1.2; filled=108; filler=other-code").run(|cl| {
        assert_eq!(host_timer(cl), std::process::id() as cl_int);
        assert_eq!(suggest_size(cl, cl.object()), CL_INVALID_OPERATION);
    });
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_later_slot_may_lead_to_code_made_at_run_time() {
    let descriptors = cfg!(unix).then_some("on_start=use-up-descriptors");
    for settings in [""].into_iter().chain(descriptors) {
        let settings = format!("version=1.2; filled=108; filler=made-code; {settings}");
        Bed::default().driver("a", &settings).run(|cl| assert_eq!(host_timer(cl), 7));
    }
}

#[test]
#[cfg(unix)]
fn a_table_is_examined_without_a_free_descriptor() {
    Bed::default()
        .driver("a", "straddles; on_start=use-up-descriptors")
        .run(|cl| assert_eq!(host_timer(cl), CL_SUCCESS));
    Bed::default().driver("a", "slots=108; on_start=use-up-descriptors").run(lacks_from::<108>);
}

#[test]
fn a_3_0_table_has_no_3_1_slot() {
    Bed::default().driver("a", "version=3.0; filled=149; filler=own-code").run(|cl| {
        assert_eq!(suggest_size(cl, cl.object()), CL_INVALID_OPERATION);
    });
}

#[test]
fn the_3_1_call_falls_back_on_the_extension() {
    for settings in ["version=3.0; slots=149", "filled=149", "icd2; filled=149"] {
        let settings = format!("{settings}; offers=clGetKernelSuggestedLocalWorkSizeKHR");
        Bed::default()
            .driver("a", &settings)
            .run(|cl| assert_eq!(suggest_size(cl, cl.object()), b'a'.into()));
    }
}

#[test]
fn slots_past_the_promise_work_where_the_driver_fills_them() {
    for settings in ["version=1.1", "version=1.2; slots=150"] {
        Bed::default()
            .driver("a", settings)
            .run(|cl| assert_eq!(suggest_size(cl, cl.object()), CL_SUCCESS));
    }
}

#[test]
fn one_drivers_hole_is_not_anothers() {
    Bed::default().driver("a", "filled=66").driver("b", "").run(|cl| {
        let answers = cl.platforms().into_iter().map(|platform| suggest_size(cl, platform.0));
        assert_eq!(Vec::from_iter(answers), [CL_INVALID_OPERATION, CL_SUCCESS]);
    });
}

#[test]
fn a_slot_bound_to_the_loader_uses_the_drivers_own_function() {
    for settings in ["bound=clFinish", "bound=clFinish; icd2"] {
        Bed::default()
            .driver("a", settings)
            .run(|cl| assert_eq!(cl.finish(cl.object()), CL_SUCCESS));
    }
}

#[test]
fn a_slot_bound_to_the_loader_is_missing_if_the_driver_has_no_function() {
    Bed::default().driver("a", "bound=clFinish; hide=clFinish").run(|cl| {
        assert_eq!(cl.finish(cl.object()), CL_INVALID_OPERATION);
    });
}
