//! Describes a launch from the model, and works out which memory it can reach.

use super::programs::Recipe;
use super::saving::Room;
use super::{Sample, settings};
use crate::call::Intercepted;
use crate::check::parameters;
use crate::driver::{KernelParameter, Live, Owned, Piece};
use crate::process;
use anyhow::{Context, Result, bail, ensure};
use ocl_loader_capture::element::Element;
use ocl_loader_capture::encode::plain_name;
use ocl_loader_capture::format::{
    self, Argument, Constant, Image, Memory, Storage, VERSION, Value,
};
use ocl_loader_model::api::*;
use ocl_loader_model::details::{self, ArgumentValue};
use ocl_loader_model::effect::Launch;
use ocl_loader_model::{ObjectId, ProgramMemory, State};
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
    unified_copy: Option<FunctionPointer>,
    /// Whether the kernel may use any block without having named it.
    reaches_any_block: bool,
}

struct Block {
    id: ObjectId,
    range: Range<u64>,
    is_unified: bool,
    unwritten: Vec<Range<u64>>,
    /// Its index in the launch's memory, once it is there.
    memory: Option<usize>,
}

/// A buffer that is an argument, as a range of the object that owns its bytes.
struct View {
    argument: usize,
    object: Arc<Owned<cl_mem>>,
    owner: ObjectId,
    range: Range<u64>,
}

fn blocks_beside(state: &State, kernel: ObjectId) -> Vec<Block> {
    let (objects, context) = (&state.objects, state.objects.ancestor(kernel, Kind::Context));
    let block = |id| {
        let (object, region) = (objects.get(id)?, objects.memory(id)?.region);
        let (range, is_unified) = (region.start..region.end(), object.handle.kind == Kind::Usm);
        let unwritten = state.unwritten(id, range.clone());
        (object.parent == context).then_some(Block {
            id,
            range,
            is_unified,
            unwritten,
            memory: None,
        })
    };
    objects.held_blocks().filter_map(block).collect()
}

/// PoCL puts a prefix before a name such as `all`, which is also a built-in function's.
fn source_name(parameter: &KernelParameter) -> &str {
    parameter.name.strip_prefix("_cl_").unwrap_or(&parameter.name)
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
            Some((process.state.objects.kernel(id)?.clone(), blocks_beside(&process.state, id)))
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
        plan.reaches_any_block = kernel.reaches_further && kernel.listed_blocks.is_empty();

        let (parameters, mut views) = (parameters::all(live).unwrap_or_default(), Vec::new());
        for (index, argument) in kernel.arguments.iter().enumerate() {
            let parameter = parameters.get(index);
            let (name, type_name) =
                parameter.map(|known| (source_name(known).into(), known.type_name.clone())).unzip();
            let [name, type_name] =
                [name, type_name].map(|text| text.filter(|text| !text.is_empty()));
            plan.launch.arguments.push(Argument { name, type_name, value: Value::Null });
            let value = plan.value_of(index, argument, parameter, &mut views);
            plan.launch.arguments[index].value =
                value.with_context(|| parameters::label(index as u32, parameter))?;
        }
        plan.add_buffers(views);
        plan.add_blocks(|block| kernel.listed_blocks.contains(&block.id));
        Ok(plan)
    }

    fn set_range(&mut self, call: &Intercepted, launch: &Launch) -> Option<()> {
        let count = launch.dimensions;
        let sizes = |start: Pointer| match start.is_null() {
            true => Some(None),
            false => {
                Some(Some(call.memory.read_sizes(start, count, 0)?[..count as usize].to_vec()))
            }
        };
        let is_task = call.function == Function::clEnqueueTask;
        self.launch.global_size = if is_task { vec![1] } else { sizes(launch.global_size)?? };
        self.launch.local_size = if is_task { Some(vec![1]) } else { sizes(launch.local_size)? };
        self.launch.global_offset = sizes(launch.offset)?;
        Some(())
    }

    /// A buffer goes into `views`, and gets its value once all of those are known.
    fn value_of(
        &mut self,
        index: usize,
        argument: &details::Argument,
        parameter: Option<&KernelParameter>,
        views: &mut Vec<View>,
    ) -> Result<Value> {
        let takes_handle = parameter.is_some_and(|known| {
            known.address_space != CL_KERNEL_ARG_ADDRESS_PRIVATE || known.type_name == "queue_t"
        });
        let is_number =
            parameter.is_some_and(|known| known.is_plain_value() && known.size().is_some());
        match argument.value {
            ArgumentValue::Unset => bail!("it was not seen being set"),
            ArgumentValue::Null { .. } if parameter.is_some_and(|known| !known.is_local()) => {
                Ok(Value::Null)
            }
            ArgumentValue::Null { size } => Ok(Value::Local { size }),
            ArgumentValue::Pointer { address: 0, .. } => Ok(Value::Null),
            ArgumentValue::Pointer { address, .. } => {
                let block = self
                    .block_at(address)
                    .context("it points to memory whose size is not known")?;
                let (memory, range) =
                    (self.add_block(block, Some(index)), &self.blocks[block].range);
                Ok(Value::Memory {
                    memory,
                    offset: address - range.start,
                    size: range.end - address,
                })
            }
            ArgumentValue::Object(id) if !is_number => self.value_of_object(index, id, views),
            _ if takes_handle && argument.bytes.iter().all(|byte| *byte == 0) => Ok(Value::Null),
            _ if takes_handle => bail!("it is a queue, or an object that was not seen being made"),
            _ => {
                self.follow_pointers(&argument.bytes);
                Ok(Value::Bytes { bytes: argument.bytes.clone() })
            }
        }
    }

    fn value_of_object(
        &mut self,
        argument: usize,
        id: ObjectId,
        views: &mut Vec<View>,
    ) -> Result<Value> {
        if let Some(sampler) = Owned::<cl_sampler>::retain_tracked(id) {
            let sampler = sampler.live();
            let modes = sampler.addressing().map(Constant).zip(sampler.filter().map(Constant));
            let (addressing, filter) = modes.context("the driver does not describe it")?;
            return Ok(Value::Sampler {
                normalized: sampler.is_normalized() == Some(1),
                addressing,
                filter,
            });
        }
        let object = Arc::new(Owned::<cl_mem>::retain_tracked(id).context("it has been released")?);
        match object.live().object_type().context("the driver does not describe it")? {
            CL_MEM_OBJECT_PIPE => bail!("a pipe cannot be read"),
            CL_MEM_OBJECT_BUFFER => {
                let known = process::with(|process| {
                    process.state.objects.memory(id).map(|known| (known.owner, known.region))
                });
                // The model has no size for a buffer that is shared with a graphics API.
                let (owner, range) = match known.flatten() {
                    Some((owner, region)) => (owner.unwrap_or(id), region.start..region.end()),
                    None => (id, 0..object.live().size().context("its size is not known")?),
                };
                views.push(View { argument, object, owner, range });
                Ok(Value::Null)
            }
            image_type => self
                .add_image(argument, object, image_type)
                .context("its image format is not known"),
        }
    }

    /// Gives its index.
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
        self.launch.memory.push(Memory { before, after, size, element, storage, unwritten });
        self.pieces.push(pieces);
        index
    }

    fn add_image(
        &mut self,
        argument: usize,
        object: Arc<Owned<cl_mem>>,
        image_type: u32,
    ) -> Option<Value> {
        let live = object.live();
        let [order, channel_type] = live.image_format()?.map(Constant);
        let sides = [live.width(), live.height(), live.depth(), live.array_size()]
            .map(|side| side.unwrap_or(0));
        // Drivers differ on what they say of a side that the image's type lacks.
        let mut image =
            Image { image_type: Constant(image_type), order, channel_type, region: [1; 3] };
        image.region =
            Image::region_of(std::array::from_fn(|side| sides[side] * image.sides()[side]));
        let (size, pieces) = (image.size()?, Piece::of_image(object, image.region)?);
        let memory = self.add_memory(Some(argument), Storage::Image(image), pieces, Vec::new());
        (self.launch.memory[memory].size == size).then_some(Value::Memory {
            memory,
            offset: 0,
            size,
        })
    }

    /// Buffers that overlap become one item of memory. Each byte is read through an argument that
    /// has it, since the program may have released the owner.
    fn add_buffers(&mut self, mut views: Vec<View>) {
        views.sort_by_key(|view| (view.owner, view.range.start, std::cmp::Reverse(view.range.end)));
        let mut rest = &views[..];
        while let Some(first) = rest.first() {
            let (start, mut end, mut pieces, mut count) =
                (first.range.start, first.range.start, Vec::new(), 0);
            while let Some(view) = rest
                .get(count)
                .filter(|view| count == 0 || (view.owner == first.owner && view.range.start < end))
            {
                pieces.extend(Piece::of_buffer(
                    view.object.clone(),
                    end - view.range.start,
                    view.range.end.saturating_sub(end),
                ));
                (end, count) = (end.max(view.range.end), count + 1);
            }
            let unwritten =
                process::with(|process| process.state.unwritten(first.owner, start..end));
            let memory = self.add_memory(
                Some(first.argument),
                Storage::Buffer,
                pieces,
                unwritten.unwrap_or_default(),
            );
            for View { argument, range, .. } in &rest[..count] {
                self.launch.arguments[*argument].value = Value::Memory {
                    memory,
                    offset: range.start - start,
                    size: range.end - range.start,
                };
            }
            rest = &rest[count..];
        }
    }

    /// The index of the block that this address is in, or just past.
    #[inline]
    fn block_at(&self, address: u64) -> Option<usize> {
        let index =
            self.blocks.partition_point(|block| block.range.start <= address).checked_sub(1)?;
        (address <= self.blocks[index].range.end).then_some(index)
    }

    /// Gives its index in the launch's memory.
    fn add_block(&mut self, index: usize, argument: Option<usize>) -> usize {
        let Block { ref range, is_unified, ref unwritten, memory, .. } = self.blocks[index];
        if let Some(memory) = memory {
            return memory;
        }
        // SAFETY: the model knows the block as held, and a program keeps what its launch can reach
        // until that has ended. A free waits for reads that come later than that.
        let pieces = unsafe {
            Piece::of_block(
                range.start,
                range.end - range.start,
                self.unified_copy.filter(|_| is_unified),
            )
        };
        let memory = self.add_memory(
            argument,
            Storage::Shared { address: range.start },
            pieces,
            unwritten.clone(),
        );
        *self.blocks[index].memory.insert(memory)
    }

    fn add_blocks(&mut self, is_wanted: impl Fn(&Block) -> bool) {
        for index in 0..self.blocks.len() {
            if is_wanted(&self.blocks[index]) {
                self.add_block(index, None);
            }
        }
    }

    /// Adds each block that a word in these bytes leads into.
    pub fn follow_pointers(&mut self, bytes: &[u8]) {
        let Some((first, last)) = self.blocks.first().zip(self.blocks.last()) else { return };
        let span = first.range.start..=last.range.end;
        let words = bytes
            .chunks_exact(POINTER_SIZE)
            .map(|word| usize::from_ne_bytes(word.try_into().unwrap_or_default()) as u64);
        for address in words.filter(|address| span.contains(address)) {
            if let Some(block) = self.block_at(address) {
                self.add_block(block, None);
            }
        }
    }

    /// For a launch whose inputs cannot be looked at yet, and that commands may still come before.
    pub fn prepare_for_later(&mut self) {
        let reaches_any_block = self.reaches_any_block;
        self.add_blocks(|_| reaches_any_block);
        self.launch.memory.iter_mut().for_each(|memory| memory.unwritten.clear());
    }

    /// For a launch that has run already, so that the blocks may have changed or gone.
    pub fn forget_other_blocks(&mut self) {
        self.blocks.clear();
    }

    /// Counts all that is to be saved so far against the limit.
    pub fn ensure_room(&mut self) -> Result<()> {
        let copies = 1 + u64::from(settings().needs_results());
        let memory = self.launch.memory.iter().map(|memory| memory.size);
        let code = self.recipe.units_for(self.device).map(|code| code.size()).sum::<u64>();
        self.room.grow_to(
            code + copies * memory.clone().sum::<u64>(),
            memory.max().unwrap_or(0).max(code),
        )
    }
}
