//! A launch's memory on a device.

use super::opencl::{Block, Context, Kernel, MemObject, Sampler};
use crate::{Stretch, Variation};
use anyhow::{Context as _, Result, ensure};
use ocl_loader_capture::decode::Folder;
use ocl_loader_capture::format::{self, Launch, Value};
use ocl_loader_model::api::CL_FILTER_NEAREST;
use std::borrow::Cow;
use std::ops::Range;

/// On each side of poisoned memory. It is a multiple of any device's alignment, and holds a long row.
const PADDING: usize = 256 << 10;
const WORD: usize = size_of::<usize>();

enum Object {
    Buffer(MemObject),
    Image(MemObject, format::Image),
    Block(Block),
}

/// A block of shared memory, with its address in the program and its address here.
#[derive(Clone, Copy)]
struct Relocation {
    from: usize,
    to: usize,
    size: usize,
}

/// Rewrites each word that leads into a block, or just past one. Gives whether there was any.
fn relocate(bytes: &mut [u8], relocations: &[Relocation]) -> bool {
    let mut has_pointers = false;
    for word in bytes.chunks_exact_mut(WORD) {
        let address = usize::from_ne_bytes((*word).try_into().unwrap_or_default());
        let near =
            relocations.iter().filter(|block| address.wrapping_sub(block.from) <= block.size);
        // Where one block ends as the next starts, the pointer is to the next.
        if let Some(block) = near.min_by_key(|block| address.wrapping_sub(block.from)) {
            word.copy_from_slice(
                &block.to.wrapping_add(address.wrapping_sub(block.from)).to_ne_bytes(),
            );
            has_pointers = true;
        }
    }
    has_pointers
}

pub struct Storage<'a> {
    context: &'a Context,
    launch: &'a Launch,
    /// Sub-buffers and samplers, which live as long as the kernel needs them.
    parts: Vec<MemObject>,
    samplers: Vec<Sampler>,
    objects: Vec<Object>,
    relocations: Vec<Relocation>,
    padding: usize,
    variation: Option<Variation>,
}

impl<'a> Storage<'a> {
    pub fn fill(
        context: &'a Context,
        folder: &'a Folder,
        variation: Option<Variation>,
        is_padded: bool,
    ) -> Result<Self> {
        let poison =
            if let Some(Variation::Poison(poison)) = variation { Some(poison) } else { None };
        let (launch, padding) = (&folder.launch, if is_padded { PADDING } else { 0 });
        let (parts, samplers, objects, relocations) = Default::default();
        let mut storage =
            Self { context, launch, parts, samplers, objects, relocations, padding, variation };
        for memory in &launch.memory {
            storage
                .allocate(memory)
                .with_context(|| format!("cannot make room for {}", memory.before))?;
        }
        for (index, memory) in launch.memory.iter().enumerate() {
            let byte_for = |stretch| poison.map_or(0, |poison| poison.byte_for(index, stretch));
            let padding = if memory.is_image() { 0 } else { padding };
            let unwritten = if poison.is_some() { &memory.unwritten[..] } else { &[] };
            let before = folder.before(memory)?;
            let mut bytes = Cow::Borrowed(&*before);
            for range in unwritten {
                let range = range.start as usize..range.end as usize;
                bytes.to_mut()[range].fill(byte_for(Stretch::Unwritten));
            }
            if memory.address().is_some() {
                storage.move_pointers(bytes.to_mut())?;
            }
            if padding > 0 {
                let [front, back] = [Stretch::BeforeStart, Stretch::PastEnd]
                    .map(|stretch| vec![byte_for(stretch); padding]);
                bytes = [&front[..], &bytes, &back].concat().into();
            }
            match &storage.objects[index] {
                Object::Buffer(buffer) => context.write_buffer(buffer, &bytes),
                Object::Image(object, image) => context.write_image(object, image, &bytes),
                Object::Block(block) => context.write_block(block, &bytes),
            }?;
        }
        Ok(storage)
    }

    fn allocate(&mut self, memory: &format::Memory) -> Result<()> {
        let (context, size) = (self.context, memory.size as usize);
        let object = match memory.storage {
            format::Storage::Image(image) => Object::Image(context.image(&image)?, image),
            format::Storage::Shared { .. } if context.has_svm() => {
                Object::Block(context.block(size + 2 * self.padding)?)
            }
            _ => Object::Buffer(context.buffer(size + 2 * self.padding)?),
        };
        let to =
            if let Object::Block(block) = &object { block.address() + self.padding } else { 0 };
        self.relocations.extend(memory.address().map(|from| Relocation {
            from: from as usize,
            to,
            size,
        }));
        self.objects.push(object);
        Ok(())
    }

    /// Makes the pointers in these bytes lead to the blocks here. On a device without SVM, buffers
    /// stand in for the blocks, and nothing can point into those.
    fn move_pointers(&self, bytes: &mut [u8]) -> Result<()> {
        let has_pointers = relocate(bytes, &self.relocations);
        ensure!(
            !has_pointers || self.context.has_svm(),
            "the launch keeps pointers in memory or in a structure, and the device has no SVM"
        );
        Ok(())
    }

    /// The addresses of the blocks of shared memory, on this device.
    pub fn blocks(&self) -> Vec<Range<u64>> {
        let blocks = self.relocations.iter().filter(|block| block.to != 0);
        blocks.map(|block| block.to as u64..(block.to + block.size) as u64).collect()
    }

    /// `further` counts the parameters that the kernel has beyond those of the launch.
    pub fn pass_to(&mut self, kernel: &Kernel, further: usize) -> Result<()> {
        let saved = self.launch.arguments.len();
        let wanted = kernel.parameter_count().map_or(saved, |count| count.saturating_sub(further));
        ensure!(
            wanted == saved,
            "the kernel's parameters number {wanted}, and the launch's arguments {saved}"
        );
        for (argument, index) in self.launch.arguments.iter().zip(0..) {
            self.pass(kernel, index, &argument.value)
                .with_context(|| format!("cannot set argument {index}"))?;
        }
        let blocks = self.objects.iter().filter_map(|object| {
            if let Object::Block(block) = object { Some(block) } else { None }
        });
        kernel.let_reach(blocks)
    }

    fn pass(&mut self, kernel: &Kernel, index: u32, value: &Value) -> Result<()> {
        match *value {
            Value::Bytes { ref bytes } => {
                let mut bytes = bytes.clone();
                self.move_pointers(&mut bytes)?;
                kernel.set_bytes(index, &bytes)
            }
            Value::Local { size } => kernel.set_null(index, size as usize),
            Value::Null => kernel.set_null(index, WORD),
            Value::Sampler { normalized, addressing, filter } => {
                let is_unfiltered = matches!(self.variation, Some(Variation::Unfiltered));
                let filter = if is_unfiltered { CL_FILTER_NEAREST } else { filter.0 };
                let sampler = self.context.sampler(normalized, addressing.0, filter)?;
                kernel.set_object(index, &sampler).map(|()| self.samplers.push(sampler))
            }
            Value::Memory { memory, offset, size } => {
                let start = self.padding + offset as usize;
                match &self.objects[memory] {
                    Object::Block(block) => kernel.set_pointer(index, block, start),
                    Object::Buffer(buffer)
                        if start != 0 || size != self.launch.memory[memory].size =>
                    {
                        let part = buffer.part(start, size as usize)?;
                        kernel.set_object(index, &part).map(|()| self.parts.push(part))
                    }
                    Object::Buffer(object) | Object::Image(object, _) => {
                        kernel.set_object(index, object)
                    }
                }
            }
        }
    }

    /// Without the padding, and with pointers as the program would have them.
    pub fn read(&self, index: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.launch.memory[index].size as usize];
        match &self.objects[index] {
            Object::Buffer(buffer) => self.context.read_buffer(buffer, self.padding, &mut bytes)?,
            Object::Image(object, image) => self.context.read_image(object, image, &mut bytes)?,
            Object::Block(block) => {
                self.context.read_block(block, self.padding, &mut bytes)?;
                let back =
                    |block: &Relocation| Relocation { from: block.to, to: block.from, ..*block };
                relocate(&mut bytes, &Vec::from_iter(self.relocations.iter().map(back)));
            }
        }
        Ok(bytes)
    }
}
