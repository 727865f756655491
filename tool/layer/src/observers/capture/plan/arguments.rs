//! The values of a launch's arguments, with the buffers and images among them.

use super::snapshot::{Object, Part};
use super::{Home, Plan};
use crate::driver::{Driver, Live, Piece, Unowned};
use anyhow::{Context, Result, bail};
use ocl_loader_capture::format::{Argument, Constant, Image, Memory, Storage, Value};
use ocl_loader_model::api::*;
use ocl_loader_model::details::{self, ArgumentValue};
use ocl_loader_model::limits::{KernelParameter, argument_label};
use ocl_loader_model::{ObjectId, ranges_within};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

/// A buffer that is an argument.
struct View {
    argument: usize,
    buffer: Unowned<cl_mem>,
    part: Part,
}

/// The argument's name and type, where the driver tells them. Its value is yet to be filled in.
fn declared(parameter: Option<&KernelParameter>) -> Argument {
    let known = |text: &str| if text.is_empty() { None } else { Some(text.to_owned()) };
    Argument {
        name: parameter.and_then(|it| known(&it.name)),
        type_name: parameter.and_then(|it| known(&it.type_name)),
        is_read_only: false,
        value: Value::Null,
    }
}

fn sampler_value(sampler: Live<cl_sampler>) -> Option<Value> {
    Some(Value::Sampler {
        normalized: sampler.is_normalized() == Some(1),
        addressing: Constant(sampler.addressing()?),
        filter: Constant(sampler.filter()?),
    })
}

/// Sorts the views into groups whose bytes overlap, each in the order of their starts.
fn overlapping(mut views: Vec<View>) -> Vec<Vec<View>> {
    views
        .sort_by_key(|view| (view.part.owner, view.part.range.start, Reverse(view.part.range.end)));
    let mut groups: Vec<Vec<View>> = Vec::new();
    for view in views {
        let overlaps = |earlier: &View| {
            earlier.part.owner == view.part.owner && view.part.range.start < earlier.part.range.end
        };
        match groups.last_mut().filter(|group| group.iter().any(overlaps)) {
            Some(group) => group.push(view),
            None => groups.push(vec![view]),
        }
    }
    groups
}

impl Plan {
    pub(super) fn add_arguments(
        &mut self,
        arguments: &[details::Argument],
        parameters: &[KernelParameter],
        objects: &FxHashMap<ObjectId, Object>,
        driver: &Driver,
    ) -> Result<()> {
        let mut views = Vec::new();
        for (index, argument) in arguments.iter().enumerate() {
            let parameter = parameters.get(index);
            // Pushed first, since its memory's files are named after it.
            self.launch.arguments.push(declared(parameter));
            // A number may by chance equal the handle of an object.
            let is_number = parameter.is_some_and(|it| it.is_plain_value() && it.size().is_some());
            let value = match argument.value {
                ArgumentValue::Object(id) if !is_number => {
                    self.value_of_object(index, id, objects.get(&id), &mut views, driver)
                }
                _ => self.value_of(index, argument, parameter),
            };
            self.launch.arguments[index].value =
                value.with_context(|| argument_label(index as u32, parameter))?;
        }
        overlapping(views).iter().for_each(|group| self.add_buffers(group));
        Ok(())
    }

    fn value_of(
        &mut self,
        index: usize,
        argument: &details::Argument,
        parameter: Option<&KernelParameter>,
    ) -> Result<Value> {
        let takes_handle = parameter.is_some_and(|known| {
            known.address_space != CL_KERNEL_ARG_ADDRESS_PRIVATE || known.type_name == "queue_t"
        });
        match argument.value {
            ArgumentValue::Unset => bail!("it was not seen being set"),
            ArgumentValue::Null { .. } if parameter.is_some_and(|known| !known.is_local()) => {
                Ok(Value::Null)
            }
            ArgumentValue::Null { size } => Ok(Value::Local { size }),
            ArgumentValue::Pointer { address: 0, .. } => Ok(Value::Null),
            ArgumentValue::Pointer { address, .. } => self
                .add_pointer(index, address)
                .context("it points to memory whose size is not known"),
            _ if takes_handle && argument.bytes.iter().all(|byte| *byte == 0) => Ok(Value::Null),
            _ if takes_handle => bail!("it is a queue, or an object that was not seen being made"),
            _ => {
                self.follow_pointers(&argument.bytes);
                Ok(Value::Bytes { bytes: argument.bytes.clone() })
            }
        }
    }

    /// A buffer goes into `views`, and gets its value once all of those are known.
    fn value_of_object(
        &mut self,
        argument: usize,
        id: ObjectId,
        object: Option<&Object>,
        views: &mut Vec<View>,
        driver: &Driver,
    ) -> Result<Value> {
        const UNDESCRIBED: &str = "the driver does not describe it";
        let (memory, part) = match object.context("it has been released")? {
            Object::Sampler(sampler) => {
                return sampler_value(sampler.live(driver)).context(UNDESCRIBED);
            }
            Object::Memory(memory, part) => (*memory, part.clone()),
        };
        match memory.live(driver).object_type().context(UNDESCRIBED)? {
            CL_MEM_OBJECT_PIPE => bail!("a pipe cannot be read"),
            CL_MEM_OBJECT_BUFFER => {
                let whole = || {
                    let range = 0..memory.live(driver).size()?;
                    Some(Part {
                        owner: id,
                        range,
                        is_read_only: false,
                        unwritten_in_owner: Vec::new(),
                    })
                };
                let part = part.or_else(whole).context("its size is not known")?;
                self.launch.arguments[argument].is_read_only = part.is_read_only;
                views.push(View { argument, buffer: memory, part });
                Ok(Value::Null)
            }
            image_type => {
                let home = Home { owner: id, start: 0 };
                let known = self.homes.iter().position(|known| known.owner == id);
                let index =
                    known.or_else(|| self.add_image(argument, memory, home, image_type, driver));
                let index = index.context("its image format is not known")?;
                let Memory { size, unwritten, .. } = &mut self.launch.memory[index];
                if part
                    .is_some_and(|part| part.owner == id && part.unwritten_in_owner == [part.range])
                {
                    *unwritten = Vec::from_iter(Some(0..*size));
                }
                Ok(Value::Memory { memory: index, offset: 0, size: *size })
            }
        }
    }

    /// Gives its index in the launch's memory.
    fn add_image(
        &mut self,
        argument: usize,
        object: Unowned<cl_mem>,
        home: Home,
        image_type: u32,
        driver: &Driver,
    ) -> Option<usize> {
        let live = object.live(driver);
        let [order, channel_type] = live.image_format()?.map(Constant);
        let sides = [live.width(), live.height(), live.depth(), live.array_size()]
            .map(|side| side.unwrap_or(0));
        let mut image =
            Image { image_type: Constant(image_type), order, channel_type, region: [1; 3] };
        // Drivers differ on what they say of a side that the image's type lacks, so that is set to 0.
        let has_side = image.sides().map(|side| side != 0);
        let sides = std::array::from_fn(|index| if has_side[index] { sides[index] } else { 0 });
        image.region = Image::region_of(sides);
        // SAFETY: the driver's own size of a pixel.
        let pieces = unsafe { Piece::of_image(object, image.region, live.pixel_size()?) }?;
        let size = image.size()?;
        let memory =
            self.add_memory(Some(argument), Storage::Image(image), home, pieces, Vec::new());
        if self.launch.memory[memory].size == size { Some(memory) } else { None }
    }

    /// Buffers that overlap become one item of memory. Each byte is read through an argument that
    /// has it, since the program may have released the owner.
    fn add_buffers(&mut self, views: &[View]) {
        let (first, mut pieces) = (&views[0], Vec::new());
        let (start, mut end) = (first.part.range.start, first.part.range.start);
        for View { buffer, part: Part { range, .. }, .. } in views {
            let (offset, length) = (end - range.start, range.end.saturating_sub(end));
            pieces.extend(Piece::of_buffer(*buffer, offset, length));
            end += length;
        }
        let unwritten = ranges_within(&first.part.unwritten_in_owner, start..end);
        let home = Home { owner: first.part.owner, start };
        let memory =
            self.add_memory(Some(first.argument), Storage::Buffer, home, pieces, unwritten);
        for View { argument, part: Part { range, .. }, .. } in views {
            let (offset, size) = (range.start - start, range.end - range.start);
            self.launch.arguments[*argument].value = Value::Memory { memory, offset, size };
        }
    }
}
