//! What derives from the rows: a name for each function, its typed arguments, and its signature.

use super::value_types::types;
use super::*;
use crate::{Call, Words, all_functions};

pub const MOST_PARAMETERS: usize = 16;

/// How many items a pointer leads to. Parameters are given by their index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    One,
    Fixed(usize),
    /// As many as this parameter says.
    Given(usize),
    /// An output with `room` for so many, whose true number goes to the output `count`.
    Filled {
        room: usize,
        count: usize,
    },
    /// Up to a 0, for text and for properties.
    Terminated,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    ByValue,
    /// A pointer that the driver reads from.
    Input(Length),
    /// A pointer that the driver writes to.
    Output(Length),
}

#[derive(Debug)]
pub struct Parameter {
    pub name: &'static str,
    /// Of the argument, or of each item that it points to.
    pub value_type: ValueType,
    pub passing: Passing,
}

#[derive(Debug)]
pub struct Signature {
    pub name: &'static str,
    /// `None` for a function with a slot in the loader's table.
    pub extension: Option<&'static str>,
    pub parameters: &'static [Parameter],
    /// `None` for a function that returns its status, or nothing.
    pub result: Option<ValueType>,
    pub returns_status: bool,

    // The indices of the parameters that mean the same in every function that has them.
    pub errcode_ret: Option<usize>,
    pub query: Option<usize>,
    pub waits: Option<usize>,
    /// Where a command puts its event.
    pub event_ret: Option<usize>,
}

/// The type in which [`Args`] holds an argument of a C type.
pub trait Argument {
    type Held: Copy;

    fn from_word(word: u64) -> Self::Held;
    fn to_word(held: Self::Held) -> u64;
}

macro_rules! arguments {
    ($($type:ty => $held:ty),*) => {$(
        impl Argument for $type {
            type Held = $held;

            #[inline(always)]
            fn from_word(word: u64) -> $held {
                word as $held
            }

            #[inline(always)]
            fn to_word(held: $held) -> u64 {
                held as u64
            }
        }
    )*};
}

arguments!(u32 => u32, i32 => i32, u64 => u64, usize => u64);

impl<H: TypedHandle> Argument for H {
    type Held = H;

    #[inline(always)]
    fn from_word(word: u64) -> H {
        H::from_address(word)
    }

    #[inline(always)]
    fn to_word(held: H) -> u64 {
        held.address()
    }
}

macro_rules! pointers {
    ($($generic:ident: $pointer:ty),*) => {$(
        impl<$generic> Argument for $pointer {
            type Held = Pointer;

            #[inline(always)]
            fn from_word(word: u64) -> Pointer {
                Pointer(word)
            }

            #[inline(always)]
            fn to_word(held: Pointer) -> u64 {
                held.0
            }
        }
    )*};
}

// A callback is an `Option` of a function.
pointers!(T: *const T, T: *mut T, F: Option<F>);

impl Parameter {
    /// `stars` has `const` or `mut` for each level of pointer. `seen_as` and `length` are from the
    /// brackets after the type.
    const fn new(
        name: &'static str,
        stars: &[&str],
        base: ValueType,
        seen_as: Option<ValueType>,
        length: Option<Length>,
    ) -> Self {
        let is_opaque =
            matches!((base.meaning, length), (Meaning::Bytes, None)) && stars.len() == 1;
        let value_type = match seen_as {
            Some(seen_as) => seen_as,
            None if is_opaque || stars.len() > 1 => types::address,
            None => base,
        };
        let length = match (length, value_type.meaning) {
            (Some(length), _) => length,
            (None, Meaning::Text | Meaning::Properties) if stars.len() == 1 => Length::Terminated,
            (None, _) => Length::One,
        };
        let passing = match stars {
            [] => Passing::ByValue,
            _ if is_opaque => Passing::ByValue,
            [star] if is_same(star, "mut") => Passing::Output(length),
            _ => Passing::Input(length),
        };
        Self { name, value_type, passing }
    }
}

const fn is_same(a: &str, b: &str) -> bool {
    let (a, b, mut index) = (a.as_bytes(), b.as_bytes(), 0);
    while index < a.len() && index < b.len() && a[index] == b[index] {
        index += 1;
    }
    index == a.len() && index == b.len()
}

const fn index_of(parameters: &[Parameter], name: &str) -> Option<usize> {
    let mut index = 0;
    while index < parameters.len() {
        if is_same(parameters[index].name, name) {
            return Some(index);
        }
        index += 1;
    }
    None
}

impl Signature {
    const fn new(
        name: &'static str,
        extension: Option<&'static str>,
        parameters: &'static [Parameter],
        result: Option<ValueType>,
    ) -> Self {
        let returns_status = matches!(result, Some(ValueType { meaning: Meaning::Signed, .. }));
        let event_ret = match index_of(parameters, "event") {
            Some(index) if matches!(parameters[index].passing, Passing::Output(_)) => Some(index),
            _ => None,
        };
        Self {
            name,
            extension,
            parameters,
            result: if returns_status { None } else { result },
            returns_status,
            errcode_ret: index_of(parameters, "errcode_ret"),
            query: index_of(parameters, "query"),
            waits: index_of(parameters, "waits"),
            event_ret,
        }
    }

    /// The type of a parameter's items in a call with this `query`, which decides that of `value`.
    #[inline]
    pub fn value_type(&self, index: usize, query: u64) -> ValueType {
        let is_value = self.query.is_some() && self.parameters[index].name == "value";
        let known = if is_value { ENUMERATORS.get(&query) } else { None };
        known.map_or(self.parameters[index].value_type, |known| known.answer)
    }
}

/// Reads one part of a row.
macro_rules! part {
    (extension [$extension:ident]) => {
        Some(stringify!($extension))
    };
    (extension $with_a_slot:tt) => {
        None
    };

    (result) => {
        None
    };
    (result $type:ident) => {
        Some(types::$type)
    };
    (result mut c_void) => {
        Some(types::address)
    };

    (seen_as as $type:ident) => {
        Some(types::$type)
    };
    (seen_as $length:tt as $type:ident) => {
        Some(types::$type)
    };
    (seen_as $($length:tt)*) => {
        None
    };

    (length $index:ident $(as $type:ident)?) => {
        None
    };
    (length $index:ident $count:literal $(as $type:ident)?) => {
        Some(Length::Fixed($count))
    };
    (length $index:ident $room:ident, $count:ident) => {
        Some(Length::Filled { room: $index::$room as usize, count: $index::$count as usize })
    };
    (length $index:ident $count:ident $(as $type:ident)?) => {
        Some(Length::Given($index::$count as usize))
    };
}

macro_rules! signatures {
    ($($row:tt $name:ident($($parameter:ident: $(*$star:ident)* $base:ident $([$($note:tt)*])?),*)
        -> $(*$result_star:ident)? $($result:ident)? $(($($unit:tt)*))?;)*) => {
        static SIGNATURES: [Signature; Function::ALL.len()] = [$({
            // Through this, a length that names no parameter does not compile.
            #[allow(dead_code)]
            enum Index { $($parameter),* }
            const PARAMETERS: &[Parameter] = &[$(Parameter::new(
                stringify!($parameter),
                &[$(stringify!($star)),*],
                types::$base,
                part!(seen_as $($($note)*)?),
                part!(length Index $($($note)*)?),
            )),*];
            let result = part!(result $($result_star)? $($result)?);
            Signature::new(stringify!($name), part!(extension $row), PARAMETERS, result)
        }),*];
    };
}

all_functions!(signatures);

macro_rules! functions {
    ($($row:tt $name:ident($($parameter:ident: $type:ty $([$($note:tt)*])?),*) -> $result:ty;)*) => {
        /// Every function that we know. Those with a slot come first, with the slot's number.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u8)]
        pub enum Function { $($name),* }

        impl Function {
            pub const ALL: &[Self] = &[$(Self::$name),*];
        }

        /// A function with its arguments, under their names.
        #[derive(Clone, Copy)]
        pub enum Args {
            $($name { $($parameter: <$type as Argument>::Held),* }),*
        }

        impl Args {
            #[inline(always)]
            pub(crate) fn new(function: Function, words: &Words) -> Self {
                match function {$(Function::$name => {
                    let [$($parameter,)* ..] = *words;
                    Self::$name { $($parameter: <$type>::from_word($parameter)),* }
                })*}
            }

            /// A call with these arguments that has not been made yet.
            pub fn to_call(self) -> Call {
                match self {$(Self::$name { $($parameter),* } => {
                    Call::new(Function::$name, &[$(<$type>::to_word($parameter)),*])
                })*}
            }
        }
    };
}

all_functions!(functions);

impl Function {
    #[inline]
    pub fn signature(self) -> &'static Signature {
        &SIGNATURES[self as usize]
    }

    pub fn name(self) -> &'static str {
        self.signature().name
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|function| function.name() == name)
    }

    /// Its place in the dispatch table. `None` for a function that programs only get by name.
    pub fn slot(self) -> Option<Slot> {
        Slot::all().nth(self as usize)
    }

    /// The inverse of `function as usize`.
    #[inline]
    pub fn from_index(index: usize) -> Option<Self> {
        Self::ALL.get(index).copied()
    }
}

impl From<Slot> for Function {
    #[inline]
    fn from(slot: Slot) -> Self {
        Self::ALL[slot as usize]
    }
}
