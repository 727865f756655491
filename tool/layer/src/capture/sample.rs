//! Counts launches, picks those that are wanted, and tells the tool what has become of each.

#![forbid(unsafe_code)]

use super::programs::Recipe;
use super::settings;
use crate::call::Intercepted;
use crate::process::{self, Process};
use crate::sites;
use anyhow::Result;
use ocl_loader_model::Site;
use ocl_loader_model::api::*;
use ocl_loader_model::details::NameId;
use ocl_loader_model::effect::Launch;
use ocl_loader_wire::Notice;
use ocl_loader_wire::launches::Captured;
use rustc_hash::FxHashMap;
use std::ffi::OsString;
use std::sync::Arc;

/// The fingerprint of a kernel's program, and the kernel's name.
type KernelKey = (u64, NameId);
pub type LaunchCounts = FxHashMap<KernelKey, u64>;

/// A launch that is to be saved, or a build.
#[derive(Clone)]
pub struct Sample {
    /// `None` for a build.
    pub kernel: Option<String>,
    pub number: u64,
    pub recipe: Option<Arc<Recipe>>,
    pub function: Function,
    pub site: Site,
    counted_as: Option<KernelKey>,
}

impl Sample {
    /// For a call that is not counted among a kernel's launches.
    pub fn of_call(call: &Intercepted, kernel: Option<String>, number: u64) -> Self {
        let (function, site) = (call.function, sites::here());
        Self { kernel, number, recipe: None, function, site, counted_as: None }
    }

    /// Counts a launch, and gives it if it is wanted.
    #[inline]
    pub fn take(call: &Intercepted, launch: &Launch) -> Option<Self> {
        let settings = settings();
        let (key, name, number, recipe) = process::with(|Process { state, capture, .. }| {
            let objects = &state.objects;
            let kernel = objects.get(objects.find_held(launch.kernel)?)?;
            let name = kernel.details.kernel()?.name;
            let program = kernel.parent.and_then(|program| objects.get(program));
            let recipe =
                program.and_then(|program| capture.programs.recipe(program.handle.address));
            let key = (recipe.map_or(0, |recipe| recipe.fingerprint), name);
            let count = capture.launch_counts.entry(key).or_default();
            *count += 1;
            if !settings.finds_nan && !settings.kept.has(*count) {
                return None;
            }
            let name = objects.name(name).unwrap_or_default();
            let is_wanted =
                settings.kernels.is_empty() || settings.kernels.iter().any(|wanted| wanted == name);
            is_wanted.then(|| (key, name.to_owned(), *count, recipe.cloned()))
        })??;
        Some(Self { recipe, counted_as: Some(key), ..Self::of_call(call, Some(name), number) })
    }

    /// For a launch that the driver has refused, and that does not count.
    pub fn uncount(&self) {
        let Some(key) = self.counted_as else { return };
        process::with(|process| {
            process.capture.launch_counts.entry(key).and_modify(|count| *count -= 1);
        });
    }

    /// Tells the tool the launch's folder, or why it has none.
    pub fn tell(&self, folder: Result<OsString, String>) {
        let captured =
            Captured { kernel: self.kernel.clone(), number: self.number, site: self.site, folder };
        process::with(|process| {
            process.outbox.notice_about(self.function, &Notice::Captured(captured))
        });
    }

    /// Tells the tool why the launch is not saved, if that is so.
    pub fn unless_failed<T>(&self, result: Result<T>) -> Option<T> {
        let reason =
            |error: &anyhow::Error| match error.root_cause().downcast_ref::<std::io::Error>() {
                Some(cause) => {
                    format!("cannot write in {}: {cause}", settings().folder.to_string_lossy())
                }
                None => format!("{error:#}"),
            };
        result.inspect_err(|error| self.tell(Err(reason(error)))).ok()
    }
}
