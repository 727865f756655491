//! A thousand drivers at once.

use crate::prelude::*;

#[test]
fn a_thousand_drivers_are_all_listed() {
    let mut bed = Bed::default();
    bed.timeout_seconds *= 6;
    let driver = std::fs::read(built::sample_driver()).unwrap();
    for index in 0..1000 {
        bed.register(&index.to_string(), bed.write(format!("{index}.so"), &driver));
    }
    bed.run(|cl| {
        assert_eq!(cl.platforms().iter().filter(|id| cl.finish(id.0) == CL_SUCCESS).count(), 1000)
    });
}
