//! Measures the tool beside its peers, and prints tables in Markdown.
//! Arguments choose sections: `doctor`, `inspection`, `checking`, `kernels`, `replay`.

#![allow(clippy::undocumented_unsafe_blocks)]

mod checking;
mod doctor;
#[allow(dead_code)]
#[path = "../../../benches/peers/field.rs"]
mod field;
mod inspection;
mod kernels;
mod replay;

fn main() {
    field::Field::gather().measure(&[
        ("doctor", doctor::measure),
        ("inspection", inspection::measure),
        ("checking", checking::measure),
        ("kernels", kernels::measure),
        ("replay", replay::measure),
    ]);
}
