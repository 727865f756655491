//! Single-steps this thread with the processor's trap flag.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use windows_sys::Win32::Foundation::STATUS_SINGLE_STEP;
use windows_sys::Win32::System::Diagnostics::Debug::*;

const TRAP_FLAG: u32 = 0x100;
/// 0 while nothing is counted.
static COUNT: AtomicUsize = AtomicUsize::new(0);

unsafe extern "system" fn on_trap(exception: *mut EXCEPTION_POINTERS) -> i32 {
    unsafe {
        assert_eq!(
            (*(*exception).ExceptionRecord).ExceptionCode,
            STATUS_SINGLE_STEP,
            "the call crashed"
        );
        if COUNT.load(SeqCst) > 0 {
            COUNT.fetch_add(1, SeqCst);
            (*(*exception).ContextRecord).EFlags |= TRAP_FLAG;
        }
    }
    EXCEPTION_CONTINUE_EXECUTION
}

pub fn steps(body: &dyn Fn()) -> usize {
    body();
    unsafe {
        let handler = AddVectoredExceptionHandler(1, Some(on_trap));
        COUNT.store(1, SeqCst);
        std::arch::asm!("pushfq", "or dword ptr [rsp], {}", "popfq", const TRAP_FLAG);
        body();
        let count = COUNT.swap(0, SeqCst);
        RemoveVectoredExceptionHandler(handler);
        count
    }
}
