//! Describes a launch from the model, and works out which memory it can reach.

mod arguments;
mod blocks;
mod snapshot;

pub use snapshot::Snapshot;

use super::following::Home;
use super::{builds, settings};
use crate::call::Intercepted;
use crate::driver::{BlockCopy, Driver, Live, Piece};
use anyhow::{Context, Result, ensure};
use ocl_loader_capture::element::Element;
use ocl_loader_capture::encode::{Code, plain_name};
use ocl_loader_capture::format::{self, Memory, Storage, VERSION};
use ocl_loader_model::ProgramMemory;
use ocl_loader_model::api::*;
use ocl_loader_model::effect::Launch;
use ocl_loader_model::program::{Build, Content};
use snapshot::Block;
use std::ops::Range;

pub struct Plan {
    pub launch: format::Launch,
    pub units: Vec<Code>,
    /// For each item of the launch's memory.
    pub pieces: Vec<Vec<Piece>>,
    /// Likewise.
    pub homes: Vec<Home>,
    /// All in the kernel's context, by their addresses, each with the function that reads it.
    blocks: Vec<(Block, BlockCopy)>,
}

impl Plan {
    pub fn of_build(build: &Build, device: Live<cl_device_id>) -> Self {
        let names =
            [device.name(), device.platform().and_then(|it| it.name()), device.driver_version()];
        let [name, platform, driver_version] = names.map(Option::unwrap_or_default);
        let description = format::Device { name, platform, driver_version };
        let mut launch =
            format::Launch { version: VERSION, device: description, ..Default::default() };
        if let Content::Linked(_) = build.content {
            launch.program.link_options = Some(build.options().into());
        }
        let units = builds::units(build, device.handle().address());
        Self { launch, units, pieces: Vec::new(), homes: Vec::new(), blocks: Vec::new() }
    }

    pub fn of_launch(
        snapshot: Snapshot,
        call: &Intercepted,
        queue: Live<cl_command_queue>,
        driver: &Driver,
    ) -> Result<Self> {
        let Snapshot { kernel, name, build, parameters, objects, blocks } = snapshot;
        let mut plan = Self::of_build(&build, queue.device().context("its queue has no device")?);
        ensure!(!plan.units.is_empty(), "it is built into the driver");
        let launch = call.effect.launch().context("it is no launch")?;
        plan.set_range(call, launch).context("its sizes cannot be read")?;
        let limits = kernel.limits.as_ref().context("the number of its arguments is not known")?;
        let is_complete = kernel.arguments.len() == limits.argument_count as usize;
        ensure!(is_complete, "an argument was not seen being set");

        let [svm, unified] = [Kind::Svm, Kind::Usm].map(|kind| {
            if blocks.iter().any(|block| block.kind == kind) {
                queue.block_copy(kind)
            } else {
                None
            }
        });
        for block in blocks {
            let copy = if block.kind == Kind::Svm { svm } else { unified };
            plan.blocks.push((block, copy.context("the driver cannot copy its blocks")?));
        }
        let parameters = parameters.or_else(|| {
            queue.context()?.learn_parameters(&build);
            build.parameters.get()?.get(&name).cloned()
        });
        plan.add_arguments(&kernel.arguments, &parameters.unwrap_or_default(), &objects, driver)?;
        plan.launch.kernel = Some(name);
        plan.launch.settle_types(&settings().types);
        plan.add_listed_blocks(&kernel.listed_blocks);
        Ok(plan)
    }

    fn set_range(&mut self, call: &Intercepted, launch: &Launch) -> Option<()> {
        let used = |sizes: [u64; 3]| sizes[..launch.dimensions as usize].to_vec();
        self.launch.global_size = launch.global(&call.memory, 0).map(used)?;
        self.launch.local_size = launch.local(&call.memory, 0).map(used);
        self.launch.global_offset =
            call.memory.read_sizes(launch.offset, launch.dimensions, 0).map(used);
        Some(())
    }

    /// Adds an item to the launch's memory, which is named after this argument. Gives its index.
    fn add_memory(
        &mut self,
        argument: Option<usize>,
        storage: Storage,
        home: Home,
        pieces: Vec<Piece>,
        unwritten: Vec<Range<u64>>,
    ) -> usize {
        let (index, known) =
            (self.pieces.len(), argument.map(|index| &self.launch.arguments[index]));
        let stem = match argument.zip(known) {
            Some((index, known)) => {
                format!("{index}-{:.60}", plain_name(known.name.as_deref().unwrap_or("argument")))
            }
            None => format!("block-{index}"),
        };
        let element = match storage {
            Storage::Image(image) => image.element(),
            _ => known.and_then(|known| Element::named(known.type_name.as_ref()?)),
        };
        let (before, after) = (format!("{stem}.before.npy"), format!("{stem}.after.npy"));
        let size = pieces.iter().map(|piece| piece.size() as u64).sum();
        self.launch.memory.push(Memory {
            before,
            after,
            size,
            element,
            structure: None,
            is_type_stated: false,
            storage,
            unwritten,
        });
        self.pieces.push(pieces);
        self.homes.push(home);
        index
    }
}
