//! The identifier of each thing that `check` can report. `docs/rules.md` has the cure for each.

use serde::{Deserialize, Serialize};

macro_rules! rules {
    ($($name:ident $identifier:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Rule {
            $(#[serde(rename = $identifier)] $name),*
        }

        impl Rule {
            pub const ALL: &[Self] = &[$(Self::$name),*];

            pub fn identifier(self) -> &'static str {
                match self { $(Self::$name => $identifier),* }
            }
        }
    };
}

rules! {
    // The lives of objects.
    UseAfterRelease "use-after-release"
    DoubleRelease "double-release"
    Leak "leak"

    // Any call.
    FailedCall "failed-call"
    FailedCommand "failed-command"
    NullHandle "null-handle"
    WaitList "wait-list"
    AnswerSize "answer-size"
    MixedContexts "mixed-contexts"
    UnsupportedFunction "unsupported-function"
    UnsupportedFeature "unsupported-feature"

    // Events.
    UserEvent "user-event"
    CancelledCommand "cancelled-command"
    ProfilingInfo "profiling-info"

    // Programs and kernels.
    BuildFailed "build-failed"
    LanguageVersion "language-version"
    KernelsAttached "kernels-attached"
    KernelName "kernel-name"
    ArgumentIndex "argument-index"
    ArgumentSize "argument-size"
    ArgumentValue "argument-value"
    ArgumentUnset "argument-unset"
    ImageAccess "image-access"
    ConstantMemory "constant-memory"
    WorkDimension "work-dimension"
    GlobalSize "global-size"
    WorkGroupSize "work-group-size"
    WorkGroupDivisor "work-group-divisor"
    WorkGroupRequired "work-group-required"
    LocalMemory "local-memory"
    KernelCrashed "kernel-crashed"
    CommandBufferState "command-buffer-state"

    // Memory objects and blocks.
    AllocationSize "allocation-size"
    AllocationAlignment "allocation-alignment"
    AllocationFailed "allocation-failed"
    MemoryFlags "memory-flags"
    HostPointer "host-pointer"
    HostAccess "host-access"
    SubBufferAlignment "sub-buffer-alignment"
    SubBufferParent "sub-buffer-parent"
    ImageFormat "image-format"
    ImageSize "image-size"
    Pitch "pitch"
    TransferRange "transfer-range"
    CopyOverlap "copy-overlap"
    MapOverlap "map-overlap"
    FillPattern "fill-pattern"

    // What kernels and the host do to memory.
    BufferOverrun "buffer-overrun"
    ReadOnlyWritten "read-only-written"
    UseWhileMapped "use-while-mapped"
    ReadMappingWritten "read-mapping-written"

    // The order of commands.
    UnorderedCommands "unordered-commands"
    HostMemoryChanged "host-memory-changed"
    ResultNotAwaited "result-not-awaited"
    FreeWhilePending "free-while-pending"
    UnflushedQueue "unflushed-queue"
    ArgumentRace "argument-race"

    // What a kernel does, as a replay of its launch shows.
    ReadOutside "read-outside"
    UnwrittenRead "unwritten-read"
    InvalidAccess "invalid-access"
    LocalOverrun "local-overrun"
    DataRace "data-race"
    DivergentBarrier "divergent-barrier"
    MisalignedAccess "misaligned-access"
    ImageAliased "image-aliased"
    CopyNotAwaited "copy-not-awaited"
    UnwrittenResult "unwritten-result"
    MissingDimension "missing-dimension"
    NonFinite "non-finite"
}

/// Rules of earlier releases. A file of suppressions may still name them.
pub const FORMER_RULES: &[&str] = &["unmapped-svm-written"];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The fault is certain.
    #[default]
    Error,
    /// It depends on what we cannot see, such as which bytes a kernel touches, or on the driver.
    Warning,
}
