//! A function for every slot. While `fake_recording` is on, each only notes how it was called.

use ocl_loader_api::*;

#[path = "../../harness/src/words.rs"]
mod words;
use words::{Recording, from_word, to_word};

#[unsafe(no_mangle)]
static mut fake_recording: Recording = Recording { on: false, slot: None, arguments: [0; 14] };

unsafe fn enter(slot: Slot, arguments: &[u64]) -> u64 {
    if !fake_recording.on {
        return crate::driver::serve(slot, arguments);
    }
    let mut padded = [0; 14];
    padded[..arguments.len()].copy_from_slice(arguments);
    fake_recording = Recording { on: true, slot: Some(slot), arguments: padded };
    Recording::result_of(slot)
}

macro_rules! functions {
    ($($row:tt $name:ident($($parameter:ident: $type:ty),*) -> $result:ty;)*) => {
        $(unsafe extern "system" fn $name($($parameter: $type),*) -> $result {
            from_word(enter(Slot::$name, &[$(to_word($parameter)),*]))
        })*

        pub static FUNCTIONS: Table = Table([$(Function::new($name as _)),*]);
    };
}

entry_points!(functions);
