//! Any call as a row of words, so that one function can handle them all.

use crate::memory::{self, address_of};
use crate::session::session;
use ocl_loader_model::constants::*;
use ocl_loader_model::meaning::{Item, Kind, Meaning, POINTER};
use ocl_loader_model::signature::{Length, MOST_PARAMETERS, Shape, Signature};

pub type Arguments = [u64; MOST_PARAMETERS];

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

#[inline(always)]
pub fn padded(given: &[u64]) -> Arguments {
    std::array::from_fn(|index| given.get(index).copied().unwrap_or(0))
}

macro_rules! call_next {
    ($($row:tt $name:ident($($parameter:ident: $type:ty),*) -> $result:ty;)*) => {
        /// Calls the next layer.
        ///
        /// # Safety
        /// The arguments meet the function's contract.
        pub unsafe fn call_next(slot: Slot, arguments: &Arguments) -> u64 {
            match slot {$(Slot::$name => {
                let [$($parameter,)* ..] = *arguments;
                // SAFETY: the caller's promise.
                to_word(unsafe { session().next.$name($(from_word($parameter)),*) })
            })*}
        }
    };
}

entry_points!(call_next);

/// A call that the program has made and is waiting for.
pub struct Call {
    pub signature: &'static Signature,
    arguments: Arguments,
    pub result: u64,
    pub status: cl_int,
}

impl Call {
    /// # Safety
    /// The program has made this call, and is waiting for it.
    #[inline]
    pub unsafe fn new(slot: Slot, arguments: &[u64]) -> Self {
        Self {
            signature: Signature::of(slot),
            arguments: padded(arguments),
            result: 0,
            status: CL_SUCCESS,
        }
    }

    pub fn slot(&self) -> Slot {
        self.signature.slot
    }

    #[inline]
    pub fn arguments(&self) -> &[u64] {
        &self.arguments[..self.signature.parameters.len()]
    }

    /// The argument with this name.
    pub fn get(&self, name: &str) -> Option<u64> {
        Some(self.arguments[self.signature.index_of(name)?])
    }

    #[inline]
    pub fn has_succeeded(&self) -> bool {
        self.status == CL_SUCCESS
    }

    #[inline]
    pub fn forward(&mut self) {
        // SAFETY: nothing is replaced.
        unsafe { self.forward_with(None) }
    }

    /// Passes the call on, with one argument replaced.
    ///
    /// # Safety
    /// The function's contract allows that value there.
    #[inline]
    pub unsafe fn forward_with(&mut self, replacement: Option<(usize, u64)>) {
        let (mut arguments, mut status) = (self.arguments, CL_SUCCESS);
        if let Some((index, value)) = replacement {
            arguments[index] = value;
        }
        let errcode = self.signature.errcode.map(|index| {
            if arguments[index] == 0 {
                arguments[index] = address_of(&raw mut status);
            }
            arguments[index]
        });
        // SAFETY: the program's own arguments, the caller's, and a place for the status.
        self.result = unsafe { call_next(self.slot(), &arguments) };
        self.status = match errcode {
            Some(errcode) => memory::read(errcode, 4).unwrap_or(0) as cl_int,
            None if self.signature.returns_status => self.result as cl_int,
            None => CL_SUCCESS,
        };
    }

    /// Ends the call with this status, in the driver's place.
    pub fn answer(&mut self, status: cl_int) {
        self.status = status;
        self.result = if self.signature.returns_status { to_word(status) } else { 0 };
        if let Some(index) = self.signature.errcode {
            // SAFETY: the program's own output.
            unsafe { set_optional(self.arguments[index] as *mut cl_int, status) };
        }
    }

    /// Answers a `clGet*Info` call with these bytes.
    pub fn answer_query(&mut self, bytes: &[u8]) {
        let &[.., room, value, size_ret] = self.arguments() else { return };
        assert!(self.get("size_ret").is_some());
        // SAFETY: the program's own outputs.
        self.answer(unsafe { answer_info(bytes, room as usize, value as _, size_ret as _) });
    }

    /// Passes the call on so that the length of its output is known, also if the program did not ask.
    #[inline]
    pub fn forward_and_count(&mut self, count: &mut u64) {
        let parameters = self.signature.parameters.iter().zip(self.arguments);
        let uncounted =
            parameters.rev().take(2).find_map(|(parameter, list)| match parameter.shape {
                Shape::Output(Length::Filled { count, .. }) if list != 0 => Some(count),
                _ => None,
            });
        if let Some(index) = uncounted.filter(|index| self.arguments[*index] == 0) {
            let mut own = 0_u64;
            // SAFETY: room for a count of either width.
            unsafe { self.forward_with(Some((index, address_of(&raw mut own)))) };
            let width = self.signature.parameters[index].item.width;
            *count = memory::read(address_of(&raw mut own), width).unwrap_or(0);
        } else {
            self.forward();
            let given = |index: usize| {
                memory::read(self.arguments[index], self.signature.parameters[index].item.width)
            };
            *count = uncounted.and_then(given).unwrap_or(0);
        }
    }

    /// How many bytes a pointer leads to, or a little over `most`. `filled` is the count of an output.
    #[inline]
    pub fn extent(&self, index: usize, filled: u64, most: usize) -> Option<usize> {
        let (parameter, address) = (&self.signature.parameters[index], self.arguments[index]);
        let (Shape::Input(length) | Shape::Output(length)) = parameter.shape else { return None };
        let Item { meaning, width } = parameter.item;
        let count = match length {
            Length::One => 1,
            Length::Fixed(count) => count as u64,
            Length::Given(count) => self.arguments[count],
            Length::Filled { room, .. } => self.arguments[room].min(filled),
            Length::Terminated if meaning == Meaning::Text => {
                memory::text_length(address, most + 1)? as u64
            }
            Length::Terminated => memory::property_count(address, width, most / width + 1) as u64,
        };
        Some(count.saturating_mul(width as u64).min((most + width) as u64) as usize)
    }

    /// Visits the items of one parameter, be that a value or a list.
    #[inline]
    pub fn each_item(&self, index: usize, filled: u64, mut visit: impl FnMut(u64)) {
        const MOST_BYTES: usize = 1 << 24;
        let (parameter, argument) = (&self.signature.parameters[index], self.arguments[index]);
        match self.extent(index, filled, MOST_BYTES) {
            None => visit(argument),
            Some(length) => {
                let item = self.signature.item(parameter, &self.arguments);
                memory::with_bytes(argument, length, |bytes| item.numbers(bytes).for_each(visit));
            }
        }
    }

    /// The numbers that the parameter with this name leads to.
    pub fn list(&self, name: &str) -> Vec<u64> {
        let mut list = Vec::new();
        if let Some(index) = self.signature.index_of(name) {
            self.each_item(index, 0, |number| list.push(number));
        }
        list
    }

    /// Visits the objects that the call was given, with the index of their parameter.
    #[inline]
    pub fn each_input(&self, mut visit: impl FnMut(usize, Kind, u64)) {
        for (index, parameter) in self.signature.parameters.iter().enumerate() {
            if let (Some(kind), Shape::Value | Shape::Input(_)) =
                (parameter.item.kind(), parameter.shape)
            {
                self.each_item(index, 0, |handle| visit(index, kind, handle));
            }
        }
    }

    /// Visits the objects that a call which has succeeded hands to the program.
    #[inline]
    pub fn each_output(&self, filled: u64, mut visit: impl FnMut(Kind, u64)) {
        let mut visit = |kind, handle| _ = (handle != 0).then(|| visit(kind, handle));
        if let Some(kind) = self.signature.result.and_then(Item::kind) {
            visit(kind, self.result)
        }
        for (index, parameter) in self.signature.parameters.iter().enumerate() {
            if let Shape::Output(_) = parameter.shape {
                if let Some(kind) = self.signature.item(parameter, &self.arguments).kind() {
                    self.each_item(index, filled, |handle| visit(kind, handle));
                }
            }
        }
    }

    /// What `clSetKernelArg` was given, if that has the size of a handle.
    #[inline]
    pub fn possible_handle(&self) -> Option<u64> {
        let &[_, _, size, value] = self.arguments() else { return None };
        memory::read(value, POINTER).filter(|_| size == POINTER as u64)
    }

    /// The kernel that the call launches.
    #[inline]
    pub fn launched_kernel(&self) -> Option<u64> {
        matches!(self.slot(), Slot::clEnqueueNDRangeKernel | Slot::clEnqueueTask)
            .then_some(self.arguments[1])
    }

    /// Whether it returns only when a device has caught up.
    #[inline]
    pub fn waits(&self) -> bool {
        matches!(self.slot(), Slot::clFinish | Slot::clWaitForEvents)
            || self.signature.blocking.is_some_and(|index| self.arguments[index] != 0)
    }
}
