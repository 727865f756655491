//! Counts the instructions that a call executes. The count is exact, and the same on every run.

use crate::native::steps;

/// How many more instructions `call` executes with `function` than with `floor`.
pub fn added<T: Copy>(function: T, floor: T, call: impl Fn(T)) -> usize {
    let [with, without] =
        [function, floor].map(|function| steps(&|| call(std::hint::black_box(function))));
    with - without
}
