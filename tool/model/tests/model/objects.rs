//! The lives of objects.

use crate::program::*;
use ocl_loader_model::api::{CL_INVALID_VALUE, CL_PROGRAM_BINARIES, Kind, POINTER_SIZE};
use ocl_loader_model::objects::{Change, Fact, Via};
use proptest::prelude::*;

#[test]
fn a_released_object_is_known_with_its_history() {
    let mut program = Program::new();
    let buffer = program.buffer(0);
    let kernel = program.kernel_on(buffer);
    let (queue, released) =
        (program.queue(true), program.call(clReleaseMemObject, &[buffer]).caller.site);
    let twice = program.misuses(clReleaseMemObject, &[buffer]).remove(0);
    assert!(twice.is_release && twice.released == released && twice.created.0 == 2);
    assert_eq!(program.misuses(clEnqueueTask, &[queue, kernel])[0].via, Via::Argument(0));

    // A new buffer at that address is good, and still not the one that the kernel was given.
    program.last_handle = buffer - (1 << 12);
    assert_eq!(program.buffer(0), buffer);
    assert!(program.misuses(clRetainMemObject, &[buffer]).is_empty());
    assert_eq!(program.misuses(clEnqueueTask, &[queue, kernel]).len(), 1);
}

#[test]
fn a_child_or_a_mapping_keeps_an_object_usable() {
    let mut program = Program::new();
    let (queue, buffer, region) = (program.queue(true), program.buffer(0), program.store(&[0, 8]));
    let part = program.create(clCreateSubBuffer, &[buffer, 0, 0, region]);
    let (pointer, _) = program.enqueue(clEnqueueMapBuffer, &[queue, part, 1, 1, 0, 8], &[]);
    program.call(clReleaseMemObject, &[buffer]);
    program.call(clReleaseMemObject, &[part]);
    assert!(program.misuses(clGetMemObjectInfo, &[buffer]).is_empty());
    program.enqueue(clEnqueueUnmapMemObject, &[queue, part, pointer], &[]);
    assert_eq!(program.misuses(clGetMemObjectInfo, &[buffer]).len(), 1);
}

#[test]
fn a_free_that_fails_frees_nothing() {
    let mut program = Program::new();
    let (queue, block) =
        (program.queue(true), program.create(clSVMAlloc, &[program.context, 0, 64]));
    let (list, kernel) = (program.store(&[block]), program.create(clCreateKernel, &[0]));
    program.call(clSetKernelArgSVMPointer, &[kernel, 0, block + 8]);
    for (fails, misuses) in [(true, 0), (false, 1)] {
        program.status = if fails { CL_INVALID_VALUE } else { 0 };
        program.enqueue(clEnqueueSVMFree, &[queue, 1, list, 0, 0], &[]);
        assert_eq!(program.misuses(clSVMFree, &[program.context, block]).len(), misuses);
        assert_eq!(program.misuses(clEnqueueTask, &[queue, kernel]).len(), misuses);
    }
}

#[test]
fn nothing_is_said_of_released_objects_once_a_function_is_unseen() {
    let mut program = Program::new();
    let buffer = program.buffer(0);
    program.call(clReleaseMemObject, &[buffer]);
    let value = program.store(&[buffer]);
    assert_eq!(program.misuses(clSetKernelArg, &[0, 0, POINTER_SIZE as u64, value]).len(), 1);
    program.state.objects.has_unseen_functions = true;
    assert!(program.misuses(clSetKernelArg, &[0, 0, POINTER_SIZE as u64, value]).is_empty());
}

#[test]
fn a_binary_that_the_process_has_exported_leads_back_to_its_source() {
    let mut program = Program::new();
    let [source, options, binary] =
        ["kernel void k() {}", "-DX", "compiled"].map(|it| program.text(it));
    let strings = program.store(&[source]);
    let built = program.create(clCreateProgramWithSource, &[program.context, 1, strings]);
    program.call(clBuildProgram, &[built, 0, 0, options]);
    program.facts = vec![Fact::Binaries(vec![b"compiled".to_vec()])];
    program.call(clGetProgramInfo, &[built, CL_PROGRAM_BINARIES.into()]);
    program.call(clReleaseProgram, &[built]);
    for (length, has_origin) in [(8, true), (7, false)] {
        let [devices, lengths, binaries] = [1, length, binary].map(|word| program.store(&[word]));
        let loaded = program
            .create(clCreateProgramWithBinary, &[program.context, 1, devices, lengths, binaries]);
        let build = program.call(clBuildProgram, &[loaded]).provisional.build.unwrap();
        let original = build.original();
        assert_eq!(original.content.source().is_some() && original.options() == "-DX", has_origin);
    }
}

proptest! {
    #![proptest_config(crate::seeded::cases(500))]

    #[test]
    fn references_are_counted(steps in proptest::collection::vec((0..3_usize, any::<bool>(), any::<bool>()), 0..40)) {
        let mut program = Program::new();
        let (buffers, mut counts) = ([0; 3].map(|flags| program.buffer(flags)), [1; 3]);
        for (index, is_retain, fails) in steps {
            let function = if is_retain { clRetainMemObject } else { clReleaseMemObject };
            prop_assert_eq!(program.misuses(function, &[buffers[index]]).is_empty(), counts[index] > 0);
            if counts[index] > 0 {
                program.status = if fails { CL_INVALID_VALUE } else { 0 };
                program.call(function, &[buffers[index]]);
                counts[index] += i32::from(!fails) * if is_retain { 1 } else { -1 };
            }
        }
        let held = program.state.objects.changes.iter().map(|change| match change {
            Change::Referenced { kind: Kind::Mem, is_referenced, .. } => if *is_referenced { 1 } else { -1 },
            _ => 0,
        });
        prop_assert_eq!(held.sum::<i32>(), counts.iter().filter(|count| **count > 0).count() as i32);
    }
}
