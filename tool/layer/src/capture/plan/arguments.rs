//! The values of a launch's arguments, with the buffers and images among them.

use super::Plan;
use crate::check::parameters;
use crate::driver::{KernelParameter, Live, Owned, Piece};
use crate::process;
use anyhow::{Context, Result, bail};
use ocl_loader_capture::format::{Argument, Constant, Image, Storage, Value};
use ocl_loader_model::ObjectId;
use ocl_loader_model::api::*;
use ocl_loader_model::details::{self, ArgumentValue};
use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

/// A buffer that is an argument, as a range of the object that owns its bytes.
struct View {
    argument: usize,
    object: Arc<Owned<cl_mem>>,
    owner: ObjectId,
    range: Range<u64>,
}

/// The argument's name and type, where the driver tells them. Its value is yet to be filled in.
fn declared(parameter: Option<&KernelParameter>) -> Argument {
    let known = |text: &str| (!text.is_empty()).then(|| text.to_owned());
    Argument {
        // PoCL puts a prefix before a name such as `all`, which is also a built-in function's.
        name: parameter.and_then(|it| known(it.name.strip_prefix("_cl_").unwrap_or(&it.name))),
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
    views.sort_by_key(|view| (view.owner, view.range.start, Reverse(view.range.end)));
    let mut groups: Vec<Vec<View>> = Vec::new();
    for view in views {
        let overlaps =
            |earlier: &View| earlier.owner == view.owner && view.range.start < earlier.range.end;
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
        kernel: Live<cl_kernel>,
        arguments: &[details::Argument],
    ) -> Result<()> {
        let (parameters, mut views) = (parameters::all(kernel).unwrap_or_default(), Vec::new());
        for (index, argument) in arguments.iter().enumerate() {
            let parameter = parameters.get(index);
            // Pushed first, since its memory's files are named after it.
            self.launch.arguments.push(declared(parameter));
            self.launch.arguments[index].value = self
                .value_of(index, argument, parameter, &mut views)
                .with_context(|| parameters::label(index as u32, parameter))?;
        }
        overlapping(views).iter().for_each(|group| self.add_buffers(group));
        Ok(())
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
            ArgumentValue::Pointer { address, .. } => self
                .add_pointer(index, address)
                .context("it points to memory whose size is not known"),
            // A number may by chance equal the handle of an object.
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
            return sampler_value(sampler.live()).context("the driver does not describe it");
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
        let mut image =
            Image { image_type: Constant(image_type), order, channel_type, region: [1; 3] };
        // Drivers differ on what they say of a side that the image's type lacks, so that is set to 0.
        let has_side = image.sides().map(|side| side != 0);
        let sides = std::array::from_fn(|index| if has_side[index] { sides[index] } else { 0 });
        image.region = Image::region_of(sides);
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
    fn add_buffers(&mut self, views: &[View]) {
        let (first, mut pieces) = (&views[0], Vec::new());
        let (start, mut end) = (first.range.start, first.range.start);
        for View { object, range, .. } in views {
            let (offset, length) = (end - range.start, range.end.saturating_sub(end));
            pieces.extend(Piece::of_buffer(object.clone(), offset, length));
            end += length;
        }
        let unwritten = process::with(|process| process.state.unwritten(first.owner, start..end))
            .unwrap_or_default();
        let memory = self.add_memory(Some(first.argument), Storage::Buffer, pieces, unwritten);
        for View { argument, range, .. } in views {
            let (offset, size) = (range.start - start, range.end - range.start);
            self.launch.arguments[*argument].value = Value::Memory { memory, offset, size };
        }
    }
}
