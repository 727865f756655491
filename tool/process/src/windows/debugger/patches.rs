//! Keeps the debugger out of a program's way, at the few functions for which its presence matters.
//!
//! Those that ask for a debugger are made to say no. The others get a tripwire, so that the debugger
//! can leave before they run. That is an illegal instruction: unlike a breakpoint it leaves the
//! thread at the function's start, so to go on takes only the old bytes.

use crate::windows::libraries::architecture;
use crate::windows::pe::Module;
use crate::windows::remote::Remote;
use std::path::Path;

/// The DLL that has the functions.
pub const LIBRARY: &str = "kernelbase.dll";

pub const CRASHES: &str = "it has an unhandled exception";

/// Each function, and what a call to it says about the process.
const TRIPWIRES: [(&str, &str); 3] = [
    // Under a debugger it passes over the program's own crash handler, and Windows' crash report.
    ("UnhandledExceptionFilter", CRASHES),
    // Its children report to it and not to us.
    ("WaitForDebugEvent", "it is a debugger"),
    ("WaitForDebugEventEx", "it is a debugger"),
];

struct MachineCode {
    illegal: &'static [u8],
    /// `return FALSE;`
    is_debugger_present: &'static [u8],
    /// `*second_argument = FALSE; return TRUE;`
    check_remote_debugger_present: &'static [u8],
}

const X86_64: MachineCode = MachineCode {
    // ud2
    illegal: b"\x0F\x0B",
    // xor eax, eax; ret
    is_debugger_present: b"\x31\xC0\xC3",
    // xor eax, eax; mov [rdx], eax; inc eax; ret
    check_remote_debugger_present: b"\x31\xC0\x89\x02\xFF\xC0\xC3",
};
const X86: MachineCode = MachineCode {
    // mov edx, [esp + 8]; xor eax, eax; mov [edx], eax; inc eax; ret 8
    check_remote_debugger_present: b"\x8B\x54\x24\x08\x31\xC0\x89\x02\x40\xC2\x08\x00",
    ..X86_64
};
const ARM64: MachineCode = MachineCode {
    // udf #0
    illegal: &[0; 4],
    // mov w0, #0; ret
    is_debugger_present: b"\x00\x00\x80\x52\xC0\x03\x5F\xD6",
    // str wzr, [x1]; mov w0, #1; ret
    check_remote_debugger_present: b"\x3F\x00\x00\xB9\x20\x00\x80\x52\xC0\x03\x5F\xD6",
};

/// New code at the start of a function.
pub struct Patch {
    pub address: usize,
    /// For a tripwire, why the debugger leaves.
    pub reason: Option<&'static str>,
    code: &'static [u8],
    original: Vec<u8>,
}

impl Patch {
    /// `file` is `LIBRARY`, which the process has mapped at `base`.
    pub fn apply_all(process: &Remote, file: &Path, base: usize) -> Vec<Self> {
        let machine = match architecture(file).as_deref() {
            Some("64-bit x86") => X86_64,
            Some("32-bit x86") => X86,
            // Emulated processes there mix two kinds of code in one DLL.
            Some("64-bit Arm") if cfg!(target_arch = "aarch64") => ARM64,
            _ => return Vec::new(),
        };
        let module = Module::read(file);
        let apply = |(name, code, reason): (_, &'static [u8], _)| {
            let address = base + module.as_ref()?.function(name)?;
            // Two names may share their code.
            let original = process.read(address, code.len()).ok().filter(|old| old != code)?;
            process.patch(address, code).ok()?;
            Some(Self { address, reason, code, original })
        };
        let tripwires = TRIPWIRES.map(|(name, reason)| (name, machine.illegal, Some(reason)));
        let denials = [
            ("IsDebuggerPresent", machine.is_debugger_present, None),
            ("CheckRemoteDebuggerPresent", machine.check_remote_debugger_present, None),
        ];
        tripwires.into_iter().chain(denials).filter_map(apply).collect()
    }

    /// A program that has put a hook of its own there keeps that.
    pub fn undo(self, process: &Remote) {
        if process.read(self.address, self.code.len()).is_ok_and(|now| now == self.code) {
            let _ = process.patch(self.address, &self.original);
        }
    }
}
