//! Regions, against the sets of their bytes.

use ocl_loader_model::Region;
use proptest::prelude::*;
use std::collections::BTreeSet;

/// With pitches that OpenCL allows.
fn region() -> impl Strategy<Value = (Region, BTreeSet<u64>)> {
    ([0..9_u64, 0..3, 0..2], [0..5_u64, 1..4, 1..3], [0..4_u64, 0..3]).prop_map(
        |(origin, size, gaps)| {
            let row = (size[0] + gaps[0]).max(1);
            let slice = row * (size[1] + gaps[1]);
            let byte =
                move |x, y, z| origin[0] + x + (origin[1] + y) * row + (origin[2] + z) * slice;
            let bytes = (0..size[0]).flat_map(|x| {
                (0..size[1]).flat_map(move |y| (0..size[2]).map(move |z| byte(x, y, z)))
            });
            (Region::rectangle(origin, size, [row, slice]), bytes.collect())
        },
    )
}

proptest! {
    #![proptest_config(crate::seeded::cases(5000))]

    #[test]
    fn regions_overlap_if_they_share_a_byte((a, of_a) in region(), (b, of_b) in region()) {
        prop_assert_eq!(&BTreeSet::from_iter(a.rows().flatten()), &of_a);
        prop_assert_eq!(a.overlaps(&b), !of_a.is_disjoint(&of_b));
        prop_assert!(!a.covers(&b) || of_b.is_subset(&of_a));
    }

    #[test]
    fn no_numbers_overflow(numbers in proptest::array::uniform8(prop_oneof![0..3_u64, any::<u64>(), Just(u64::MAX)]), (other, _) in region()) {
        let [x, y, z, width, rows, slices, row, slice] = numbers;
        let wild = Region::rectangle([x, y, z], [width, rows, slices], [row, slice]);
        prop_assert!(wild.end() >= wild.start && (wild.bytes() > 0 || !wild.overlaps(&other)));
        other.overlaps(&wild);
    }
}
