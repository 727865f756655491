//! Every entry point in a form that a test can call with plain numbers, to try them all in a loop.

use crate::Loader;
use ocl_loader_api::*;

/// One entry point, callable with plain numbers.
pub struct Call {
    pub slot: Slot,
    /// Name, type and size of each parameter.
    pub parameters: &'static [(&'static str, &'static str, usize)],
    /// Type and size.
    pub result: (&'static str, usize),
    pub invoke: unsafe fn(Function, &[u64]) -> u64,
}

macro_rules! calls {
    ($($row:tt $name:ident($($parameter:ident: $type:ty),*) -> $result:ty;)*) => {
        #[allow(unused_mut, unused_variables)]
        pub static CALLS: [Call; Slot::COUNT] = [$(Call {
            slot: Slot::$name,
            parameters: &[$((stringify!($parameter), stringify!($type), size_of::<$type>())),*],
            result: (stringify!($result), size_of::<$result>()),
            invoke: |function, words| {
                let mut words = words.iter();
                $(let $parameter = crate::words::from_word(*words.next().unwrap());)*
                crate::words::to_word(unsafe { function.cast::<signature::$name>()($($parameter),*) })
            },
        }),*];
    };
}

entry_points!(calls);

impl Loader {
    /// The calls that this loader exports and routes by their first argument, with their exports.
    pub fn calls_by_handle(&self) -> impl Iterator<Item = (&'static Call, Function)> {
        let by_handle = CALLS
            .iter()
            .filter(|call| matches!(call.slot.routing(), Routing::Handle | Routing::Platform));
        by_handle.filter_map(|call| Some((call, self.function(call.slot)?)))
    }
}

impl Call {
    /// The fewest arguments that take this call to the driver of `object`. They may point to
    /// `object`.
    pub fn plain_arguments(&self, object: &Object) -> [u64; 14] {
        let (mut words, list) = ([0; 14], std::ptr::from_ref(object) as u64);
        match self.slot.routing() {
            Routing::Events => (words[0], words[1]) = (1, list),
            Routing::Devices => (words[1], words[2]) = (1, list),
            Routing::Properties => {}
            _ => words[0] = object.0 as u64,
        }
        words
    }

    /// Calls with `object` and otherwise zeros, and checks that this is refused with `code`.
    pub fn assert_refused(&self, function: Function, object: Object, code: cl_int) {
        let mut status: cl_int = 1;
        let mut words = [0; 14];
        words[0] = object.0 as u64;
        let errcode = self.parameters.iter().position(|(name, ..)| *name == "errcode_ret");
        errcode.inspect(|index| words[*index] = &raw mut status as u64);
        let result = unsafe { (self.invoke)(function, &words) };
        let expected = match (self.result.0, errcode) {
            ("cl_int", _) => (crate::words::to_word(code), 1),
            (_, Some(_)) => (0, code),
            (_, None) => (0, 1),
        };
        assert_eq!((result, status), expected, "{:?}", self.slot);
    }
}
