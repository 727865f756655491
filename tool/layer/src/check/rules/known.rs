//! What the rules need to know beyond the model. The driver is asked once, when an object is made.

use crate::call::Intercepted;
use crate::driver::{DeviceLimits, ImageLayout, KernelLimits, Live, Version};
use crate::process::{self, Process};
use ocl_loader_model::api::*;
use ocl_loader_model::details::NameId;
use ocl_loader_model::effect::{Creation, ImageFormat};
use ocl_loader_model::{Effect, ObjectId};
use rustc_hash::FxHashMap;
use slotmap::SecondaryMap;
use std::sync::Arc;

pub struct Context {
    pub platform_version: Option<Version>,
    pub devices: Vec<DeviceLimits>,
    /// By the flags and the type of image that the program has asked for.
    pub image_formats: FxHashMap<(u64, u32), Vec<ImageFormat>>,
}

#[derive(Default)]
struct Program {
    is_from_source: bool,
    /// Of its latest build. Some libraries make a new kernel object for every launch.
    kernels: FxHashMap<NameId, Arc<KernelLimits>>,
}

enum Entry {
    Context(Box<Context>),
    Queue { has_profiling: bool },
    Program(Box<Program>),
    Kernel(Arc<KernelLimits>),
    Image(Box<ImageLayout>),
    Event { queue: ObjectId },
    UserEvent { is_set: bool },
}

#[derive(Default)]
pub struct Known {
    /// An entry makes way when the model has forgotten its object.
    entries: SecondaryMap<ObjectId, Entry>,
    context_count: u64,
    pub has_user_events: bool,
    /// The negative status that the program has last given to a user event.
    pub cancellation: Option<cl_int>,
}

impl Known {
    #[inline]
    pub fn has_several_contexts(&self) -> bool {
        self.context_count > 1
    }

    #[inline]
    pub fn context(&self, id: ObjectId) -> Option<&Context> {
        if let Entry::Context(context) = self.entries.get(id)? { Some(context) } else { None }
    }

    #[inline]
    pub fn kernel(&self, id: ObjectId) -> Option<&KernelLimits> {
        if let Entry::Kernel(kernel) = self.entries.get(id)? { Some(kernel) } else { None }
    }

    #[inline]
    pub fn image(&self, id: ObjectId) -> Option<&ImageLayout> {
        if let Entry::Image(image) = self.entries.get(id)? { Some(image) } else { None }
    }

    #[inline]
    pub fn queue_of(&self, event: ObjectId) -> Option<ObjectId> {
        if let Entry::Event { queue } = self.entries.get(event)? { Some(*queue) } else { None }
    }

    /// `None` unless it is a user event.
    pub fn is_user_event_set(&self, id: ObjectId) -> Option<bool> {
        if let Entry::UserEvent { is_set } = self.entries.get(id)? { Some(*is_set) } else { None }
    }

    pub fn lacks_profiling(&self, queue: ObjectId) -> bool {
        matches!(self.entries.get(queue), Some(Entry::Queue { has_profiling: false }))
    }

    pub fn is_from_source(&self, program: ObjectId) -> bool {
        matches!(self.entries.get(program), Some(Entry::Program(program)) if program.is_from_source)
    }

    fn program_mut(&mut self, id: ObjectId) -> Option<&mut Program> {
        if let Entry::Program(program) = self.entries.get_mut(id)? { Some(program) } else { None }
    }
}

#[inline]
fn put(process: &mut Process, object: impl Into<AnyHandle>, entry: Entry) -> Option<Entry> {
    process.check.known.entries.insert(process.state.objects.find(object)?, entry)
}

/// Notes what an accepted call has changed, once the rules have seen it.
#[inline]
pub fn note(process: &mut Process, call: &Intercepted) -> Option<()> {
    match call.effect {
        Effect::Enqueue(ref command) => {
            let event = call.event(&call.memory)?;
            let queue = process.state.objects.find(command.queue)?;
            put(process, event, Entry::Event { queue });
        }
        Effect::SetUserEvent(event) => _ = put(process, event, Entry::UserEvent { is_set: true }),
        Effect::Create(Creation::UserEvent) => {
            process.check.known.has_user_events = true;
            put(process, call.returned_handle()?, Entry::UserEvent { is_set: false });
        }
        Effect::Create(Creation::Queue { flags, .. }) => {
            let has_profiling = flags & CL_QUEUE_PROFILING_ENABLE != 0;
            put(process, call.returned_handle()?, Entry::Queue { has_profiling });
        }
        Effect::Create(_) => {
            let program = call.returned_handle().filter(|made| made.kind == Kind::Program)?;
            let is_from_source = call.function == Function::clCreateProgramWithSource;
            put(
                process,
                program,
                Entry::Program(Program { is_from_source, ..<_>::default() }.into()),
            );
        }
        Effect::Build { program, .. } => {
            process.check.known.program_mut(process.state.objects.find(program)?)?.kernels.clear()
        }
        _ => {}
    }
    Some(())
}

/// Asks the driver about the objects that the call has made, which the model must know by now.
#[inline]
pub fn learn(call: &Intercepted) {
    let Effect::Create(creation) = call.effect else { return };
    match creation {
        Creation::Kernels | Creation::KernelCopy(_) => {
            call.each_made(|kernel| _ = learn_kernel(kernel))
        }
        Creation::Image { flags, shape, .. } => {
            learn_formats(call, flags, shape.image_type);
            call.each_made(learn_image);
        }
        Creation::Plain => {
            call.each_made(learn_context);
            call.each_made(learn_image);
        }
        _ => {}
    }
}

fn learn_context(context: Live<cl_context>) {
    let devices = context.devices();
    let known = Context {
        platform_version: devices.first().and_then(|device| device.platform_version()),
        devices: devices.into_iter().filter_map(Live::<cl_device_id>::limits).collect(),
        image_formats: FxHashMap::default(),
    };
    process::with(|process| {
        process.check.known.context_count += 1;
        put(process, context.handle(), Entry::Context(known.into()));
    });
}

fn learn_image(memory: Live<cl_mem>) {
    if let Some(layout) = memory.image_layout() {
        process::with(|process| put(process, memory.handle(), Entry::Image(layout.into())));
    }
}

fn learn_formats(call: &Intercepted, flags: u64, image_type: u32) -> Option<()> {
    let (context, key) = (call.live_argument::<cl_context>()?, (flags, image_type));
    let id = process::with(|process| {
        let id = process.state.objects.find(context.handle())?;
        (!process.check.known.context(id)?.image_formats.contains_key(&key)).then_some(id)
    })??;
    let formats = context.image_formats(flags, image_type)?;
    process::with(|process| {
        if let Some(Entry::Context(context)) = process.check.known.entries.get_mut(id) {
            context.image_formats.insert(key, formats);
        }
    })
}

fn learn_kernel(kernel: Live<cl_kernel>) -> Option<()> {
    let (program, name, is_from_source, earlier) = process::with(|process| {
        let objects = &process.state.objects;
        let id = objects.find(kernel.handle())?;
        let (program, name) = (objects.get(id)?.parent?, objects.kernel(id)?.name);
        let known = process.check.known.program_mut(program)?;
        let earlier = known.kernels.get(&name).filter(|_| name != NameId::default());
        Some((program, name, known.is_from_source, earlier.cloned()))
    })??;
    let limits = earlier.or_else(|| kernel.limits(is_from_source).map(Arc::new))?;
    process::with(|process| {
        process.check.known.program_mut(program)?.kernels.insert(name, limits.clone());
        put(process, kernel.handle(), Entry::Kernel(limits))
    });
    Some(())
}
