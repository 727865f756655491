//! Measures our library beside the loaders in `build/peers`, and prints tables in Markdown.
//! Arguments choose sections: `instructions`, `calls`, `start`, `programs`, `inspection`, `checking`,
//! `replay`. Windows has only `calls`.

#![allow(clippy::undocumented_unsafe_blocks)]

mod calls;
#[cfg(unix)]
mod checking;
mod field;
#[cfg(unix)]
mod inspection;
#[cfg(unix)]
mod instructions;
#[cfg(unix)]
mod programs;
#[cfg(unix)]
mod replay;
#[cfg(unix)]
mod start;

use field::Field;

fn main() {
    let wanted = Vec::from_iter(std::env::args().skip(1).filter(|word| !word.starts_with('-')));
    let field = Field::gather();
    let sections: &[(_, fn(&Field))] = &[
        #[cfg(unix)]
        ("instructions", instructions::measure),
        ("calls", calls::measure),
        #[cfg(unix)]
        ("start", start::measure),
        #[cfg(unix)]
        ("programs", programs::measure),
        #[cfg(unix)]
        ("inspection", inspection::measure),
        #[cfg(unix)]
        ("checking", checking::measure),
        #[cfg(unix)]
        ("replay", replay::measure),
    ];
    for (name, measure) in sections {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            measure(&field);
        }
    }
}
