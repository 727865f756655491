//! The configuration of every property test. Each crate's tests include this file by its path.

use proptest::test_runner::{Config, RngSeed};

/// Tries the same cases on every run, and writes no file of failures into the source tree.
pub fn cases(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
