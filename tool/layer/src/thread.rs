//! What the layer keeps for each thread of the program.
//!
//! It has no destructor, so it can be used to the very end of a thread.

use ocl_loader_os::thread_id;
use ocl_loader_process::inside;
use std::cell::Cell;

pub struct Thread {
    /// 0 until it is first asked for, and again in a forked child.
    id: Cell<u32>,
    stack: Cell<Option<(usize, usize)>>,
    /// The place on the stack of the call that the thread is in, or 0.
    call_frame: Cell<usize>,
    is_in_callback: Cell<bool>,
}

thread_local! {
    pub static THREAD: Thread = const {
        Thread { id: Cell::new(0), stack: Cell::new(None), call_frame: Cell::new(0), is_in_callback: Cell::new(false) }
    };
}

impl Thread {
    #[inline]
    pub fn id(&self) -> u32 {
        if self.id.get() == 0 {
            self.id.set(thread_id());
        }
        self.id.get()
    }

    pub fn forget_id(&self) {
        self.id.set(0);
    }

    /// The top of the thread's stack. `None` if `frame` is on another stack, such as a coroutine's.
    #[inline]
    pub fn end_of_stack(&self, frame: usize) -> Option<usize> {
        let (start, end) = self.stack.get().unwrap_or_else(|| self.find_stack());
        if (start..end).contains(&frame) { Some(end) } else { None }
    }

    /// In bytes. `None` on another stack than the thread's own, whose size is not known.
    pub fn stack_left(&self) -> Option<usize> {
        let frame = frame_address();
        self.end_of_stack(frame)?;
        Some(frame - self.stack.get()?.0)
    }

    #[cold]
    fn find_stack(&self) -> (usize, usize) {
        let stack = inside::stack_range();
        self.stack.set(Some((stack.start, stack.end)));
        (stack.start, stack.end)
    }

    /// Whether a frame lies inside a call to OpenCL: in a callback, or in a signal handler. The
    /// driver may then hold a lock that a query of ours would wait for.
    ///
    /// A count would stay wrong after a `longjmp` had left a call. A place on the stack
    /// shows that, since stacks grow downwards.
    #[inline]
    pub fn is_inside_call(&self, frame: usize) -> bool {
        self.call_frame.get() > frame
    }

    /// Whether the driver has called us back, and may run nothing else until we return.
    pub fn is_in_callback(&self) -> bool {
        self.is_in_callback.get()
    }

    /// Notes that the thread is in such a callback, until the result is dropped.
    pub fn enter_callback(&self) -> Restore<'_, bool> {
        Restore { cell: &self.is_in_callback, outer: self.is_in_callback.replace(true) }
    }

    /// Notes that the thread is in a call, until the result is dropped. The result's `outer` is the
    /// frame of the call around this one, or 0. Only one function may call this, as
    /// [`was_abandoned`] explains.
    #[inline]
    pub fn enter_call(&self, frame: usize) -> Restore<'_, usize> {
        let outer = self.call_frame.replace(frame);
        let outer = if outer > frame && !was_abandoned(outer, frame) { outer } else { 0 };
        Restore { cell: &self.call_frame, outer }
    }
}

/// Puts an earlier value back when it is dropped, also if an exception passes.
pub struct Restore<'a, T: Copy> {
    cell: &'a Cell<T>,
    pub outer: T,
}

impl<T: Copy> Drop for Restore<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.cell.set(self.outer);
    }
}

/// Whether a `longjmp` has left the call that was at `outer`.
///
/// `outer` and `inner` are addresses of the same local variable in two runs of one function. If the
/// outer run is still on the stack, both lie at the same distances from the ends of their frames.
///
/// False if the unwinder does not get that far.
#[cold]
#[inline(never)]
fn was_abandoned(outer: usize, inner: usize) -> bool {
    let (mut bottom, mut inner_position, mut is_abandoned) = (0, None, false);
    // SAFETY: the system's unwinder needs no lock of ours.
    unsafe {
        backtrace::trace_unsynchronized(|frame| {
            let top = frame.sp() as usize;
            let position_of = |place: usize| {
                if (bottom..top).contains(&place) {
                    Some((place - bottom, top - place))
                } else {
                    None
                }
            };
            inner_position = inner_position.or(position_of(inner));
            let outer_position = position_of(outer);
            is_abandoned = outer_position.is_some() && outer_position != inner_position;
            bottom = top;
            outer_position.is_none()
        });
    }
    is_abandoned
}

/// The place of the caller's frame on the stack.
#[inline(always)]
pub fn frame_address() -> usize {
    let marker = 0_u8;
    (&raw const *std::hint::black_box(&marker)).addr()
}
