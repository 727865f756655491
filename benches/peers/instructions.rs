//! The instructions that each loader adds to each exported function.

use crate::field::{Field, row};
use harness::{Bed, CALLS, Loader, built, instructions};
use ocl_loader_api::*;
use std::collections::BTreeMap;

/// A second count of `clCreateContext`, whose properties name the platform.
const WITH_PLATFORM: &str = "clCreateContext(CL_CONTEXT_PLATFORM)";

extern "C" fn nothing() {}

fn print_counts(cl: &Loader) {
    let is_sample = |platform: &cl_platform_id| cl.platform_name(*platform).contains("sample");
    let object = cl.platforms().into_iter().find(is_sample).unwrap().object();
    let (mut platform, name) = (Object::NULL, c"clDoNothingSAMPLE".as_ptr() as u64);
    for call in &CALLS {
        let Some(export) = cl.function(call.slot) else { continue };
        let mut words = call.plain_arguments(&object);
        let properties = [CL_CONTEXT_PLATFORM, object.0 as isize, 0];
        match call.slot.routing() {
            Routing::Properties => words[0] = properties.as_ptr() as u64,
            Routing::Listing => (words[0], words[1]) = (1, &raw mut platform as u64),
            Routing::LookUp => words[0] = name,
            Routing::PlatformLookUp => words[1] = name,
            _ => {}
        }
        let floor = match call.slot.routing() {
            Routing::Listing | Routing::Nothing => Function::new(nothing as _),
            _ => unsafe { object.table().get(call.slot) },
        };
        let count_with = |words: &[u64]| {
            instructions::added(export, floor.unwrap(), |function| {
                _ = unsafe { (call.invoke)(function, words) }
            })
        };
        let count = count_with(&words);
        println!("{} {count}", call.slot.name());
        if call.slot == Slot::clCreateContext {
            words[0] = properties.as_ptr() as u64;
            println!("{WITH_PLATFORM} {}", count_with(&words));
        }
    }
}

fn counts(bed: &Bed) -> BTreeMap<String, f64> {
    let report = bed.attempt(print_counts).stdout;
    report
        .lines()
        .filter_map(|line| line.split_once(' '))
        .map(|(name, count)| (name.into(), count.parse().unwrap()))
        .collect()
}

pub fn measure(field: &Field) {
    field.heading("added instructions");
    let modes = [
        ("", (|_| {}) as fn(&mut Bed)),
        (", under a layer", |bed| _ = bed.layer("top", "quiet")),
        (", ICD 2", |bed| _ = bed.set("SAMPLE_DRIVER_ICD2", "1")),
        (", another driver lacks it", |bed| _ = bed.driver("z", "filled=4")),
    ];
    for (mode, prepare) in modes {
        let beds = field.beds(|bed| {
            prepare(bed);
            bed.register("sample", built::sample_driver());
        });
        let counts = Vec::from_iter(beds.iter().map(counts));
        let of = |name: &str| Vec::from_iter(counts.iter().map(|counts| counts.get(name).copied()));
        for (label, name) in [
            ("4 arguments", "clSetKernelArg"),
            ("9 arguments", "clEnqueueNDRangeKernel"),
            ("14 arguments", "clEnqueueReadBufferRect"),
            ("`clWaitForEvents`", "clWaitForEvents"),
            ("`clCreateContext`", "clCreateContext"),
            ("`clCreateContext` with a platform", WITH_PLATFORM),
        ] {
            row(&format!("{label}{mode}"), 0, None, &of(name));
        }
        // Every function is swept. Those on which a peer does better are counted, and the worst is shown.
        let behind = |name: &String| {
            counts[0][name] - of(name)[1..].iter().flatten().copied().fold(f64::INFINITY, f64::min)
        };
        let losses = Vec::from_iter(
            counts[0].keys().filter(|name| *name != WITH_PLATFORM && behind(name) > 0.0),
        );
        if let Some(worst) = losses.iter().max_by(|a, b| behind(a).total_cmp(&behind(b))) {
            row(
                &format!("`{worst}`{mode}: the worst of {} behind a peer", losses.len()),
                0,
                None,
                &of(worst),
            );
        }
        if std::env::var_os("OCL_BENCH_ALL").is_some() {
            counts[0].keys().for_each(|name| row(&format!("`{name}`{mode}"), 0, None, &of(name)));
        }
    }
}
