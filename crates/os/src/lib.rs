//! All that the loader needs from an operating system: where drivers and layers are registered, how
//! libraries are opened, which memory can be read, and what rights the process has.
//!
//! `unix` and `windows` each provide the names that are re-exported below, and the macros
//! `runtime!`, `export!` and `at_unload!`. No code above this crate knows which system it is on.
//!
//! A driver or layer is first a [`Registration`], made from a file, a registry value or a variable.
//! Opening its library gives a [`Plugin`].

#![no_std]

extern crate alloc;

mod choice_files;
mod compare;
mod plugin;
mod registration;
mod settings;
mod text;
#[cfg(unix)]
pub mod unix;
mod variable;
#[cfg(windows)]
pub mod windows;

#[cfg(unix)]
use unix as native;
#[cfg(windows)]
use windows as native;

// Sources of entries.
pub use native::{DRIVER_ENDING, Defect, Searched, registered_drivers, registered_layers};

// Stored choices.
pub use native::{choice_folder, read_text, stored_choices};
pub use native::{is_same_program, program_paths, script_path};

// Libraries.
pub use native::{HAS_DIRECT3D, KeptLibrary, SharedLibrary, own_file, replaced_loaders};

// Memory.
pub use native::{CodeFinder, Heap, is_readable};

// Paths.
pub use native::{Path, PathBuf, exists, file_name, is_bare_name, split_paths};

// The process: its rights, its start and end, and its stderr.
pub use native::{Once, abort, is_exiting, obeys, thread_id, variable, watch_for_exit};
pub use native::{stderr_is_terminal, write_stderr};

pub use choice_files::{CHOICE_ENDING, ChoiceFile, ChoiceFiles};
pub use compare::{fold_case, sorted_by};
pub use plugin::{Plugin, is_in_loader};
pub use registration::{LoadError, Omission, Origin, Registration, Scan};
pub use settings::Settings;
pub use text::{SIZE_LIMIT, line_content, lines, raw_lines, without_byte_order_mark};
pub use variable::{INSPECTION_VARIABLE, Variable};

/// Every real page size is a multiple of this.
pub const PAGE: usize = 4096;

/// Whether look-up by name answers with the loader's own function for this slot.
pub const fn is_offered_by_name(slot: ocl_loader_api::Slot) -> bool {
    slot.is_extension() && (HAS_DIRECT3D || !slot.is_direct3d())
}

/// What `std` would have in scope, and paths.
pub mod prelude {
    pub use crate::{Path, PathBuf};
    pub use alloc::string::{String, ToString};
    pub use alloc::{boxed::Box, format, vec, vec::Vec};
}

/// Exports a function, if this system's loaders export those of its row's origin.
#[macro_export]
macro_rules! export {
    (d3d $function:item) => {
        $function
    };
    (ext $function:item) => {
        #[cfg_attr(unix, unsafe(no_mangle))]
        $function
    };
    ($origin:ident $function:item) => {
        #[unsafe(no_mangle)]
        $function
    };
}

/// Defines the allocator and the panic handler, or links `std` where `$has_std` holds. The shipped
/// library does without `std`: see docs/architecture.md.
#[doc(hidden)]
#[macro_export]
macro_rules! runtime_unless {
    ($has_std:meta) => {
        #[cfg($has_std)]
        extern crate std;

        #[cfg(not($has_std))]
        #[global_allocator]
        static HEAP: $crate::Heap = $crate::Heap;

        /// Reached only when there is no memory left.
        #[cfg(not($has_std))]
        #[panic_handler]
        fn panic(_: &core::panic::PanicInfo) -> ! {
            $crate::write_stderr(b"ocl-loader: out of memory, or an internal error\n");
            $crate::abort()
        }
    };
}
