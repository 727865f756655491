//! The messages that the audit library writes to the doctor's named pipe.
//!
//! `tool/process` compiles this file too.

/// Holds the path of the pipe.
pub const PIPE_VARIABLE: &str = "OCL_LOADER_AUDIT_PIPE";
pub const LIBRARY: &str = "libocl_audit.so";

/// With its header, a message stays within `PIPE_BUF`, so those of two processes never mix.
pub const TEXT_LIMIT: usize = 4000;

/// `length` bytes of text follow it.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Header {
    pub kind: u32,
    pub length: u32,
    /// Differs from one `exec` to the next. It tells apart processes that have the same number.
    pub image: u32,
    pub process: u32,
    /// Who sent the message before this one. In the first message after a `fork`, an ancestor.
    pub previous_process: u32,
    /// How many messages came before this one, those before a `fork` included.
    pub sequence: u32,
    /// Identifies a loaded file, by the low half of the address of its `link_map`.
    pub object: u32,
    pub detail: u32,
}

/// The values of [`Header::kind`].
pub mod kind {
    /// A program starts. The text is its `argv[0]`.
    pub const START: u32 = 1;
    /// The path of the program's file.
    pub const EXECUTABLE: u32 = 2;
    /// One `NAME=value` of the environment that the program started with.
    pub const VARIABLE: u32 = 3;
    /// The working folder, for the search that follows.
    pub const FOLDER: u32 = 4;
    /// `la_objsearch`: the object asks for a name, or a path is tried. The detail is the flag.
    pub const SEARCH: u32 = 5;
    /// `la_objopen`: the object is mapped, from the file that the text names.
    pub const OPEN: u32 = 6;
    /// `la_objclose`, unless the process is ending.
    pub const CLOSE: u32 = 7;
    /// `la_activity`: all the files of the program, or of one `dlopen`, have been mapped.
    pub const CONSISTENT: u32 = 8;
    /// `la_preinit`: the program has been linked, and `main` is next.
    pub const RUNNING: u32 = 9;
    /// The next piece of a text that is longer than [`TEXT_LIMIT`](super::TEXT_LIMIT).
    pub const MORE: u32 = 10;
    /// The process is about to run this program. This and the next are outside the sequence.
    pub const EXEC: u32 = 11;
    pub const EXEC_FAILED: u32 = 12;
    /// One of the first arguments after `argv[0]`, among which an interpreter has its script.
    pub const ARGUMENT: u32 = 13;
}
