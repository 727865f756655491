//! A call that the program has made and is waiting for, and the ways to change or to answer it.

use crate::driver::{Driver, Kept, Live, to_word};
use crate::memory::{CallMemory, pointer_to};
use errno::Errno;
use ocl_loader_model::api::*;
use ocl_loader_model::{Call, Effect, List, ProgramMemory, Site, Words};
use ocl_loader_wire::Notice;
use std::any::Any;
use zerocopy::{FromBytes, Immutable, IntoBytes};

/// The calling thread, as the hook has found it.
#[derive(Clone, Copy)]
pub struct CallingThread {
    pub thread: u32,
    /// A place in the frame of the hook.
    pub frame: usize,
    /// Whether the thread is inside another call, so that the driver may hold its locks.
    pub is_nested: bool,
    /// False in a callback, where the driver may run nothing else until that has returned.
    pub may_wait: bool,
}

/// A [`Call`] on its way through the pipeline. It dereferences to that.
pub struct Intercepted {
    call: Call,
    /// What the call does if it succeeds.
    pub effect: Effect,
    pub memory: CallMemory,
    pub caller: CallingThread,
    /// Where in the program the call is made. `None` unless an observer or a finding has needed
    /// that.
    pub site: Option<Site>,
    /// Whether the model has found that the object in the first parameter exists.
    pub is_subject_held: bool,
    /// Notices from work outside the lock. The pipeline sends them to the tool when it next has the
    /// lock.
    pub notices: Vec<Notice>,
    /// Where the call goes next.
    target: Option<FunctionPointer>,
    /// The program's `errno` until the call is forwarded, and then the driver's. Our own work may
    /// change the real one.
    errno: Errno,
    /// What the driver has put in `errcode_ret`. The program gets it at the end.
    errcode: Option<cl_int>,
    is_answered: bool,
    changes: Option<Box<Changes>>,
    wants_event: bool,
    /// A reference of ours to the command's event.
    event: Option<Kept<cl_event>>,
}

/// How the driver's call differs from the program's.
#[derive(Default)]
struct Changes {
    words: Option<Words>,
    /// Whether the program's own arguments are to be tried if the driver refuses those.
    has_fallback: bool,
    more_waits: Vec<cl_event>,
    /// What the changed arguments point to.
    storage: Vec<Box<dyn Any>>,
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
        caller: CallingThread,
        errno: Errno,
    ) -> Self {
        Self {
            effect: call.effect(&memory),
            call,
            memory,
            caller,
            site: None,
            is_subject_held: false,
            notices: Vec::new(),
            target,
            errno,
            errcode: None,
            is_answered: false,
            changes: None,
            wants_event: false,
            event: None,
        }
    }

    fn changes(&mut self) -> &mut Changes {
        self.changes.get_or_insert_default()
    }

    /// Keeps a list until the call is over, so that a changed argument can point to it.
    pub fn store<T: 'static>(&mut self, mut list: Vec<T>) -> Pointer {
        let start = pointer_to(list.as_mut_ptr());
        self.changes().storage.push(Box::new(list));
        start
    }

    /// Goes on as if the program had passed these. The model and the records have them too.
    ///
    /// # Safety
    /// They meet the function's contract as well as the program's own do, and have the same [`Effect`].
    pub unsafe fn replace_arguments(&mut self, args: Args) {
        self.call.words = args.to_call().words;
    }

    /// Gives the driver other arguments. The model and the records still have the program's own.
    ///
    /// # Safety
    /// They meet the function's contract as well as the program's own do.
    pub unsafe fn forward_with(&mut self, args: Args) {
        let changed = args.to_call();
        assert_eq!(changed.function, self.function);
        self.changes().words = Some(changed.words);
    }

    /// Like [`Self::forward_with`], but if the driver refuses these arguments, it gets the
    /// program's own.
    ///
    /// # Safety
    /// As for [`Self::forward_with`].
    pub unsafe fn try_first(&mut self, args: Args) {
        // SAFETY: the caller's promise.
        unsafe { self.forward_with(args) };
        self.changes().has_fallback = true;
    }

    /// Whether the driver has accepted other arguments than the program's.
    pub fn was_changed(&self) -> bool {
        self.is_accepted() && self.changes.as_ref().is_some_and(|it| it.words.is_some())
    }

    /// Has the command wait for this event too.
    ///
    /// # Safety
    /// It is of the command's context, and stays until the call has been forwarded.
    pub unsafe fn wait_for(&mut self, event: Live<cl_event>) {
        self.changes().more_waits.push(event.handle());
    }

    /// Has [`Self::own_event`] give the command's event, whether or not the program asks for that.
    #[inline]
    pub fn ask_for_event(&mut self) {
        self.wants_event = true;
    }

    pub fn own_event<'a>(&'a self, driver: &'a Driver) -> Option<Live<'a, cl_event>> {
        Some(self.event.as_ref()?.live(driver))
    }

    #[inline]
    pub fn take_event(&mut self) -> Option<Kept<cl_event>> {
        self.event.take()
    }

    /// Passes the call to the driver, unless it has been answered.
    #[inline]
    pub fn forward(&mut self, driver: &Driver) {
        if self.is_answered {
            return;
        }
        if self.changes.is_some() {
            return self.forward_changed(driver);
        }
        // SAFETY: the program's own arguments.
        unsafe { self.send(driver, self.words) }
    }

    #[cold]
    fn forward_changed(&mut self, driver: &Driver) {
        let Changes { words, has_fallback, ref mut more_waits, .. } = *self.changes();
        let more_waits = std::mem::take(more_waits);
        let mut words = words.unwrap_or(self.words);
        if !more_waits.is_empty() {
            self.extend_wait_list(&mut words, more_waits);
        }
        // SAFETY: the promises that came with the changes, and then the program's own arguments.
        unsafe {
            self.send(driver, words);
            if has_fallback && !self.is_accepted() {
                self.changes().words = None;
                self.send(driver, self.words);
            }
        }
    }

    fn extend_wait_list(&mut self, words: &mut Words, more_waits: Vec<cl_event>) {
        let Some(index) = self.signature().waits else { return };
        // The length of a wait list comes just before the list.
        let given = List::new(Pointer(words[index]), words[index - 1]);
        let mut waits =
            Vec::from_iter(given.to_vec(&self.memory).into_iter().map(cl_event::from_address));
        // A bad list stays as it is, for the driver to refuse.
        if waits.len() as u64 == given.count && given.start.is_null() == waits.is_empty() {
            waits.extend(more_waits);
            words[index - 1] = waits.len() as u64;
            words[index] = self.store(waits).0;
        }
    }

    /// Calls the driver. `errcode_ret` is always a variable of ours. So are the length of an output
    /// list and, if an observer wants it, the event, where the program has passed NULL for those.
    ///
    /// # Safety
    /// The words meet the function's contract.
    #[inline]
    unsafe fn send(&mut self, driver: &Driver, mut words: Words) {
        const UNWRITTEN: cl_int = cl_int::MIN;
        let Some(target) = self.target else { return self.answer(CL_INVALID_OPERATION) };
        let signature = self.signature();
        let (mut errcode, mut count, mut event) = (UNWRITTEN, 0_u64, cl_event::NULL);
        if let Some(index) = signature.errcode_ret {
            words[index] = pointer_to(&raw mut errcode).0;
        }
        let count_index = self.index_of_output_count();
        if let Some(index) = count_index.filter(|index| words[*index] == 0) {
            words[index] = pointer_to(&raw mut count).0;
        }
        if let Some(index) = signature.event_ret {
            if self.wants_event && words[index] == 0 {
                words[index] = pointer_to(&raw mut event).0;
            }
        }

        errno::set_errno(self.errno);
        // SAFETY: the caller's promise, and places for outputs that may always be asked for.
        self.call.result = unsafe { driver.invoke(self.function, target, &words) };
        (self.errno, self.call.is_forwarded) = (errno::errno(), true);
        self.errcode = if errcode == UNWRITTEN { None } else { Some(errcode) };
        self.call.status = if signature.returns_status {
            self.result as cl_int
        } else {
            self.errcode.unwrap_or(CL_SUCCESS)
        };

        // SAFETY: a new reference or NULL. A blocking command that has failed may have made one too.
        let own_event = unsafe { driver.adopt(event) };
        if !self.has_succeeded() {
            return;
        }
        // SAFETY: the driver has just written to these outputs. The program has not got its event yet,
        // so it cannot have released that.
        unsafe {
            if let Some(index) = count_index {
                let (count, size) =
                    (Pointer(words[index]), signature.parameters[index].value_type.size);
                self.memory.trust(count);
                self.call.output_count = self.memory.read_number(count, size).unwrap_or(0);
            }
            if let Some(index) = signature.event_ret {
                self.memory.trust(Pointer(words[index]));
            }
            if self.wants_event {
                let retain = || driver.assume_live(self.call.event(&self.memory)?).retain();
                self.event = own_event.or_else(retain).map(|event| event.keep());
            }
        }
    }

    /// Where the driver says how long the output list is, if the call has one.
    #[inline]
    fn index_of_output_count(&self) -> Option<usize> {
        // Such a list and its count are always the last two.
        let parameters = self.signature().parameters;
        let list = parameters.len().checked_sub(2)?;
        match parameters[list].passing {
            Passing::Output(Length::Filled { count, .. }) if self.words[list] != 0 => Some(count),
            _ => None,
        }
    }

    /// Ends the call with this status, in the driver's place.
    pub fn answer(&mut self, status: cl_int) {
        (self.call.status, self.errcode, self.is_answered) = (status, Some(status), true);
        self.call.result = if self.signature().returns_status { to_word(status) } else { 0 };
    }

    /// Answers a `clGet*Info` call with these bytes.
    pub fn answer_query(&mut self, bytes: &[u8]) {
        let Some(query) = self.info_query() else { return };
        // SAFETY: the program's own outputs.
        self.answer(unsafe {
            answer_info(bytes, query.value_size as usize, query.value.0 as _, query.size_ret.0 as _)
        });
        self.call.output_count = bytes.len() as u64;
    }

    /// Changes the answer that the driver has given to a `clGet*Info` call.
    pub fn change_answer<T: FromBytes + IntoBytes + Immutable>(
        &mut self,
        change: impl FnOnce(T) -> T,
    ) {
        let Some(query) = self.info_query() else { return };
        if !self.has_succeeded() || query.value_size < size_of::<T>() as u64 {
            return;
        }
        if let Some(answer) = self.memory.read(query.value) {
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

    /// The size of the answer to a `clGet*Info` call, if the driver has one.
    pub fn size_of_answer(&self, driver: &Driver) -> Option<u64> {
        self.info_query()?;
        let (mut words, mut size) = (self.words, 0_usize);
        let last = self.signature().parameters.len() - 1;
        words[last - 2..=last].copy_from_slice(&[0, 0, pointer_to(&raw mut size).0]);
        // SAFETY: the program's own query, for the size alone.
        let status = unsafe { driver.invoke(self.function, self.target?, &words) };
        if status == 0 { Some(size as u64) } else { None }
    }

    /// The object in the first parameter, if it has this type and certainly exists: the driver has just
    /// accepted it, or the model knows that it is held.
    #[inline]
    pub fn live<'a, H: TypedHandle>(&self, driver: &'a Driver) -> Option<Live<'a, H>> {
        let subject = self.subject().filter(|subject| subject.kind == H::KIND)?;
        let is_release = matches!(self.effect, Effect::Release(_));
        if is_release || !(self.is_subject_held || self.is_accepted()) {
            return None;
        }
        // SAFETY: a program keeps the objects of a call until that returns.
        Some(unsafe { driver.assume_live(H::from_address(subject.address)) })
    }

    /// The context of the object in the first parameter, if that is [live](Self::live).
    pub fn context<'a>(&self, driver: &'a Driver) -> Option<Live<'a, cl_context>> {
        match self.subject()?.kind {
            Kind::Queue => self.live::<cl_command_queue>(driver)?.context(),
            Kind::Program => self.live::<cl_program>(driver)?.context(),
            Kind::Kernel => self.live::<cl_kernel>(driver)?.program()?.context(),
            Kind::Event => self.live::<cl_event>(driver)?.context(),
            _ => self.live(driver),
        }
    }

    /// The objects of this type that the call has made. A link that has failed still makes a program.
    pub fn made<'a, H: TypedHandle>(&self, driver: &'a Driver) -> Vec<Live<'a, H>> {
        let mut made = Vec::new();
        let is_link = self.function == Function::clLinkProgram;
        if self.effect.creates() && (self.is_accepted() || is_link) {
            self.each_output(&self.memory, |handle| {
                if handle.kind == H::KIND {
                    // SAFETY: the program has not got it yet, so it cannot have released it.
                    made.push(unsafe { driver.assume_live(H::from_address(handle.address)) });
                }
            });
        }
        made
    }

    /// Writes the program's `errcode_ret` and `errno`, and gives what the hook is to return.
    #[inline]
    pub fn finish(&mut self, driver: &Driver) -> u64 {
        if let Some(event) = self.event.take() {
            event.release(driver);
        }
        self.changes = None;
        if let Some((index, errcode)) = self.signature().errcode_ret.zip(self.errcode) {
            // SAFETY: the program's own output, which the driver would have written to.
            unsafe { set_optional(self.words[index] as *mut cl_int, errcode) };
        }
        errno::set_errno(self.errno);
        self.result
    }
}
