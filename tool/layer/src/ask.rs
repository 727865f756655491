//! The layer's own calls to the driver.

use crate::call::{Call, call_next, padded};
use crate::memory::address_of;
use ocl_loader_model::constants::*;
use ocl_loader_model::meaning::{Item, Kind, number};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

/// An object that the driver knows, for the length of the current call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Live(u64);

/// A query about an object, with the device or the argument's index that some queries take.
#[derive(Clone, Copy)]
pub struct Subject(Live, u64);

impl Live {
    /// # Safety
    /// The driver has made the object or just accepted it, and it has not been released since.
    #[inline]
    pub unsafe fn new(handle: u64) -> Self {
        Self(handle)
    }

    /// An object that a call which has succeeded was given as this argument.
    #[inline]
    pub fn accepted_by(call: &Call, index: usize) -> Option<Self> {
        let is_object = call.signature.parameters.get(index)?.item.kind().is_some();
        (is_object && call.has_succeeded()).then(|| Self(call.arguments()[index]))
    }

    pub fn each_made_by(call: &Call, filled: u64, wanted: Kind, mut visit: impl FnMut(Self)) {
        if call.signature.creates && call.has_succeeded() {
            call.each_output(filled, |kind, handle| {
                _ = (kind == wanted).then(|| visit(Self(handle)))
            });
        }
    }

    #[inline]
    pub fn handle(self) -> u64 {
        self.0
    }

    pub fn on(self, device: Self) -> Subject {
        Subject(self, device.0)
    }

    pub fn argument(self, index: u64) -> Subject {
        Subject(self, index)
    }
}

/// Queries are numbered by the function that takes them. True if that has a second argument.
#[inline]
fn function_for(query: cl_uint) -> (Slot, bool) {
    const STARTS: [(cl_uint, Slot, bool); 11] = [
        (CL_PROFILING_COMMAND_QUEUED, Slot::clGetEventProfilingInfo, false),
        (CL_EVENT_COMMAND_QUEUE, Slot::clGetEventInfo, false),
        (CL_KERNEL_WORK_GROUP_SIZE, Slot::clGetKernelWorkGroupInfo, true),
        (CL_KERNEL_ARG_ADDRESS_QUALIFIER, Slot::clGetKernelArgInfo, true),
        (CL_KERNEL_FUNCTION_NAME, Slot::clGetKernelInfo, false),
        (CL_PROGRAM_BUILD_STATUS, Slot::clGetProgramBuildInfo, true),
        (CL_PROGRAM_REFERENCE_COUNT, Slot::clGetProgramInfo, false),
        (CL_IMAGE_FORMAT, Slot::clGetImageInfo, false),
        (CL_MEM_TYPE, Slot::clGetMemObjectInfo, false),
        (CL_QUEUE_CONTEXT, Slot::clGetCommandQueueInfo, false),
        (CL_CONTEXT_REFERENCE_COUNT, Slot::clGetContextInfo, false),
    ];
    let found = STARTS.iter().find(|(start, ..)| query >= *start);
    found.map_or((Slot::clGetDeviceInfo, false), |(_, slot, has_second)| (*slot, *has_second))
}

/// Each query must be one for this kind of object.
pub trait Ask: Copy {
    fn subject(self) -> Subject;

    /// Gives the size of the whole answer.
    #[inline]
    fn ask(self, query: cl_uint, room: &mut [u8]) -> Option<usize> {
        let (Subject(Live(handle), second), mut size) = (self.subject(), 0_usize);
        let value = if room.is_empty() { 0 } else { address_of(room.as_mut_ptr()) };
        let (room, size_ret) = (room.len() as u64, address_of(&raw mut size));
        let (slot, arguments) = match function_for(query) {
            (slot, true) => (slot, [handle, second, query.into(), room, value, size_ret]),
            (slot, false) => (slot, [handle, query.into(), room, value, size_ret, 0]),
        };
        // SAFETY: a live object, and the room that is stated.
        (unsafe { call_next(slot, &padded(&arguments)) } == 0).then_some(size)
    }

    fn bytes(self, query: cl_uint) -> Option<Vec<u8>> {
        let mut bytes = vec![0; self.ask(query, &mut [])?];
        self.ask(query, &mut bytes).map(|_| bytes)
    }

    #[inline]
    fn number(self, query: cl_uint) -> Option<u64> {
        let mut room = [0; 8];
        let size = self.ask(query, &mut room)?;
        number(room.get(..size)?)
    }

    fn sizes(self, query: cl_uint) -> Vec<u64> {
        Item::of_type("usize").numbers(&self.bytes(query).unwrap_or_default()).collect()
    }

    fn text(self, query: cl_uint) -> Option<String> {
        Some(String::from_utf8_lossy(&self.bytes(query)?).trim_end_matches('\0').into())
    }

    fn objects(self, query: cl_uint) -> Vec<Live> {
        assert!(ENUMERATORS[&query.into()].answer.kind().is_some());
        self.sizes(query).into_iter().filter(|handle| *handle != 0).map(Live).collect()
    }

    fn object(self, query: cl_uint) -> Option<Live> {
        self.objects(query).pop()
    }
}

impl Ask for Subject {
    fn subject(self) -> Subject {
        self
    }
}

impl Ask for Live {
    #[inline]
    fn subject(self) -> Subject {
        Subject(self, 0)
    }
}

/// A reference of the layer's own.
pub struct Owned {
    pub live: Live,
    release: Slot,
}

impl Owned {
    /// # Safety
    /// The handle carries a reference that nobody else will give up, and `release` is for its kind.
    #[inline]
    pub unsafe fn new(handle: u64, release: Slot) -> Option<Self> {
        (handle != 0).then(|| Self { live: Live(handle), release })
    }

    #[inline]
    pub fn retain_event(event: Live) -> Option<Self> {
        // SAFETY: a live event, and then the reference that this adds.
        unsafe {
            (call_next(Slot::clRetainEvent, &padded(&[event.0])) == 0).then_some(())?;
            Self::new(event.0, Slot::clReleaseEvent)
        }
    }

    /// The same kernel from a private build, for a driver that keeps no names unless it is told to.
    pub fn with_argument_names(kernel: Live) -> Option<Self> {
        let program = kernel.object(CL_KERNEL_PROGRAM)?;
        let (context, device) =
            (program.object(CL_PROGRAM_CONTEXT)?, program.object(CL_PROGRAM_DEVICES)?);
        let options = program.on(device).text(CL_PROGRAM_BUILD_OPTIONS)?;
        let source = program.text(CL_PROGRAM_SOURCE).filter(|source| !source.is_empty())?;
        let texts =
            [source, options + " -cl-kernel-arg-info", kernel.text(CL_KERNEL_FUNCTION_NAME)?];
        let mut texts = texts.map(|text| text + "\0");
        let [source, options, name] = texts.each_mut().map(|text| address_of(text.as_mut_ptr()));
        let (mut source, mut device) = (source as usize, device.0 as usize);
        // SAFETY: live objects, lists of one item, and C strings that outlive the calls.
        unsafe {
            let call = |slot, arguments: &[u64]| call_next(slot, &padded(arguments));
            let copy =
                call(Slot::clCreateProgramWithSource, &[context.0, 1, address_of(&raw mut source)]);
            let copy = Self::new(copy, Slot::clReleaseProgram)?;
            call(Slot::clBuildProgram, &[copy.live.0, 1, address_of(&raw mut device), options]);
            Self::new(call(Slot::clCreateKernel, &[copy.live.0, name]), Slot::clReleaseKernel)
        }
    }
}

impl Drop for Owned {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the reference is ours.
        unsafe { call_next(self.release, &padded(&[self.live.0])) };
    }
}

/// The same for programs that are built from the same text in the same way, in any process.
pub fn digest(program: Live) -> u64 {
    let devices = program.objects(CL_PROGRAM_DEVICES);
    let builds = Vec::from_iter(devices.into_iter().map(|device| {
        (device.text(CL_DEVICE_NAME), program.on(device).text(CL_PROGRAM_BUILD_OPTIONS))
    }));
    let source = program.bytes(CL_PROGRAM_SOURCE).filter(|source| source.len() > 1);
    let binaries = source.is_none().then(|| program.sizes(CL_PROGRAM_BINARY_SIZES));
    let content = (source, binaries, program.text(CL_PROGRAM_KERNEL_NAMES), builds);
    BuildHasherDefault::<DefaultHasher>::new().hash_one(content)
}
