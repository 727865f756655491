//! The code of a build as a capture has it, and the saving of a build that fails.

#![forbid(unsafe_code)]

use super::plan::Plan;
use super::saving::{Saving, Subject};
use super::settings;
use crate::call::Intercepted;
use crate::driver::{Driver, Live};
use crate::shared::Shared;
use anyhow::Result;
use ocl_loader_capture::encode::Code;
use ocl_loader_capture::format::{Language, SpecializationConstant};
use ocl_loader_model::List;
use ocl_loader_model::api::*;
use ocl_loader_model::program::{Build, Content, Included, stable_hash};
use std::sync::Arc;

/// The same for a program that is built again in the same way, from the same files.
#[inline]
pub fn fingerprint(build: &Build) -> u64 {
    match &build.content {
        Content::Linked(parts) => {
            parts.iter().fold(build.identity, |all, part| all.rotate_left(1) ^ fingerprint(part))
        }
        _ => build.identity ^ build.included.get().map_or(0, |included| included.hash),
    }
}

/// One for each program that has gone into the build. Empty for kernels that are built into the driver.
pub fn units(build: &Build, device: u64) -> Vec<Code> {
    let (language, bytes) = match &build.content {
        Content::Unknown => return Vec::new(),
        Content::Linked(parts) => {
            return parts.iter().flat_map(|it| units(it.original(), device)).collect();
        }
        Content::Source(source) => (Language::Source, source),
        Content::Il(il) => (Language::Il, il),
        Content::Binaries(binaries) => {
            match binaries.iter().find(|(its, _)| *its == device).or(binaries.first()) {
                Some((_, binary)) => (Language::Binary, binary),
                None => return Vec::new(),
            }
        }
    };
    let mut code = Code::new(language, bytes.to_vec());
    if let Some(Included { source, files, .. }) = build.included.get() {
        (code.content, code.includes) = (source.clone(), files.clone());
    }
    code.options = build.options().into();
    let constant =
        |(id, bytes): &(u32, Vec<u8>)| SpecializationConstant { id: *id, bytes: bytes.clone() };
    code.constants = build.constants.iter().map(constant).collect();
    vec![code]
}

pub struct BuildTask {
    build: Arc<Build>,
    subject: Subject,
    /// The build is saved beforehand, since the compiler may crash. An error in that is worth telling
    /// only if the build fails.
    pub saving: Option<Result<Saving>>,
    pub has_failed: bool,
}

impl BuildTask {
    pub fn new(build: Arc<Build>, call: &Intercepted, number: u64, shared: &Shared) -> Self {
        let subject = Subject::new(None, number, true, call, shared);
        Self { build, subject, saving: None, has_failed: false }
    }

    pub fn prepare(&mut self, call: &mut Intercepted, driver: &Driver) {
        if let Some(source) = self.build.content.source() {
            let mut code = Code::new(Language::Source, source.to_vec());
            code.prepare_build(&self.build.options(), &self.build.headers);
            let hash = stable_hash((&code.includes, &self.build.constants));
            _ = self.build.included.set(Included {
                source: code.content,
                files: code.includes,
                hash,
            });
        }
        if let (true, Some(device)) = (settings().is_for_user, first_device(call, driver)) {
            let begun = Saving::begin(&self.subject, Plan::of_build(&self.build, device), call);
            self.saving = Some(begun.and_then(|saving| saving.publish().map(|()| saving)));
        }
    }

    pub fn examine(&mut self, call: &mut Intercepted, driver: &Driver) {
        self.has_failed = matches!(
            call.status,
            CL_BUILD_PROGRAM_FAILURE
                | CL_COMPILE_PROGRAM_FAILURE
                | CL_LINK_PROGRAM_FAILURE
                | CL_INVALID_BUILD_OPTIONS
                | CL_INVALID_COMPILER_OPTIONS
                | CL_INVALID_LINKER_OPTIONS
        );
        let failure = match &mut self.saving {
            Some(Ok(saving)) => {
                let mut failure = None;
                if self.has_failed {
                    let program = call.live::<cl_program>(driver).or(call.made(driver).pop());
                    failure = saving.keep_with_log(program.and_then(|it| it.build_logs())).err();
                }
                saving.withdraw_unless_kept(call);
                failure
            }
            Some(Err(_)) if self.has_failed => self.saving.take().and_then(Result::err),
            _ => None,
        };
        if let Some(error) = failure {
            self.subject.tell_not_saved(&error, call);
        }
    }
}

/// The first device that the build is for.
fn first_device<'a>(call: &Intercepted, driver: &'a Driver) -> Option<Live<'a, cl_device_id>> {
    let (Args::clBuildProgram { num_devices, device_list, .. }
    | Args::clCompileProgram { num_devices, device_list, .. }
    | Args::clLinkProgram { num_devices, device_list, .. }) = call.args()
    else {
        return None;
    };
    let listed = List::new(device_list, num_devices).to_vec(&call.memory);
    let mut devices = call.context(driver)?.devices().into_iter();
    devices.find(|device| listed.first().is_none_or(|first| *first == device.handle().address()))
}
