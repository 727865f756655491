//! Rewrites a kernel's source so that it checks itself, on any device.
//!
//! Source goes in. Out come a checked source and a table of its *sites*, the expressions that are
//! checked. This crate never calls a driver, and has no parser of C: `clang` preprocesses and parses,
//! as an outside program, and the text is edited at the offsets in its syntax tree. So `in[i + 1]`
//! becomes `CHK_AT(in[i + 1], ...)`, a macro in `runtime/`, which logs a bad access and sends it to
//! spare bytes.
//!
//! ```no_run
//! use ocl_loader_instrument::{BuildOptions, Clang, DeviceMacros, Program, Variant};
//!
//! let source = b"kernel void copy(global int *a) { a[0] = a[1]; }";
//! let (options, device) = (BuildOptions::default(), DeviceMacros::default());
//! let program = Program::parse(&Clang::find()?, source, &options, &device)?;
//! let checked = program.instrument("copy", Variant::default())?;
//! assert_eq!(checked.sites.len(), 2);
//! # anyhow::Ok(())
//! ```
//!
//! The checked kernel has three more parameters, which [`protocol`] describes.

#![forbid(unsafe_code)]

mod ast;
mod clang;
mod edits;
mod layout;
mod macros;
mod options;
mod parameters;
pub mod protocol;
mod rewrite;
mod source;
mod types;

pub use clang::Clang;
pub use layout::{Field, Layout};
pub use macros::{DeviceMacros, Question};
pub use options::BuildOptions;
pub use parameters::{ImageAccess, Parameter};
pub use source::Place;
pub use types::Space;

use anyhow::Result;
use ast::{Kind, Node};
use serde::{Deserialize, Serialize};
use source::Source;
use types::Types;

/// A source that clang has parsed.
pub struct Program {
    source: Source,
    unit: Node,
    types: Types,
    has_generic_pointers: bool,
}

/// How a kernel is rewritten. The default makes the usual checks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Variant {
    /// Also logs where a NaN or an infinity is stored, and where a NaN is converted to an integer.
    pub finds_nan: bool,
    /// Logs what may explain a result that changes between runs: reads of unwritten memory, and
    /// races in global memory. Races in local memory are not looked for then. It needs
    /// [`Adaptations::logs_accesses`] and [`Adaptations::has_global_table`].
    pub explains: bool,
    /// Looks for divergent barriers. That adds barriers of its own.
    pub takes_votes: bool,
    /// Changes no source, only the options of its build.
    pub is_unoptimized: bool,
    pub adaptations: Adaptations,
}

/// What only some launches need, and would slow down all others. A first run tells which.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Adaptations {
    /// Logs each bad access. Otherwise the log only says that there was one, which takes no branch.
    pub logs_accesses: bool,
    /// A cell in the table of races stands for one byte, and not for four.
    pub has_byte_cells: bool,
    /// That table is a buffer with a part for each group, and not local memory.
    pub has_global_table: bool,
    /// The size of a work-group. Told that, a compiler keeps within the registers that it can have.
    pub group_size: Option<[u64; 3]>,
}

impl Adaptations {
    pub fn bytes_per_cell(self) -> u64 {
        if self.has_byte_cells { 1 } else { 4 }
    }
}

pub struct Checked {
    pub source: String,
    pub sites: Vec<Site>,
    /// The kernel's parameters, and then its variables.
    pub objects: Vec<Object>,
    pub traits: Traits,
}

/// What is known of a kernel from its source.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Traits {
    /// What is not checked, and why.
    pub gaps: Vec<String>,
    pub tracks_local_races: bool,
    /// Whether a condition decides if a barrier is reached, so that a run with votes has a use.
    pub needs_votes: bool,
    /// Whether it may rightly give other results when its work-items run in another order.
    pub depends_on_order: bool,
    pub uses_atomics: bool,
    /// The numbers of the objects that start with a filler in place of what they happen to hold.
    pub filled_objects: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Site {
    pub place: Place,
    /// `None` for what is no access, such as a barrier.
    pub access: Option<Use>,
}

/// What an access does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Use {
    Read,
    Write,
    /// A read and a write, as in `+=`.
    Update,
    Atomic,
    /// An atomic that correct kernels mix with plain reads, as in a loop around `atomic_cmpxchg`.
    TolerantAtomic,
}

/// A parameter of the kernel, a variable, or the result of a function.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Object {
    pub name: String,
    /// For a pointer among the parameters, that of its target.
    pub space: Space,
    /// Its index, if it is a parameter of the kernel.
    pub argument: Option<usize>,
    /// Whether it is what the function of this name gives if it ends without `return`.
    pub is_result: bool,
    pub declaration: Place,
    /// Whether it holds structures, or vectors of three.
    pub may_have_padding: bool,
}

impl Program {
    pub fn parse(
        clang: &Clang,
        source: &[u8],
        options: &BuildOptions,
        device: &DeviceMacros,
    ) -> Result<Self> {
        let source = Source::new(&clang.preprocess(source, options, device)?);
        let mut unit = clang.parse(&source.text, device)?;
        unit.mend_vector_literals(&source);
        let (types, has_generic_pointers) = (Types::new(&unit), device.has_generic_pointers);
        Ok(Self { source, unit, types, has_generic_pointers })
    }

    pub fn has_kernel(&self, name: &str) -> bool {
        self.kernel(name).is_ok()
    }

    /// The checked source has this kernel, and no other.
    pub fn instrument(&self, kernel: &str, variant: Variant) -> Result<Checked> {
        rewrite::rewrite(self, self.kernel(kernel)?, variant)
    }

    fn kernel(&self, name: &str) -> Result<&Node> {
        let is_it = |function: &&Node| {
            *function.name == *name
                && function.has_child(Kind::OpenCLKernelAttr)
                && function.body().is_some()
        };
        let found = self.unit.children(Kind::FunctionDecl).find(is_it);
        found.ok_or_else(|| anyhow::anyhow!("clang finds no kernel {name} in the source"))
    }
}
