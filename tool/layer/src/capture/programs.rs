//! What each program was built from. A driver does not tell that of a linked program, and the files
//! that a source includes may be gone by the time of a launch.

#![forbid(unsafe_code)]

use super::plan::Plan;
use super::saving::Saving;
use super::{Outgoing, Sample, settings};
use crate::call::Intercepted;
use crate::driver::Live;
use crate::process;
use anyhow::Result;
use ocl_loader_capture::encode::Code;
use ocl_loader_capture::format::{Language, SpecializationConstant};
use ocl_loader_model::List;
use ocl_loader_model::api::*;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;
use std::sync::Arc;

/// One unit of a program. A binary has a variant for each device, by the device's handle.
type Variants = Vec<(u64, Code)>;

pub struct Recipe {
    units: Vec<Variants>,
    pub link_options: Option<String>,
    /// The same for a program that is built again in the same way.
    pub fingerprint: u64,
}

impl Recipe {
    fn new(units: Vec<Variants>, link_options: Option<String>) -> Arc<Self> {
        let fingerprint = FxBuildHasher.hash_one((&units, &link_options));
        Arc::new(Self { units, link_options, fingerprint })
    }

    pub fn units_for(&self, device: u64) -> impl Iterator<Item = &Code> {
        self.units.iter().filter_map(move |variants| {
            let variant = variants.iter().find(|(its_device, _)| *its_device == device);
            Some(&variant.or(variants.first())?.1)
        })
    }
}

struct Program {
    /// As the program has given it. Empty for one that is linked.
    given: Variants,
    recipe: Arc<Recipe>,
}

/// By their handles. A released one stays until another gets its handle.
#[derive(Default)]
pub struct Programs {
    all: FxHashMap<u64, Program>,
    failed_builds: u64,
}

impl Programs {
    #[inline]
    pub fn recipe(&self, program: u64) -> Option<&Arc<Recipe>> {
        Some(&self.all.get(&program)?.recipe)
    }
}

fn with_programs<T>(work: impl FnOnce(&mut Programs) -> Option<T>) -> Option<T> {
    process::with(|process| work(&mut process.capture.programs))?
}

#[inline]
pub fn needs(function: Function) -> bool {
    use Function::*;
    matches!(
        function,
        clCreateProgramWithSource
            | clCreateProgramWithBinary
            | clCreateProgramWithIL
            | clCreateProgramWithILKHR
            | clCreateProgramWithBuiltInKernels
            | clSetProgramSpecializationConstant
            | clBuildProgram
            | clCompileProgram
            | clLinkProgram
    )
}

pub fn forward(out: &mut Outgoing) {
    // Both come before the build: its callback may launch a kernel, and its compiler may crash.
    let recipe = recipe_of_build(out.call);
    let saving = recipe
        .clone()
        .filter(|_| settings().is_for_user)
        .and_then(|recipe| save_build(out.call, recipe));
    out.send();
    let call = &*out.call;
    if let Some(made) = call.returned_handle() {
        let given = call.has_succeeded().then(|| given_code(call)).flatten().unwrap_or_default();
        let recipe =
            recipe.or_else(|| (!given.is_empty()).then(|| Recipe::new(vec![given.clone()], None)));
        with_programs(|programs| match recipe {
            Some(recipe) => programs.all.insert(made.address, Program { given, recipe }),
            None => programs.all.remove(&made.address),
        });
    }
    note_constant(call);
    let failures = [
        CL_BUILD_PROGRAM_FAILURE,
        CL_COMPILE_PROGRAM_FAILURE,
        CL_LINK_PROGRAM_FAILURE,
        CL_INVALID_BUILD_OPTIONS,
        CL_INVALID_COMPILER_OPTIONS,
        CL_INVALID_LINKER_OPTIONS,
    ];
    if failures.contains(&call.status) {
        process::with(|process| process.capture.programs.failed_builds += 1);
        let log = call.live_argument::<cl_program>().zip(device_of_build(call));
        let log = log.and_then(|(program, device)| program.build_log(device));
        if let Some(saving) = saving.and_then(|(sample, saving)| sample.unless_failed(saving)) {
            saving.keep_with_log(log.as_deref());
        }
    }
}

fn given_code(call: &Intercepted) -> Option<Variants> {
    match call.args() {
        Args::clCreateProgramWithSource { .. } => {
            Some(vec![(0, Code::new(Language::Source, call.source()?))])
        }
        Args::clCreateProgramWithIL { il, length, .. }
        | Args::clCreateProgramWithILKHR { il, length, .. } => {
            Some(vec![(0, Code::new(Language::Il, call.bytes_at(il, length)?))])
        }
        Args::clCreateProgramWithBinary { num_devices, device_list, lengths, binaries, .. } => {
            let [devices, lengths, starts] = [device_list, lengths, binaries]
                .map(|list| List::new(list, num_devices).to_vec(&call.memory));
            let variant = |((device, length), start)| {
                Some((device, Code::new(Language::Binary, call.bytes_at(Pointer(start), length)?)))
            };
            devices.into_iter().zip(lengths).zip(starts).map(variant).collect()
        }
        _ => None,
    }
}

fn note_constant(call: &Intercepted) -> Option<()> {
    let Args::clSetProgramSpecializationConstant { program, spec_id: id, spec_size, spec_value } =
        call.args()
    else {
        return None;
    };
    let bytes = call.has_succeeded().then(|| call.bytes_at(spec_value, spec_size))??;
    with_programs(|programs| {
        let constants =
            &mut programs.all.get_mut(&program.address())?.given.first_mut()?.1.constants;
        constants.retain(|constant| constant.id != id);
        constants.push(SpecializationConstant { id, bytes });
        Some(())
    })
}

/// What the call builds, compiles or links.
fn recipe_of_build(call: &Intercepted) -> Option<Arc<Recipe>> {
    let given =
        |program: u64| with_programs(|programs| Some(programs.all.get(&program)?.given.clone()));
    let (program, options) = match call.args() {
        Args::clBuildProgram { program, options, .. }
        | Args::clCompileProgram { program, options, .. } => (program.address(), options),
        Args::clLinkProgram { options, num_input_programs, input_programs, .. } => {
            let inputs =
                List::new(input_programs, num_input_programs).to_vec(&call.memory).into_iter();
            let inputs: Vec<_> = with_programs(|programs| {
                inputs.map(|input| programs.recipe(input).cloned()).collect()
            })?;
            return Some(Recipe::new(
                inputs.iter().flat_map(|input| input.units.clone()).collect(),
                Some(call.string_at(options)?),
            ));
        }
        _ => return None,
    };
    let mut variants = given(program).filter(|given| !given.is_empty())?;
    let options = call.string_at(options)?;
    let headers = call.headers(|header| Some(given(header)?.pop()?.1.content));
    for (_, code) in &mut variants {
        code.prepare_build(&options, &headers);
    }
    let recipe = Recipe::new(vec![variants], None);
    with_programs(|programs| {
        programs.all.get_mut(&program).map(|program| program.recipe = recipe.clone())
    });
    Some(recipe)
}

/// The first device that the build is for.
fn device_of_build(call: &Intercepted) -> Option<Live<'_, cl_device_id>> {
    let (Args::clBuildProgram { num_devices, device_list, .. }
    | Args::clCompileProgram { num_devices, device_list, .. }
    | Args::clLinkProgram { num_devices, device_list, .. }) = call.args()
    else {
        return None;
    };
    let listed = List::new(device_list, num_devices).to_vec(&call.memory);
    let context = call
        .live_argument::<cl_context>()
        .or_else(|| call.live_argument::<cl_program>()?.context())?;
    context
        .devices()
        .into_iter()
        .find(|device| listed.first().is_none_or(|first| *first == device.handle().address()))
}

/// Saves a build in case it fails. Dropping the result removes the folder again, and an error in it
/// is worth telling only after such a failure.
fn save_build(call: &Intercepted, recipe: Arc<Recipe>) -> Option<(Sample, Result<Saving>)> {
    let number = 1 + with_programs(|programs| Some(programs.failed_builds))?;
    let plan = Plan::of_build(recipe, device_of_build(call)?);
    let sample = Sample::of_call(call, None, number);
    let saving = Saving::begin(&sample, plan).and_then(|saving| saving.publish().map(|()| saving));
    Some((sample, saving))
}
