//! Measures our library beside the loaders in `build/peers`, and prints tables in Markdown.
//! Arguments choose sections: `instructions`, `calls`, `start`, `programs`. Windows has only `calls`.

#![allow(clippy::undocumented_unsafe_blocks)]

mod calls;
mod field;
#[cfg(unix)]
mod instructions;
#[cfg(unix)]
mod programs;
#[cfg(unix)]
mod start;

use field::Field;

fn main() {
    Field::gather().measure(&[
        #[cfg(unix)]
        ("instructions", instructions::measure),
        ("calls", calls::measure),
        #[cfg(unix)]
        ("start", start::measure),
        #[cfg(unix)]
        ("programs", programs::measure),
    ]);
}
