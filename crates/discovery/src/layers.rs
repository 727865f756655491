//! Starts layers, each on top of the ones before it.

use crate::module::{self, Module};
use crate::os::{self, Library};
use crate::prelude::*;
use crate::query::{query_text, query_value};
use crate::{Entry, Event, Settings, Variable, Verdict};
use ocl_loader_api::*;

type Init = unsafe extern "system" fn(cl_uint, *const Table, *mut cl_uint, *mut RawTable) -> cl_int;
type InitWithProperties = unsafe extern "system" fn(
    cl_uint,
    *const Table,
    *mut cl_uint,
    *mut RawTable,
    *const cl_properties,
) -> cl_int;

/// A layer that asked to be told when the loader goes away.
#[derive(Clone, Copy)]
pub struct Deinit {
    pub library: Library,
    function: unsafe extern "system" fn() -> cl_int,
}

impl Deinit {
    /// # Safety
    /// Called once, when no new call can reach the layer.
    pub unsafe fn run(&self) {
        // SAFETY: the caller's promise.
        unsafe { (self.function)() };
    }
}

pub struct Layers {
    /// Where a call enters the chain.
    pub top: &'static Table,
    /// Innermost first.
    pub to_deinit: Vec<Deinit>,
}

/// Stacks the layers on `base`, which has no empty slot.
pub fn start_layers(
    entries: &[Entry],
    settings: &Settings,
    base: &'static Table,
    observe: &mut dyn FnMut(usize, Event),
) -> Layers {
    let mut layers = Layers { top: base, to_deinit: Vec::new() };
    let legacy = settings.is_true(Variable::LegacyTermination);
    module::start_each(entries, settings, observe, &mut |_, module, _| {
        layers.add(module, legacy).unwrap_or_else(|verdict| verdict)
    });
    layers
}

impl Layers {
    fn add(&mut self, module: &Module, legacy: bool) -> Result<Verdict, Verdict> {
        let get_info = module.export(c"clGetLayerInfo").ok_or(Verdict::NotALayer)?;
        let ask = |query| {
            // SAFETY: exported under this function's name, and given buffers from the query module.
            move |room, value, size| unsafe {
                get_info.cast::<GetGlobalInfo>()(query, room, value, size)
            }
        };
        let version = query_value(0, &ask(CL_LAYER_API_VERSION)).map_err(Verdict::LayerFailed)?;
        if version != CL_LAYER_API_VERSION_100 {
            return Err(Verdict::LayerVersion(version));
        }

        let (target, slots) = (self.top, Slot::COUNT as cl_uint);
        let (mut count, mut hooks) = (0, RawTable(core::ptr::null()));
        let old = module.export(c"clInitLayer");
        let new = module.export(c"clInitLayerWithProperties").filter(|_| !legacy || old.is_none());
        // SAFETY: exported under these names, and given a whole table that never moves.
        let status = unsafe {
            match (new, old) {
                (Some(new), _) => new.cast::<InitWithProperties>()(
                    slots,
                    target,
                    &mut count,
                    &mut hooks,
                    core::ptr::null(),
                ),
                (None, Some(old)) => old.cast::<Init>()(slots, target, &mut count, &mut hooks),
                (None, None) => return Err(Verdict::NotALayer),
            }
        };
        ErrorCode::check(status).map_err(Verdict::LayerFailed)?;

        self.top = os::keep(Table::from_fn(|slot| {
            // SAFETY: within the length that the layer returned.
            let hook = (!hooks.is_null() && (slot as cl_uint) < count)
                .then(|| unsafe { hooks.get(slot) })
                .flatten();
            let hook = hook.filter(|hook| Some(*hook) != target[slot]);
            hook.and_then(|hook| module.own(hook, || slot.c_name())).or(target[slot])
        }));
        if let Some(deinit) = new.filter(|_| !legacy).and_then(|_| module.export(c"clDeinitLayer"))
        {
            // SAFETY: exported under this function's name.
            let function = unsafe { deinit.cast() };
            self.to_deinit.push(Deinit { library: module.library, function });
        }
        Ok(Verdict::LayerLoaded { name: query_text(&ask(CL_LAYER_NAME)).ok() })
    }
}
