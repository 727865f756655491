//! The bytes that nothing has written.

use crate::program::*;
use ocl_loader_model::Unwritten;
use ocl_loader_model::api::*;
use proptest::prelude::*;

#[test]
fn fills_and_kernels_write_and_a_refused_command_does_not() {
    let mut program = Program::new();
    let (queue, buffer) = (program.queue(true), program.buffer(0));
    let id = program.state.objects.find(cl_mem::from_address(buffer)).unwrap();
    program.fill(queue, buffer, 100..200, &[]);
    program.status = CL_INVALID_VALUE;
    program.fill(queue, buffer, 0..1024, &[]);
    assert_eq!(program.state.unwritten(id, 50..1024), [0..50, 150..974]);
    let kernel = program.kernel_on(buffer);
    program.enqueue(clEnqueueTask, &[queue, kernel], &[]);
    assert_eq!(program.state.unwritten(id, 0..1024), []);
}

proptest! {
    #![proptest_config(crate::seeded::cases(500))]

    #[test]
    fn the_ranges_are_exactly_the_bytes_of_no_write(writes in prop::collection::vec((0..70_u64, 0..9_u64), 0..12)) {
        let (mut unwritten, writes) = (Unwritten::new(0..64), writes.iter().map(|(start, length)| *start..start + length));
        writes.clone().for_each(|write| unwritten.write(write));
        let expected = (0..64).filter(|byte| !writes.clone().any(|write| write.contains(byte)));
        prop_assert!(unwritten.within(0..64).into_iter().flatten().eq(expected));
    }
}
