//! Runs a function of the test program in a fresh copy of that program.
//!
//! The copy runs it from a constructor and exits, so it is on the main thread, and neither the
//! test framework nor Rust's runtime has touched the process.

use crate::Loader;

pub const VARIABLE: &str = "OCL_TEST_SCENARIO";

#[derive(Clone, Copy)]
pub enum Scenario {
    WithLoader(fn(&Loader)),
    Bare(fn()),
}

/// A scenario is passed as its offset from this address, which is the same under any ASLR.
fn anchor() -> usize {
    enter as extern "C" fn() as usize
}

impl Scenario {
    pub fn encode(self) -> String {
        match self {
            Self::WithLoader(body) => format!("loader {}", (body as usize).wrapping_sub(anchor())),
            Self::Bare(body) => format!("bare {}", (body as usize).wrapping_sub(anchor())),
        }
    }
}

extern "C" fn enter() {
    let Ok(encoded) = std::env::var(VARIABLE) else { return };
    let (kind, offset) = encoded.split_once(' ').unwrap();
    let address = anchor().wrapping_add(offset.parse().unwrap());
    if kind == "bare" {
        unsafe { std::mem::transmute::<usize, fn()>(address)() };
    } else {
        unsafe { std::mem::transmute::<usize, fn(&Loader)>(address)(&Loader::open()) };
    }
    std::io::Write::flush(&mut std::io::stdout()).unwrap();
    // Unlike the exit of `std` on Windows, this runs the exit handlers.
    unsafe { libc::exit(0) };
}

#[used]
#[cfg_attr(unix, unsafe(link_section = ".init_array"))]
#[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
static CONSTRUCTOR: extern "C" fn() = enter;
