//! The model against made-up programs, and against slow models that are plainly right.

mod commands;
mod objects;
mod order;
mod program;
mod regions;
mod rows;
mod writes;

use proptest::test_runner::{Config, RngSeed};

fn seeded() -> Config {
    Config {
        cases: 500,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}
