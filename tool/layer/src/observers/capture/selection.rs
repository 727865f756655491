//! Counts launches, and picks those that are to be saved.

#![forbid(unsafe_code)]

use super::builds::fingerprint;
use super::settings;
use crate::call::Intercepted;
use ocl_loader_model::details::{ArgumentValue, Kernel, NameId};
use ocl_loader_model::effect::Launch;
use ocl_loader_model::program::stable_hash;
use ocl_loader_model::{ObjectId, Objects};
use ocl_loader_wire::launches::{MOST_VARIANTS, Selection};
use rustc_hash::FxHashMap;

/// For one kernel. Later launches would only repeat the finding.
const MOST_SUSPECTS: usize = 16;

/// The fingerprint of a kernel's build, and the kernel's name.
type KernelKey = (u64, NameId);

#[derive(Default)]
struct Count {
    launches: u64,
    /// A hash for each combination of sizes and site that has been taken.
    variants: Vec<u64>,
    /// The launches that may have made a NaN or an infinity.
    suspects: usize,
}

#[derive(Default)]
pub struct Selector(FxHashMap<KernelKey, Count>);

/// A launch that is to be saved.
pub struct Selected {
    pub kernel: ObjectId,
    pub name: String,
    /// Among the launches of its kernel, from 1.
    pub number: u64,
    /// False if it is saved only to be searched for a NaN.
    pub is_kept: bool,
    /// Whether it is kept all the same if it may have made one.
    pub may_keep_suspect: bool,
    key: KernelKey,
}

/// What makes a launch new: its work sizes, the sizes of its memory, and its place in the program.
fn variant(call: &Intercepted, launch: &Launch, kernel: &Kernel, objects: &Objects) -> u64 {
    let size_of = |value: ArgumentValue| match value {
        ArgumentValue::Null { size } => Some([size, 0, 0]),
        _ => objects
            .memory(value.object()?)
            .map(|it| it.image.map_or([it.region.bytes(), 0, 0], |it| it.sides)),
    };
    let sizes = Vec::from_iter(kernel.arguments.iter().map(|argument| size_of(argument.value)));
    stable_hash((launch.global(&call.memory, 1), launch.local(&call.memory, 1), sizes, call.site))
}

impl Selector {
    /// Counts a launch, and gives it if it is wanted.
    #[inline]
    pub fn count(
        &mut self,
        call: &Intercepted,
        launch: &Launch,
        objects: &Objects,
    ) -> Option<Selected> {
        let (settings, id) = (settings(), objects.find_held(launch.kernel)?);
        let kernel = objects.kernel(id)?;
        let name = objects.name(kernel.name).unwrap_or_default();
        let is_named = settings.kernels.is_empty() || settings.kernels.iter().any(|it| it == name);
        if !is_named || launch.is_empty(&call.memory) {
            return None;
        }
        let key =
            (objects.build_of(id).map_or(0, |build| fingerprint(build.original())), kernel.name);
        let count = self.0.entry(key).or_default();
        count.launches += 1;
        let mut is_kept = settings.kept.has(count.launches);
        if matches!(settings.kept, Selection::Varied) && count.variants.len() < MOST_VARIANTS {
            let variant = variant(call, launch, kernel, objects);
            if !count.variants.contains(&variant) {
                count.variants.push(variant);
                is_kept = true;
            }
        }
        if !is_kept && !settings.finds_nan {
            return None;
        }
        let (number, may_keep_suspect) = (count.launches, count.suspects < MOST_SUSPECTS);
        Some(Selected { kernel: id, name: name.into(), number, is_kept, may_keep_suspect, key })
    }

    pub fn count_suspect(&mut self, selected: &Selected) {
        self.0.entry(selected.key).and_modify(|count| count.suspects += 1);
    }

    /// For a launch that the driver has refused, and that does not count.
    pub fn uncount(&mut self, selected: &Selected) {
        self.0.entry(selected.key).and_modify(|count| count.launches -= 1);
    }
}
