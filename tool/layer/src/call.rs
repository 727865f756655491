//! A call that the program has made and is waiting for, and the ways to go on with it.

use crate::capture;
use crate::memory::{CallMemory, pointer_to};
use crate::session::session;
use errno::Errno;
use ocl_loader_model::api::*;
use ocl_loader_model::effect::Launch;
use ocl_loader_model::{Call, Effect, ProgramMemory, Words, all_functions};

/// Every argument and result has 0, 4 or 8 bytes.
#[inline(always)]
pub fn to_word<T: Copy>(value: T) -> u64 {
    // SAFETY: each arm reads as many bytes as there are, and no C type of OpenCL has padding.
    unsafe {
        match size_of::<T>() {
            8 => std::mem::transmute_copy(&value),
            4 => std::mem::transmute_copy::<T, u32>(&value).into(),
            _ => 0,
        }
    }
}

/// # Safety
/// The word is a valid `T`.
#[inline(always)]
pub unsafe fn from_word<T: Copy>(word: u64) -> T {
    // SAFETY: the caller's promise.
    unsafe {
        match size_of::<T>() {
            8 => std::mem::transmute_copy(&word),
            _ => std::mem::transmute_copy(&(word as u32)),
        }
    }
}

macro_rules! invoke {
    ($($row:tt $name:ident($($parameter:ident: $type:ty $([$($note:tt)*])?),*) -> $result:ty;)*) => {
        /// # Safety
        /// `target` is that function, and the arguments meet its contract.
        #[allow(clippy::unused_unit)]
        pub unsafe fn invoke(function: Function, target: FunctionPointer, words: &Words) -> u64 {
            match function {$(Function::$name => {
                let [$($parameter,)* ..] = *words;
                // SAFETY: the caller's promise.
                to_word(unsafe {
                    target.cast::<unsafe extern "system" fn($($type),*) -> $result>()($(from_word($parameter)),*)
                })
            })*}
        }
    };
}

all_functions!(invoke);

pub struct Intercepted {
    call: Call,
    /// What the call does if it succeeds.
    pub effect: Effect,
    pub memory: CallMemory,
    pub thread: u32,
    /// Whether the thread is inside another call, so that the driver may hold its locks.
    pub is_nested: bool,
    /// Where the call goes next.
    target: Option<FunctionPointer>,
    /// As the program has left it, and then as the driver has.
    errno: Errno,
    /// What the driver has put in `errcode_ret`. The program gets it at the end.
    errcode: Option<cl_int>,
    is_forwarded: bool,
}

impl std::ops::Deref for Intercepted {
    type Target = Call;

    #[inline]
    fn deref(&self) -> &Call {
        &self.call
    }
}

impl Intercepted {
    /// # Safety
    /// The program has made this call, to the function `target`, and is waiting for it.
    #[inline]
    pub unsafe fn new(
        call: Call,
        target: Option<FunctionPointer>,
        memory: CallMemory,
        thread: u32,
        is_nested: bool,
        errno: Errno,
    ) -> Self {
        Self {
            effect: call.effect(&memory),
            call,
            memory,
            thread,
            is_nested,
            target,
            errno,
            errcode: None,
            is_forwarded: false,
        }
    }

    /// Whether the driver has had the call, and has found nothing wrong with its objects.
    #[inline]
    pub fn is_accepted(&self) -> bool {
        let is_null_result = self.signature().result.is_some() && self.result == 0;
        self.is_forwarded && self.has_succeeded() && !is_null_result
    }

    /// Goes on as if the program had passed these, which have the same effect as its own.
    ///
    /// # Safety
    /// As for [`Self::forward_as`].
    pub unsafe fn replace_arguments(&mut self, args: Args) {
        self.call.words = args.to_call().words;
    }

    /// Passes the call on as it is.
    #[inline]
    pub fn forward(&mut self) {
        // SAFETY: the program's own arguments.
        unsafe { self.forward_words(self.words) }
    }

    /// Passes the call on with other arguments. The model still sees the program's own.
    ///
    /// # Safety
    /// They meet the function's contract as well as the program's own do.
    pub unsafe fn forward_as(&mut self, args: Args) {
        let changed = args.to_call();
        assert_eq!(changed.function, self.function);
        // SAFETY: the caller's promise.
        unsafe { self.forward_words(changed.words) }
    }

    /// # Safety
    /// As for [`Self::forward_as`].
    #[inline]
    pub unsafe fn forward_words(&mut self, words: Words) {
        // SAFETY: the caller's promise.
        unsafe {
            if capture::is_on() {
                capture::forward(self, words)
            } else {
                self.forward_to_driver(words)
            }
        }
    }

    /// The same, past a capture.
    ///
    /// # Safety
    /// As for [`Self::forward_as`].
    #[inline]
    pub unsafe fn forward_to_driver(&mut self, mut words: Words) {
        const UNWRITTEN: cl_int = cl_int::MIN;
        let (signature, mut errcode) = (self.signature(), UNWRITTEN);
        let Some(target) = self.target else { return self.answer(CL_INVALID_OPERATION) };
        if let Some(index) = signature.errcode_ret {
            words[index] = pointer_to(&raw mut errcode).0;
        }
        errno::set_errno(self.errno);
        // SAFETY: the caller's promise, and a place for the status.
        self.call.result = unsafe { invoke(self.function, target, &words) };
        (self.errno, self.is_forwarded) = (errno::errno(), true);
        self.errcode = Some(errcode).filter(|errcode| *errcode != UNWRITTEN);
        self.call.status = match signature.returns_status {
            true => self.result as cl_int,
            false => self.errcode.unwrap_or(CL_SUCCESS),
        };
        if let Some(index) = signature.event_ret.filter(|_| self.has_succeeded()) {
            // SAFETY: the driver has just put the event there.
            unsafe { self.memory.trust(Pointer(words[index])) };
        }
    }

    /// Passes the call on, and learns how long its output list is, also if the program has not asked.
    #[inline]
    pub fn forward_and_count(&mut self) {
        let parameters = self.signature().parameters;
        let count_of = |(parameter, list): (&Parameter, &u64)| match parameter.passing {
            Passing::Output(Length::Filled { count, .. }) if *list != 0 => Some(count),
            _ => None,
        };
        // Such a list and its count are always the last two.
        let Some(index) = parameters.iter().zip(&self.words).rev().nth(1).and_then(count_of) else {
            return self.forward();
        };
        let (mut words, mut own) = (self.words, [0_u32; 2]);
        if words[index] == 0 {
            words[index] = pointer_to(&raw mut own).0;
        }
        let count = Pointer(words[index]);
        // SAFETY: the count may always be asked for, and there is room for one of either width.
        unsafe {
            self.forward_words(words);
            if self.has_succeeded() {
                self.memory.trust(count);
                let size = parameters[index].value_type.size;
                self.call.output_count = self.memory.read_number(count, size).unwrap_or(0);
            }
        }
    }

    /// Ends the call with this status, in the driver's place.
    pub fn answer(&mut self, status: cl_int) {
        (self.call.status, self.errcode) = (status, Some(status));
        self.call.result = if self.signature().returns_status { to_word(status) } else { 0 };
    }

    /// Ends the call with success, in the driver's place.
    ///
    /// # Safety
    /// The result serves the program as the driver's would.
    pub unsafe fn answer_with(&mut self, result: u64) {
        self.answer(CL_SUCCESS);
        (self.call.result, self.is_forwarded) = (result, true);
    }

    /// Answers a `clGet*Info` call with these bytes.
    pub fn answer_query(&mut self, bytes: &[u8]) {
        let Some(query) = self.info_query() else { return };
        // SAFETY: the program's own outputs.
        self.answer(unsafe {
            answer_info(bytes, query.value_size as usize, query.value.0 as _, query.size_ret.0 as _)
        });
    }

    /// Changes the answer that the driver has given to a `clGet*Info` call.
    pub fn change_answer<T: zerocopy::FromBytes + zerocopy::IntoBytes + zerocopy::Immutable>(
        &mut self,
        change: impl FnOnce(T) -> T,
    ) {
        let query = self
            .info_query()
            .filter(|query| self.has_succeeded() && query.value_size >= size_of::<T>() as u64);
        if let Some(answer) = query.and_then(|query| self.memory.read(query.value)) {
            self.answer_query(change(answer).as_bytes());
        }
    }

    /// Gives the program another pointer than the driver has returned.
    ///
    /// # Safety
    /// It serves the program as the driver's would.
    pub unsafe fn replace_result(&mut self, result: Pointer) {
        self.call.result = result.0;
    }

    /// The global size, the local size and the offset, where they are given and can be read.
    #[inline]
    pub fn launch_sizes(&self, launch: &Launch) -> [Option<[u64; 3]>; 3] {
        let read = |sizes: Pointer, rest, is_used: bool| {
            if is_used && !self.memory.is_on_stack(sizes) {
                // SAFETY: the driver has read them in this call.
                unsafe { self.memory.trust(sizes) };
            }
            self.memory.read_sizes(sizes, launch.dimensions, rest)
        };
        let global = read(launch.global_size, 1, self.is_accepted());
        let has_run = self.is_accepted() && global.is_some_and(|sizes| !sizes.contains(&0));
        [global, read(launch.local_size, 1, has_run), read(launch.offset, 0, has_run)]
    }

    /// The size of the answer to a `clGet*Info` call, if the driver has one.
    pub fn size_of_answer(&self) -> Option<u64> {
        self.info_query()?;
        let (mut words, mut size, last) =
            (self.words, 0_usize, self.signature().parameters.len() - 1);
        words[last - 2..=last].copy_from_slice(&[0, 0, pointer_to(&raw mut size).0]);
        // SAFETY: the program's own query, for the size alone.
        (unsafe { invoke(self.function, self.target?, &words) } == 0).then_some(size as u64)
    }

    /// Hands the outcome to the program, and gives the result.
    #[inline]
    pub fn finish(&self) -> u64 {
        if let Some((index, errcode)) = self.signature().errcode_ret.zip(self.errcode) {
            // SAFETY: the program's own output, which the driver would have written to.
            unsafe { set_optional(self.words[index] as *mut cl_int, errcode) };
        }
        errno::set_errno(self.errno);
        self.result
    }
}

/// The functions below the layer, for calls of our own.
#[inline]
pub fn next() -> &'static Table {
    &session().next
}
