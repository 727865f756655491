//! Starts layers, each on top of the ones before it.

use crate::entry::Entry;
use crate::keep::keep;
use crate::opening::{self, Event};
use crate::query::{query_text, query_value};
use crate::status::LoadStatus;
use ocl_loader_api::*;
use ocl_loader_os::prelude::*;
use ocl_loader_os::{KeptLibrary, Plugin, Settings, Variable};

type Init =
    unsafe extern "system" fn(cl_uint, *const FullTable, *mut cl_uint, *mut RawTable) -> cl_int;
type InitWithProperties = unsafe extern "system" fn(
    cl_uint,
    *const FullTable,
    *mut cl_uint,
    *mut RawTable,
    *const cl_properties,
) -> cl_int;
type Deinit = unsafe extern "system" fn() -> cl_int;

/// A layer with `clDeinitLayer`, which is called when the loader is unloaded.
pub struct StoppableLayer {
    pub library: KeptLibrary,
    pub deinit: Deinit,
}

pub struct Layers {
    /// Where a call enters the chain.
    pub top: &'static FullTable,
    /// Innermost first.
    pub stoppable: Vec<StoppableLayer>,
}

/// Stacks the layers on `base`.
pub fn start_layers(
    entries: &[Entry],
    settings: &Settings,
    base: &'static FullTable,
    observe: &mut dyn FnMut(usize, Event),
) -> Layers {
    let (mut top, mut deinits, mut kept) = (base, Vec::new(), Vec::new());
    let legacy = settings.is_true(Variable::LegacyTermination);
    opening::start_each(
        entries,
        &|_| true,
        &mut kept,
        settings,
        observe,
        &mut |index, library, _| {
            let started = start(library, top, legacy);
            started.map_or_else(core::convert::identity, |Started { table, deinit, name }| {
                top = table;
                deinits.extend(deinit.map(|deinit| (index, deinit)));
                LoadStatus::LayerLoaded { name }
            })
        },
    );
    let stoppable = kept.into_iter().filter_map(|(index, library)| {
        Some(StoppableLayer { library, deinit: deinits.iter().find(|(at, _)| *at == index)?.1 })
    });
    Layers { top, stoppable: stoppable.collect() }
}

struct Started {
    table: &'static FullTable,
    deinit: Option<Deinit>,
    name: Option<String>,
}

fn start(library: &Plugin, next: &'static FullTable, legacy: bool) -> Result<Started, LoadStatus> {
    let get_info = library.export(c"clGetLayerInfo").ok_or(LoadStatus::NotALayer)?;
    let ask = |query| {
        // SAFETY: exported under this function's name, and given buffers from the query module.
        move |room, value, size| unsafe {
            get_info.cast::<GetGlobalInfo>()(query, room, value, size)
        }
    };
    let version = query_value(&ask(CL_LAYER_API_VERSION)).map_err(LoadStatus::LayerFailed)?;
    let version = cl_uint::from_ne_bytes(version);
    if version != CL_LAYER_API_VERSION_100 {
        return Err(LoadStatus::LayerVersion(version));
    }

    let (slots, mut count, mut hooks) = (Slot::COUNT as cl_uint, 0, RawTable(core::ptr::null()));
    let old = library.export(c"clInitLayer");
    let new =
        if legacy && old.is_some() { None } else { library.export(c"clInitLayerWithProperties") };
    // SAFETY: exported under these names, and given a whole table that never moves.
    let status = unsafe {
        match (new, old) {
            (Some(new), _) => new.cast::<InitWithProperties>()(
                slots,
                next,
                &mut count,
                &mut hooks,
                core::ptr::null(),
            ),
            (None, Some(old)) => old.cast::<Init>()(slots, next, &mut count, &mut hooks),
            (None, None) => return Err(LoadStatus::NotALayer),
        }
    };
    ErrorCode::check(status).map_err(LoadStatus::LayerFailed)?;

    let mut table = *next;
    for slot in Slot::all().take(if hooks.is_null() { 0 } else { count as usize }) {
        // SAFETY: within the length that the layer returned.
        let hook = unsafe { hooks.get(slot) }.filter(|hook| *hook != next.get(slot));
        if let Some(hook) = hook.and_then(|hook| library.bypass_loaders(hook, slot.c_name())) {
            // SAFETY: the layer gave it for this slot, and stays loaded.
            unsafe { table.set(slot, hook) };
        }
    }
    let deinit = if new.is_some() && !legacy { library.export(c"clDeinitLayer") } else { None };
    // SAFETY: exported under this function's name.
    let deinit = deinit.map(|deinit| unsafe { deinit.cast() });
    Ok(Started { table: keep(table), deinit, name: query_text(&ask(CL_LAYER_NAME)).ok() })
}
