//! Seeded property tests of a profile's sums.

#[path = "../../../tests/common/seeded.rs"]
mod seeded;

use ocl_loader_report::figures;
use proptest::prelude::*;

proptest! {
    #![proptest_config(seeded::cases(500))]

    #[test]
    fn a_device_is_busy_while_any_command_runs(commands in proptest::collection::vec((0..99_u64, 0..9_u64), 0..30)) {
        let mut busy = figures::Busy::default();
        commands.iter().for_each(|(start, length)| busy.add(*start, start + length));
        let is_busy = |time: &u64| commands.iter().any(|(start, length)| (*start..start + length).contains(time));
        prop_assert_eq!(busy.total, (0..120).filter(is_busy).count() as u64);
    }

    #[test]
    fn a_median_is_close(mut times in proptest::collection::vec(0..1_u64 << 40, 1..99)) {
        let mut durations = figures::Durations::default();
        times.iter().for_each(|time| durations.add(*time, 0));
        times.sort();
        let median = times[(times.len() - 1) / 2];
        prop_assert!(durations.median().abs_diff(median) <= median / 500);
    }
}
