//! A made-up program on a driver that accepts every call.

pub use ocl_loader_model::api::Function::*;
use ocl_loader_model::api::*;
use ocl_loader_model::hazards::{Hazard, Obstacle};
use ocl_loader_model::limits::ContextLimits;
use ocl_loader_model::objects::{Fact, Misuse};
use ocl_loader_model::state::Intent;
use ocl_loader_model::{Call, Caller, ProgramMemory, Site, State};

/// Addresses are offsets here.
#[derive(Default)]
pub struct Heap(Vec<u8>);

impl ProgramMemory for Heap {
    fn read_bytes(&self, from: Pointer, into: &mut [u8]) -> bool {
        let found = self.0.get(from.0 as usize..).and_then(|rest| rest.get(..into.len()));
        found.filter(|_| !from.is_null()).map(|bytes| into.copy_from_slice(bytes)).is_some()
    }
}

#[derive(Default)]
pub struct Program {
    pub state: State,
    pub heap: Heap,
    pub thread: u32,
    /// The status of the next call, and what the driver says about it.
    pub status: cl_int,
    pub facts: Vec<Fact>,
    pub last_call: Option<Call>,
    hazards: Vec<Hazard>,
    /// The address that the driver gave last.
    pub last_handle: u64,
    pub context: u64,
    calls: u32,
}

impl Program {
    pub fn new() -> Self {
        Self::with_limits(ContextLimits::default())
    }

    pub fn with_limits(limits: ContextLimits) -> Self {
        let mut program = Self { last_handle: 1 << 20, ..Self::default() };
        program.store(&[0]);
        program.facts = vec![Fact::Context(limits.into())];
        program.context = program.create(clCreateContext, &[]);
        program
    }

    /// Gives the address of a list of words.
    pub fn store(&mut self, words: &[u64]) -> u64 {
        let address = self.heap.0.len() as u64;
        self.heap.0.extend(words.iter().flat_map(|word| (*word as usize).to_ne_bytes()));
        if words.is_empty() { 0 } else { address }
    }

    /// Gives the address of a C string.
    pub fn text(&mut self, text: &str) -> u64 {
        let address = self.heap.0.len() as u64;
        self.heap.0.extend(text.bytes().chain([0]));
        address
    }

    pub fn misuses(&self, function: Function, arguments: &[u64]) -> Vec<Misuse> {
        let call = Call::new(function, arguments);
        self.state.objects.misuses(&call, &call.effect(&self.heap), &self.heap)
    }

    /// Each call has the next site.
    pub fn call(&mut self, function: Function, arguments: &[u64]) -> Intent {
        self.calls += 1;
        let (mut call, caller) = (
            Call::new(function, arguments),
            Caller { thread: self.thread, site: Site(self.calls) },
        );
        let effect = call.effect(&self.heap);
        let mut intent = Intent::default();
        intent.caller = caller;
        self.state.before(&call, &effect, &self.heap, &mut intent);
        (call.status, call.is_forwarded) = (std::mem::take(&mut self.status), true);
        call.result = if call.has_succeeded() { self.last_handle } else { 0 };
        self.state.after(&call, &effect, &self.heap, &mut intent, &std::mem::take(&mut self.facts));
        self.hazards.extend(&intent.hazards);
        self.last_call = Some(call);
        intent
    }

    pub fn create(&mut self, function: Function, arguments: &[u64]) -> u64 {
        self.last_handle += 1 << 12;
        self.call(function, arguments);
        self.last_handle
    }

    pub fn queue(&mut self, is_in_order: bool) -> u64 {
        self.create(clCreateCommandQueue, &[self.context, 1, (!is_in_order).into()])
    }

    pub fn buffer(&mut self, flags: u64) -> u64 {
        self.create(clCreateBuffer, &[self.context, flags, 1024])
    }

    pub fn kernel_on(&mut self, buffer: u64) -> u64 {
        let (kernel, value) = (self.create(clCreateKernel, &[0]), self.store(&[buffer]));
        self.call(clSetKernelArg, &[kernel, 0, POINTER_SIZE as u64, value]);
        kernel
    }

    /// `arguments` end before the wait list. Gives the command's event.
    pub fn enqueue(
        &mut self,
        function: Function,
        arguments: &[u64],
        waits: &[u64],
    ) -> (u64, Intent) {
        self.last_handle += 1 << 12;
        let tail = [waits.len() as u64, self.store(waits), self.store(&[self.last_handle])];
        (self.last_handle, self.call(function, &[arguments, &tail].concat()))
    }

    pub fn fill(
        &mut self,
        queue: u64,
        buffer: u64,
        bytes: std::ops::Range<u64>,
        waits: &[u64],
    ) -> u64 {
        self.enqueue(
            clEnqueueFillBuffer,
            &[queue, buffer, 0, 1, bytes.start, bytes.end - bytes.start],
            waits,
        )
        .0
    }

    pub fn wait(&mut self, event: u64) -> Intent {
        let list = self.store(&[event]);
        self.call(clWaitForEvents, &[1, list])
    }

    /// Those that have become certain since this was last called.
    pub fn take_hazards(&mut self) -> Vec<Hazard> {
        std::mem::take(&mut self.hazards)
    }

    /// How many of those are between two commands, and how many are with a mapping.
    pub fn conflicts(&mut self) -> [usize; 2] {
        let all = self.take_hazards();
        let mapped = all.iter().filter(|it| matches!(it.earlier, Obstacle::Mapping(_))).count();
        [all.len() - mapped, mapped]
    }
}
