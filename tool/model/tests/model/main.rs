//! The model against made-up programs, and against slow models that are plainly right.

mod commands;
mod objects;
mod order;
mod program;
mod regions;
mod rows;
#[path = "../../../../tests/common/seeded.rs"]
mod seeded;
mod writes;
