//! Describes a launch from the model, and works out which memory it can reach.

mod arguments;
mod blocks;

use super::programs::Recipe;
use super::saving::Room;
use super::{Sample, settings};
use crate::call::Intercepted;
use crate::driver::{Live, Piece};
use crate::process;
use anyhow::{Context, Result, ensure};
use blocks::Block;
use ocl_loader_capture::element::Element;
use ocl_loader_capture::encode::plain_name;
use ocl_loader_capture::format::{self, Memory, Storage, VERSION};
use ocl_loader_model::ProgramMemory;
use ocl_loader_model::api::*;
use ocl_loader_model::effect::Launch;
use std::ops::Range;
use std::sync::Arc;

pub struct Plan {
    pub launch: format::Launch,
    pub recipe: Arc<Recipe>,
    pub device: u64,
    /// For each item of the launch's memory.
    pub pieces: Vec<Vec<Piece>>,
    pub room: Room,
    /// All in the kernel's context, by their addresses.
    blocks: Vec<Block>,
    /// The driver's `clEnqueueMemcpyINTEL`, if a block needs it.
    unified_copy: Option<FunctionPointer>,
    /// Whether the kernel may use any block without having named it.
    reaches_any_block: bool,
}

impl Plan {
    pub fn of_build(recipe: Arc<Recipe>, device: Live<cl_device_id>) -> Self {
        let names = [
            device.name(),
            device.platform().and_then(|platform| platform.name()),
            device.driver_version(),
        ];
        let [name, platform, driver_version] = names.map(Option::unwrap_or_default);
        let description = format::Device { name, platform, driver_version };
        Self {
            launch: format::Launch { version: VERSION, device: description, ..Default::default() },
            recipe,
            device: device.handle().address(),
            pieces: Vec::new(),
            room: Room::default(),
            blocks: Vec::new(),
            unified_copy: None,
            reaches_any_block: false,
        }
    }

    pub fn new(
        call: &Intercepted,
        launch: &Launch,
        queue: Live<cl_command_queue>,
        sample: &Sample,
    ) -> Result<Self> {
        let recipe = sample
            .recipe
            .clone()
            .context("it is built into the driver, or its program was not seen")?;
        let device = queue.device().context("its queue has no device")?;
        let mut plan = Self::of_build(recipe, device);
        plan.launch.kernel = sample.kernel.clone();
        plan.set_range(call, launch).context("its sizes cannot be read")?;

        let known = process::with(|process| {
            let id = process.state.objects.find_held(launch.kernel)?;
            Some((
                process.state.objects.kernel(id)?.clone(),
                blocks::in_context_of(&process.state, id),
            ))
        });
        let ((kernel, blocks), live) =
            known.flatten().zip(call.live(launch.kernel)).context("its kernel is not known")?;
        ensure!(
            live.argument_count() == Some(kernel.arguments.len() as u32),
            "an argument was not seen being set"
        );
        if blocks.iter().any(|block| block.is_unified) {
            plan.unified_copy = device
                .platform()
                .and_then(|platform| platform.function(Function::clEnqueueMemcpyINTEL));
        }
        plan.blocks = blocks;
        plan.reaches_any_block = kernel.reaches_any_block;
        plan.add_arguments(live, &kernel.arguments)?;
        plan.launch.settle_types(&settings().types);
        plan.add_blocks(|block| kernel.listed_blocks.contains(&block.id));
        Ok(plan)
    }

    fn set_range(&mut self, call: &Intercepted, launch: &Launch) -> Option<()> {
        let described = &mut self.launch;
        if call.function == Function::clEnqueueTask {
            (described.global_size, described.local_size) = (vec![1], Some(vec![1]));
            return Some(());
        }
        let count = launch.dimensions;
        let read =
            |start| Some(call.memory.read_sizes(start, count, 0)?[..count as usize].to_vec());
        let read_optional =
            |start: Pointer| if start.is_null() { Some(None) } else { read(start).map(Some) };
        described.global_size = read_optional(launch.global_size)??;
        described.local_size = read_optional(launch.local_size)?;
        described.global_offset = read_optional(launch.offset)?;
        Some(())
    }

    /// Adds an item to the launch's memory, which is named after this argument. Gives its index.
    fn add_memory(
        &mut self,
        argument: Option<usize>,
        storage: Storage,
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
            is_type_stated: false,
            storage,
            unwritten,
        });
        self.pieces.push(pieces);
        index
    }

    /// For a launch whose inputs are read later. The pointers in them cannot be followed then, and
    /// other commands may yet write what is unwritten now.
    pub fn prepare_for_later(&mut self) {
        if self.reaches_any_block {
            self.add_blocks(|_| true);
        }
        self.launch.memory.iter_mut().for_each(|memory| memory.unwritten.clear());
    }

    /// For a launch that has run already, so that the blocks may have changed or gone.
    pub fn forget_other_blocks(&mut self) {
        self.blocks.clear();
    }

    /// Counts all that is to be saved so far against the limit.
    pub fn ensure_room(&mut self) -> Result<()> {
        let sizes = self.launch.memory.iter().map(|memory| memory.size);
        let code: u64 = self.recipe.units_for(self.device).map(|code| code.size()).sum();
        let copies = if settings().needs_results() { 2 } else { 1 };
        let total = code + copies * sizes.clone().sum::<u64>();
        self.room.grow_to(total, sizes.fold(code, u64::max))
    }
}
