//! Tells the tool of each build, so that it can tell kernels of one name apart.

#![forbid(unsafe_code)]

use crate::call::Intercepted;
use crate::driver::Driver;
use crate::shared::Shared;
use ocl_loader_model::Effect;
use ocl_loader_model::api::cl_program;
use ocl_loader_model::effect::Creation;
use ocl_loader_model::program::{Build, Content, stable_hash};
use ocl_loader_model::state::Intent;
use ocl_loader_wire::Notice;
use rustc_hash::FxHashSet;

/// The tool gets so much of a source.
const MOST_TEXT: usize = 1 << 18;

/// The hashes of the sources that the tool has got.
#[derive(Default)]
pub struct Builds(FxHashSet<u64>);

impl Builds {
    /// Tells the tool of a build that has returned after `nanoseconds`.
    pub fn record(
        &mut self,
        call: &Intercepted,
        intent: &Intent,
        nanoseconds: u64,
        built: Built,
        shared: &mut Shared,
    ) {
        let Some(build) = &intent.provisional.build else { return };
        self.send_source(build, shared);
        let notice = ocl_loader_wire::Build {
            program: build.identity,
            content: build.content_hash,
            options: build.all_options(),
            digest: built
                .devices
                .map_or(0, |devices| stable_hash((build.identity, devices, &built.kernels))),
            kernels: built.kernels,
            site: intent.caller.site,
            nanoseconds,
        };
        shared.outbox.notice_about(call.function, &Notice::Build(notice));
    }

    fn send_source(&mut self, build: &Build, shared: &mut Shared) {
        let is_new = self.0.insert(build.content_hash);
        let Content::Source(source) = &build.content else { return };
        if is_new {
            let text = String::from_utf8_lossy(&source[..source.len().min(MOST_TEXT)]).into();
            shared.outbox.notice(&Notice::Source { content: build.content_hash, text });
        }
    }
}

/// What the driver says of a build that has ended well.
#[derive(Default)]
pub struct Built {
    devices: Option<Vec<Option<String>>>,
    kernels: String,
}

impl Built {
    pub fn of(call: &Intercepted, driver: &Driver) -> Self {
        // With a callback the build may still be running, and a query would wait for it.
        let program = match call.effect {
            _ if !call.has_succeeded() => None,
            Effect::Build { has_callback: false, .. } => call.live::<cl_program>(driver),
            Effect::Create(Creation::Linked { has_callback: false }) => call.made(driver).pop(),
            _ => None,
        };
        Self {
            devices: program
                .map(|it| it.devices().into_iter().map(|device| device.name()).collect()),
            kernels: program.and_then(|program| program.kernel_names()).unwrap_or_default(),
        }
    }
}
