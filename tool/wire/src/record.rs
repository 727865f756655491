//! The records, and their encoding as words of 64 bits.
//!
//! A record is a header, a body of a fixed size, and for some kinds a tail of [`Values`].
//! The header has the tag in its lowest byte, the function in the next, and then the length in
//! words. Times are in nanoseconds, on a clock that all processes share.

#![forbid(unsafe_code)]

use crate::{Notice, Value, Values};
use ocl_loader_model::Site;
use ocl_loader_model::api::{Function, Kind};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

/// Below this size, a transfer's time is nearly all overhead.
pub const TINY_BYTES: u64 = 4096;

/// The fixed part of a record.
pub trait Body: IntoBytes + Immutable {
    const TAG: u8;
}

macro_rules! bodies {
    ($($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $type:ty,)* })*) => {
        enum Tag { Notice, $($name),* }

        $(
            $(#[$doc])*
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, FromBytes, IntoBytes, Immutable, KnownLayout)]
            #[repr(C, align(8))]
            pub struct $name { $($(#[$field_doc])* pub $field: $type,)* }

            impl Body for $name {
                const TAG: u8 = Tag::$name as u8;
            }
        )*

        pub enum Record<'a> {
            Notice(Notice),
            $($name($name, Values<'a>)),*
        }

        impl<'a> Record<'a> {
            #[inline(always)]
            fn decode(tag: u8, words: &'a [u64]) -> Option<Self> {
                $(if tag == $name::TAG {
                    let (body, tail) = words.split_at_checked(size_of::<$name>() / 8)?;
                    return Some(Self::$name($name::read_from_bytes(body.as_bytes()).ok()?, Values(tail)));
                })*
                if tag == Tag::Notice as u8 { decode_notice(words).map(Self::Notice) } else { None }
            }
        }
    };
}

bodies! {
    /// Its tail has an item for each parameter but the outputs: a word for one that is passed by
    /// value, and a [`Value`] for a pointer. An object is an [`ObjectName`](crate::ObjectName).
    CallBegan {
        time: u64,
        thread: u32,
        /// The argument `query`, which says what type the answer has.
        query: u32,
    }

    /// After a success, its tail has a [`Value`] for each output.
    CallEnded {
        time: u64,
        result: u64,
        thread: u32,
        status: i32,
    }

    /// A whole call.
    Span {
        begin: u64,
        end: u64,
        thread: u32,
        /// 1 if it waited for a device.
        is_wait: u32,
        /// Known for a wait.
        site: u64,
    }

    /// One piece of work of a device.
    CommandTimes {
        /// The number of its queue.
        queue: u64,
        /// What it moves.
        bytes: u64,
        /// The number of its [`Launch`](crate::Launch), or 0.
        launch: u64,
        // The call that enqueued it. Without a timeline, its times are mostly 0.
        site: u32,
        thread: u32,
        call_begin: u64,
        call_end: u64,
        // On the device's clock. The end is 0 if the times are not known.
        queued: u64,
        start: u64,
        end: u64,
    }

    /// The program has got an object, or has given it up. For `check` that means its own references.
    /// For `profile` it means memory, which a sub-buffer or an image also holds.
    Held {
        bytes: u64,
        /// Where the object was made.
        site: u32,
        /// The index of its `Kind`.
        kind: u16,
        /// 1 or -1.
        change: i16,
    }

    /// A kernel has been enqueued, or the program has learnt that it has ended. For a new launch, the
    /// tail has three global and three local sizes, and a [`KernelValue`](crate::KernelValue) for each argument.
    InFlight {
        site: u32,
        /// Its `NameId`.
        kernel: u32,
        /// 1 or -1.
        change: i32,
        /// 1 if it runs on a CPU.
        is_in_process: u32,
    }

    /// A thread has entered a call that waits for a device.
    Blocked {
        thread: u32,
        site: u32,
        /// Of the command that it waits for, or 0.
        awaited_site: u32,
        awaited_kernel: u32,
        /// The index of that command's function.
        awaited_function: u32,
        /// 1 if that command's queue has not been flushed.
        is_unflushed: u8,
        /// 1 if the wait may depend on a user event that has not been set.
        is_held_back: u8,
        /// 1 if no other thread of the process has ever called OpenCL.
        is_only_thread: u16,
    }

    /// The call of a [`Blocked`] record has returned.
    Unblocked {
        thread: u64,
    }

    /// A finding has happened again.
    Repeat {
        finding: u64,
    }
}

impl Held {
    #[inline]
    pub fn new(kind: Kind, created: Site, bytes: u64, is_held: bool) -> Self {
        Self { bytes, site: created.0, kind: kind as u16, change: if is_held { 1 } else { -1 } }
    }
}

/// Encodes records, one at a time.
#[derive(Default)]
pub struct Encoder {
    pub(crate) words: Vec<u64>,
}

impl Encoder {
    #[inline]
    fn start(&mut self, tag: u8, function: Function) {
        self.words.clear();
        self.words.push(u64::from(tag) | (function as u64) << 8);
    }

    #[inline]
    fn finish(&mut self) -> &[u64] {
        self.words[0] |= (self.words.len() as u64) << 16;
        &self.words
    }

    /// `function` is the one that the record is about.
    #[inline]
    pub fn record<B: Body>(
        &mut self,
        function: Function,
        body: &B,
        tail: impl FnOnce(&mut Self),
    ) -> &[u64] {
        self.start(B::TAG, function);
        let words = body.as_bytes().chunks_exact(8);
        self.words.extend(words.map(|word| u64::read_from_bytes(word).unwrap_or(0)));
        tail(self);
        self.finish()
    }

    pub fn notice(&mut self, function: Function, notice: &Notice) -> &[u64] {
        self.start(Tag::Notice as u8, function);
        self.value(Value::Bytes {
            bytes: &serde_json::to_vec(notice).unwrap_or_default(),
            is_cut: false,
        });
        self.finish()
    }
}

#[cold]
fn decode_notice(words: &[u64]) -> Option<Notice> {
    let Value::Bytes { bytes, .. } = Values(words).value()? else { return None };
    serde_json::from_slice(bytes).ok()
}

/// The words cannot be read as records.
#[derive(Debug, PartialEq, Eq)]
pub struct Corrupt;

/// Hands on each whole record at the start of `words`, and gives how many words those took.
#[inline]
pub fn decode_all(words: &[u64], mut take: impl FnMut(Function, Record)) -> Result<usize, Corrupt> {
    /// No record comes near this.
    const MOST_WORDS: u64 = 1 << 24;
    let mut start = 0;
    while let Some(header) = words.get(start) {
        let length = header >> 16;
        if !(1..MOST_WORDS).contains(&length) {
            return Err(Corrupt);
        }
        let Some(rest) = words.get(start + 1..start + length as usize) else { break };
        let function = Function::from_index((header >> 8) as u8 as usize).ok_or(Corrupt)?;
        take(function, Record::decode(*header as u8, rest).ok_or(Corrupt)?);
        start += length as usize;
    }
    Ok(start)
}
