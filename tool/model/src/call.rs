//! One call of any function.

use crate::api::*;
use crate::{List, ProgramMemory};

/// The arguments of a call, each widened to 64 bits.
pub type Words = [u64; MOST_PARAMETERS];

#[derive(Clone, Copy)]
pub struct Call {
    pub function: Function,
    pub words: Words,
    /// What the function returned, once it has.
    pub result: u64,
    pub status: cl_int,
    /// How many items the driver has for the output list, if the function has one.
    pub output_count: u64,
    /// Whether the driver has had the call. The layer answers a few calls in its place.
    pub is_forwarded: bool,
}

/// The last arguments of a `clGet*Info` call.
#[derive(Clone, Copy)]
pub struct InfoQuery {
    pub query: cl_uint,
    pub value_size: u64,
    pub value: Pointer,
    pub size_ret: Pointer,
}

impl Call {
    #[inline(always)]
    pub fn new(function: Function, arguments: &[u64]) -> Self {
        let words = std::array::from_fn(|index| arguments.get(index).copied().unwrap_or(0));
        Self {
            function,
            words,
            result: 0,
            status: CL_SUCCESS,
            output_count: 0,
            is_forwarded: false,
        }
    }

    #[inline]
    pub fn signature(&self) -> &'static Signature {
        self.function.signature()
    }

    /// The arguments by name, for a pattern such as `Args::clFinish { queue }`.
    #[inline(always)]
    pub fn args(&self) -> Args {
        Args::new(self.function, &self.words)
    }

    #[inline]
    pub fn has_succeeded(&self) -> bool {
        self.status == CL_SUCCESS
    }

    /// Whether the driver itself has carried the call out, which proves that its objects exist.
    /// Unlike [`Self::has_succeeded`], it is false for a NULL result, and if the layer has
    /// answered.
    #[inline]
    pub fn is_accepted(&self) -> bool {
        let is_null_result = self.signature().result.is_some() && self.result == 0;
        self.is_forwarded && self.has_succeeded() && !is_null_result
    }

    pub fn info_query(&self) -> Option<InfoQuery> {
        let Signature { query, parameters, .. } = self.signature();
        let [.., value_size, value, size_ret] = self.words[..parameters.len()] else { return None };
        if !matches!(parameters.last()?.passing, Passing::Output(_)) {
            return None;
        }
        Some(InfoQuery {
            query: self.words[(*query)?] as cl_uint,
            value_size,
            value: Pointer(value),
            size_ret: Pointer(size_ret),
        })
    }

    /// The type of the items of the parameter with this index.
    #[inline]
    pub fn value_type(&self, index: usize) -> ValueType {
        let signature = self.signature();
        signature.value_type(index, signature.query.map_or(0, |query| self.words[query]))
    }

    /// How many bytes the pointer with this index leads to, unless a 0 marks their end.
    #[inline]
    pub fn extent(&self, index: usize) -> Option<u64> {
        let parameter = &self.signature().parameters[index];
        let (Passing::Input(length) | Passing::Output(length)) = parameter.passing else {
            return None;
        };
        let count = match length {
            Length::One => 1,
            Length::Fixed(count) => count as u64,
            Length::Given(count) => self.words[count],
            Length::Filled { room, .. } => self.words[room].min(self.output_count),
            Length::Terminated => return None,
        };
        Some(count.saturating_mul(parameter.value_type.size as u64))
    }

    /// Visits the handles that are not NULL in one parameter, be that one handle or a list.
    #[inline]
    pub fn each_handle_in(
        &self,
        index: usize,
        memory: &impl ProgramMemory,
        mut visit: impl FnMut(AnyHandle),
    ) {
        let Some(kind) = self.value_type(index).kind() else { return };
        let mut visit = |address| {
            if address != 0 {
                visit(AnyHandle { kind, address })
            }
        };
        match self.extent(index) {
            None => visit(self.words[index]),
            Some(bytes) => List::new(Pointer(self.words[index]), bytes / POINTER_SIZE as u64)
                .for_each(memory, visit),
        }
    }

    /// Visits the handles that the call is given, each with the index of its parameter.
    #[inline]
    pub fn each_input(&self, memory: &impl ProgramMemory, mut visit: impl FnMut(usize, AnyHandle)) {
        for (index, parameter) in self.signature().parameters.iter().enumerate() {
            if parameter.value_type.kind().is_some()
                && !matches!(parameter.passing, Passing::Output(_))
            {
                self.each_handle_in(index, memory, |handle| visit(index, handle));
            }
        }
    }

    /// The handle that the function has returned.
    #[inline]
    pub fn returned_handle(&self) -> Option<AnyHandle> {
        let kind = self.signature().result?.kind()?;
        if self.result == 0 { None } else { Some(AnyHandle { kind, address: self.result }) }
    }

    /// The event that a command has given to the program.
    #[inline]
    pub fn event(&self, memory: &impl ProgramMemory) -> Option<cl_event> {
        let event_ret = Pointer(self.words[self.signature().event_ret?]);
        memory.read_word(event_ret).filter(|event| *event != 0).map(cl_event::from_address)
    }

    /// Visits the handles that a call which has succeeded gives to the program.
    #[inline]
    pub fn each_output(&self, memory: &impl ProgramMemory, mut visit: impl FnMut(AnyHandle)) {
        self.returned_handle().into_iter().for_each(&mut visit);
        for (index, parameter) in self.signature().parameters.iter().enumerate() {
            if matches!(parameter.passing, Passing::Output(_)) && self.words[index] != 0 {
                self.each_handle_in(index, memory, &mut visit);
            }
        }
    }

    /// The object that the call is about: its very first argument, if that is a handle.
    #[inline]
    pub fn subject(&self) -> Option<AnyHandle> {
        let first = self.signature().parameters.first()?;
        if first.passing != Passing::ByValue {
            return None;
        }
        Some(AnyHandle { kind: first.value_type.kind()?, address: self.words[0] })
    }

    /// The first handle of this type in any position, such as the kernel of a launch.
    pub fn first<H: TypedHandle>(&self) -> Option<H> {
        let is_it = |parameter: &Parameter| {
            parameter.passing == Passing::ByValue && parameter.value_type.kind() == Some(H::KIND)
        };
        Some(H::from_address(self.words[self.signature().parameters.iter().position(is_it)?]))
    }
}
