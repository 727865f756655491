//! A thousand drivers at once.

use crate::prelude::*;

#[test]
fn a_thousand_drivers_are_all_listed() {
    let mut bed = Bed::default();
    bed.timeout_seconds *= 6;
    bed.register_all(&bed.copies_of_sample(1000));
    bed.run(|cl| {
        assert_eq!(cl.platforms().iter().filter(|id| cl.finish(id.0) == CL_SUCCESS).count(), 1000)
    });
}
