//! The Python frames of the calling thread.
//!
//! Bindings release the GIL around calls that may block, and taking it here could deadlock a correct
//! program. We need not: a thread's frames change only while it runs Python code, and they keep
//! their code objects alive, whose names and line tables never change. So we read them in place.

mod layout;
mod lines;
mod memory;

use super::MOST_FRAMES;
use layout::{Instruction, Layout};
use memory::{Memory, Pages};
use ocl_loader_model::api::{FunctionPointer, c_void};
use ocl_loader_os::SharedLibrary;
use ocl_loader_process::inside::{exported, image_range};
use ocl_loader_wire::Frame;
use rustc_hash::FxBuildHasher;
use std::ffi::{CStr, c_char, c_int};
use std::hash::BuildHasher;
use std::ops::Range;
use std::sync::OnceLock;

/// A CPython of a version that we know.
struct Interpreter {
    layout: Layout,
    /// Where its library, or the program that has it built in, is mapped.
    image: Range<usize>,
    // Neither of these two functions needs the GIL.
    is_initialized: extern "C" fn() -> c_int,
    this_thread_state: extern "C" fn() -> usize,
    // The addresses of the type objects.
    code_type: usize,
    bytes_type: usize,
}

static INTERPRETER: OnceLock<Interpreter> = OnceLock::new();

/// Looks for CPython in this process. To be called when the layer starts.
pub fn find_interpreter() -> Option<()> {
    // Other implementations of Python have CPython's functions, but not this variable.
    let runtime = exported(c"_PyRuntime")?;
    let function = |name| FunctionPointer::new(exported(name)? as *const c_void);
    if let Some(library) = SharedLibrary::containing(runtime) {
        library.keep_loaded();
    }
    // SAFETY: the functions have these types in every version, and the version is a C string.
    let interpreter = unsafe {
        let version = function(c"Py_GetVersion")?.cast::<extern "C" fn() -> *const c_char>()();
        let is_initialized = function(c"Py_IsInitialized")?;
        Interpreter {
            layout: Layout::of(CStr::from_ptr(version).to_str().ok()?)?,
            image: image_range(is_initialized.address())?,
            is_initialized: is_initialized.cast(),
            this_thread_state: function(c"PyGILState_GetThisThreadState")?.cast(),
            code_type: exported(c"PyCode_Type")?,
            bytes_type: exported(c"PyBytes_Type")?,
        }
    };
    INTERPRETER.set(interpreter).ok()
}

/// Whether this address is in the interpreter's own code.
pub fn is_interpreter(address: usize) -> bool {
    INTERPRETER.get().is_some_and(|interpreter| interpreter.image.contains(&address))
}

/// A string object's characters, each of `width` bytes.
#[derive(Hash)]
struct Text<'a> {
    bytes: &'a [u8],
    width: usize,
}

impl Text<'_> {
    fn decode(&self) -> String {
        let code_point =
            |unit: &[u8]| unit.iter().rfold(0, |sum, byte| sum << 8 | u32::from(*byte));
        let characters = self.bytes.chunks(self.width).map(code_point).map(char::from_u32);
        characters.map(|character| character.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
    }
}

/// What a frame is executing.
struct Position<'a> {
    file: Text<'a>,
    function: Text<'a>,
    first_line: i32,
    line_table: &'a [u8],
    /// In the bytecode, in bytes.
    offset: usize,
}

impl Position<'_> {
    /// By content, since a notebook's next cell often gets the addresses of the last one.
    #[inline]
    fn fingerprint(&self) -> u64 {
        const MOST_HASHED: usize = 128;
        let Self { file, function, first_line, line_table, offset } = self;
        let start = &line_table[..line_table.len().min(MOST_HASHED)];
        FxBuildHasher.hash_one((file, function, first_line, line_table.len(), start, offset))
    }
}

#[derive(Default)]
pub struct Reader {
    pages: Pages,
    /// The fingerprints of the frames that were last read.
    seen: Vec<u64>,
    /// The frames were not as the layout says, so this build of Python is left alone.
    has_given_up: bool,
}

impl Reader {
    /// `None` if the thread has no Python frames that we can read.
    #[inline]
    pub fn fingerprint(&mut self) -> Option<u64> {
        self.read(INTERPRETER.get()?, |_| {})?;
        if self.seen.is_empty() { None } else { Some(FxBuildHasher.hash_one(&self.seen)) }
    }

    /// Innermost first.
    pub fn describe(&mut self) -> Vec<Frame> {
        let mut frames = Vec::new();
        let Some(interpreter) = INTERPRETER.get() else { return frames };
        let outcome = self.read(interpreter, |position| {
            let Position { file, function, first_line, line_table, offset } = position;
            let line = (interpreter.layout.find_line)(line_table, *first_line, *offset);
            let (file, function) = (file.decode(), function.decode());
            // Frames without a line are the interpreter's own glue.
            frames.extend(line.map(|line| Frame::Python { file, function, line }));
        });
        if outcome.is_some() { frames } else { Vec::new() }
    }

    /// Visits each position once, also if a recursion repeats it.
    fn read(&mut self, interpreter: &Interpreter, mut visit: impl FnMut(&Position)) -> Option<()> {
        // Python frees the states of other threads while it shuts down.
        if self.has_given_up || (interpreter.is_initialized)() == 0 {
            return None;
        }
        let state = (interpreter.this_thread_state)();
        if state == 0 {
            return None;
        }
        self.seen.clear();
        // SAFETY: the walk starts from this thread's own state.
        let memory = unsafe { Memory::new(&self.pages) };
        let outcome = Frames { interpreter, memory }.walk(state, |position| {
            let fingerprint = position.fingerprint();
            if !self.seen.contains(&fingerprint) {
                self.seen.push(fingerprint);
                visit(position);
            }
        });
        self.has_given_up = outcome.is_none();
        outcome
    }
}

/// Follows the interpreter's structures. Each function gives `None` where those make no sense.
struct Frames<'a> {
    interpreter: &'a Interpreter,
    memory: Memory<'a>,
}

impl<'a> Frames<'a> {
    fn walk(&self, thread_state: usize, mut visit: impl FnMut(&Position)) -> Option<()> {
        let layout = &self.interpreter.layout;
        let mut path = layout.current_frame.iter();
        let mut frame = path.try_fold(thread_state, |from, field| self.word(from, *field))?;
        for _ in 0..MOST_FRAMES {
            if frame == 0 {
                break;
            }
            let owner = match layout.owner {
                Some(field) => self.memory.read::<u8>(frame, field)?,
                None => 0,
            };
            if owner < layout::FIRST_NATIVE_OWNER {
                visit(&self.position(frame)?);
            }
            frame = self.word(frame, layout.previous)?;
        }
        Some(())
    }

    #[inline]
    fn word(&self, object: usize, field: usize) -> Option<usize> {
        self.memory.read(object, field)
    }

    /// The address of an object's fields, if it has that type.
    #[inline]
    fn fields(&self, object: usize, wanted_type: Option<usize>) -> Option<usize> {
        let fields = object.checked_add(self.interpreter.layout.header)?;
        // The type is the header's last word.
        let actual_type = self.word(fields - size_of::<usize>(), 0)?;
        if wanted_type.is_none_or(|wanted| wanted == actual_type) { Some(fields) } else { None }
    }

    #[inline]
    fn position(&self, frame: usize) -> Option<Position<'a>> {
        let Interpreter { layout, code_type, bytes_type, .. } = self.interpreter;
        let code = self.word(frame, layout.code)? & !layout::TAG_BITS;
        let code = self.fields(code, Some(*code_type))?;
        let table = self.fields(self.word(code, layout.line_table)?, Some(*bytes_type))?;
        Some(Position {
            file: self.text(self.word(code, layout.file)?)?,
            function: self.text(self.word(code, layout.function)?)?,
            first_line: self.memory.read(code, layout.first_line)?,
            line_table: self.memory.bytes(table, layout::BYTES_DATA, self.word(table, 0)?)?,
            offset: self.offset(frame, code)?,
        })
    }

    #[inline]
    fn offset(&self, frame: usize, code: usize) -> Option<usize> {
        let (pointer, start) = match self.interpreter.layout.instruction {
            Instruction::Index { field, size } => {
                return Some(self.memory.read::<i32>(frame, field)?.max(0) as usize * size);
            }
            Instruction::Pointer { field, bytecode } => (self.word(frame, field)?, code + bytecode),
            Instruction::InThreadsCopy { field, copy_index, copies } => {
                let index = self.memory.read::<u32>(frame, copy_index)? as usize;
                // The list of copies starts with its length.
                let copy = self.word(self.word(code, copies)?, (1 + index) * size_of::<usize>())?;
                (self.word(frame, field)?, copy)
            }
        };
        Some(pointer.saturating_sub(start))
    }

    #[inline]
    fn text(&self, object: usize) -> Option<Text<'a>> {
        let (layout, fields) = (&self.interpreter.layout, self.fields(object, None)?);
        let state =
            self.memory.read::<u64>(fields, layout::STRING_STATE)? >> layout.string_kind_bit;
        let (width, is_compact, is_ascii) = (state as usize & 7, state & 8 != 0, state & 16 != 0);
        // An instance of a subclass of `str` keeps its characters elsewhere.
        if !is_compact {
            return Some(Text { bytes: b"?", width: 1 });
        }
        if !width.is_power_of_two() {
            return None;
        }
        let length = self.word(fields, 0)?.checked_mul(width)?;
        let data = if is_ascii { layout.ascii_data } else { layout.other_data };
        Some(Text { bytes: self.memory.bytes(fields, data, length)?, width })
    }
}
