//! An opened driver or layer, and which functions are really its own.
//!
//! The dynamic linker binds by name, and loaders have the same names as drivers. A function that
//! turns out to be a loader's would lead straight back here.

#![forbid(unsafe_code)]

use crate::LoadError;
use crate::native::{Resident, SharedLibrary, VENDORS_PLACE, global_symbol, symbol_name};
use crate::prelude::*;
use core::cell::RefCell;
use core::ffi::CStr;
use core::ops::Range;
use ocl_loader_api::Function;

/// Loaders are a tenth of this. It spares us the search of a driver with a compiler inside.
const LOADER_SIZE_LIMIT: usize = 4 << 20;

pub struct Library {
    handle: SharedLibrary,
    /// Whether somebody else in the process had it open first.
    pub was_loaded: bool,
    /// The other libraries that its functions have led to, and whether each is a loader.
    neighbours: RefCell<Vec<(SharedLibrary, bool)>>,
}

impl Library {
    pub fn open(path: &Path) -> Result<Self, LoadError> {
        let (handle, was_loaded) = SharedLibrary::open_local(path)?;
        Ok(Self { handle, was_loaded, neighbours: RefCell::default() })
    }

    pub fn is(&self, other: &Resident) -> bool {
        self.handle == *other
    }

    pub fn stay(self) -> Resident {
        self.handle.stay()
    }

    /// Where nearly all of its functions are.
    pub fn main_code(&self) -> Range<usize> {
        self.handle.image().code().next().unwrap_or_default()
    }

    pub fn has_code_at(&self, address: usize) -> bool {
        self.handle.image().code().any(|code| code.contains(&address))
    }

    pub fn is_loader(&self) -> bool {
        is_loader(&self.handle)
    }

    /// A function that it exports, or that a library behind it does which is no loader.
    pub fn export(&self, name: &CStr) -> Option<Function> {
        self.handle
            .symbol(name)
            .filter(|function| self.holds(*function) || !self.is_in_loader(*function))
    }

    /// `function`, unless the dynamic linker bound that to a loader or to something in front of
    /// one. Then it is the library's own function of that name, if it has one.
    pub fn unbind(&self, function: Function, name: &CStr) -> Option<Function> {
        if self.holds(function) {
            return Some(function);
        }
        let in_loader = self.is_in_loader(function);
        let is_bound = in_loader || global_symbol(name) == Some(function);
        match is_bound.then(|| symbol_name(function)).flatten() {
            Some(name) => self.export(&name).or((!in_loader).then_some(function)),
            None => Some(function),
        }
    }

    fn holds(&self, function: Function) -> bool {
        self.handle.image().contains(function.address())
    }

    fn is_in_loader(&self, function: Function) -> bool {
        let (address, mut neighbours) = (function.address(), self.neighbours.borrow_mut());
        if let Some((_, known)) = neighbours.iter().find(|(home, _)| home.image().contains(address))
        {
            return *known;
        }
        let Some(home) = SharedLibrary::containing(address) else { return false };
        let verdict = is_loader(&home);
        neighbours.push((home, verdict));
        verdict
    }
}

/// Whether this function is a loader's.
pub fn is_in_loader(function: Function) -> bool {
    SharedLibrary::containing(function.address()).is_some_and(|home| is_loader(&home))
}

/// Judged without a call, because some loaders deadlock when they are re-entered.
///
/// No one sign is enough. clvk is a driver with a loader's SONAME, and AMD's and Intel's
/// drivers have a loader's exports.
fn is_loader(library: &SharedLibrary) -> bool {
    let image = library.image();
    let defines = |name| library.symbol(name).is_some_and(|found| image.contains(found.address()));
    let mentions = |text: &[u8]| image.has_constant(text, LOADER_SIZE_LIMIT);
    !defines(c"clIcdGetPlatformIDsKHR")
        && defines(c"clCreateFromGLBuffer")
        && (mentions(b"OCL_ICD_") || (image.is_named_like_loader() && mentions(VENDORS_PLACE)))
}
