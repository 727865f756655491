//! Builds and runs a kernel that checks itself.

use super::opencl::{Context, Kernel, Program};
use super::sources::{Sources, with_source};
use super::storage::Storage;
use super::{BUILDING, FILLING, MOST_PROGRAMS, RUNNING, Recipe, begin, build};
use crate::messages::{Checks, Checkup};
use crate::{Origin, Poison, Stretch, Variation};
use anyhow::{Context as _, Result};
use ocl_loader_capture::decode::Folder;
use ocl_loader_capture::format::{Argument, Launch, Value};
use ocl_loader_instrument::protocol::{CELL_SIZE, Extent, Log, Sampling, Settings, Table};
use ocl_loader_instrument::{Checked, Variant};
use ocl_loader_model::api::CL_ADDRESS_NONE;
use std::collections::HashMap;
use std::collections::hash_map::Entry;

/// The table of races takes up to 256 MiB of the device's memory.
const MOST_CELLS: u64 = (256 << 20) / CELL_SIZE;
/// Each object rounds its cells up.
const SPARE_CELLS: u64 = 32;
/// Where the driver chooses the size of a group, the first run expects this one.
const USUAL_GROUP_SIZE: u64 = 64;
/// One run may ask for smaller cells, and the next for more of them.
const MOST_ATTEMPTS: usize = 3;

struct Build {
    checked: Checked,
    program: Program,
    /// Whether an earlier run has needed a cell for each byte.
    has_byte_cells: bool,
}

#[derive(Default)]
pub struct Checker {
    pub sources: Sources,
    builds: HashMap<(Recipe, String, Variant), Build>,
}

/// The memory after a run, the kernel's nanoseconds, and what it has found.
type Outcome<'a> = (Storage<'a>, Option<u64>, Checkup);

impl Checker {
    fn build(
        &mut self,
        context: &Context,
        recipe: &Recipe,
        kernel: &str,
        variant: Variant,
    ) -> Result<&mut Build> {
        if self.builds.len() >= MOST_PROGRAMS {
            self.builds.clear();
        }
        Ok(match self.builds.entry((recipe.clone(), kernel.into(), variant)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let (unit, parsed) = self.sources.find(context, recipe, kernel)?;
                let (mut checked, mut recipe) =
                    (parsed.instrument(kernel, variant)?, recipe.clone());
                recipe.0[unit] = with_source(&recipe.0[unit], std::mem::take(&mut checked.source));
                begin(BUILDING);
                let program =
                    build(context, &recipe).context("the driver refuses the checked source")?;
                new.insert(Build { checked, program, has_byte_cells: false })
            }
        })
    }

    pub fn run<'a>(
        &mut self,
        context: &'a Context,
        folder: &'a Folder,
        recipe: &Recipe,
        checks: Checks,
        variation: Option<Variation>,
    ) -> Result<Outcome<'a>> {
        let kernel = folder.launch.kernel.as_deref().context("it is a build, and no launch")?;
        let build = self.build(context, recipe, kernel, checks.variant)?;
        let outcome = build.run(context, folder, checks, variation);
        match (outcome, &folder.launch.local_size) {
            // The checks take registers, so the kernel may no longer fit a large group.
            (Err(_), Some(sides)) => {
                let group_size = Some(std::array::from_fn(|side| *sides.get(side).unwrap_or(&1)));
                let variant = Variant { group_size, ..checks.variant };
                self.build(context, recipe, kernel, variant)?
                    .run(context, folder, checks, variation)
            }
            (outcome, _) => outcome,
        }
    }
}

/// A table for as many of the groups as fit.
fn table_for(has_byte_cells: bool, cells_per_group: u64, groups: u64) -> Table {
    Table {
        has_byte_cells,
        cells_per_group,
        groups: groups.min(MOST_CELLS / cells_per_group.max(1)),
    }
}

fn count_groups(launch: &Launch) -> u64 {
    let Some(local_size) = &launch.local_size else {
        let items = launch.global_size.iter().fold(1, |all, side| side.saturating_mul(all));
        return items.div_ceil(USUAL_GROUP_SIZE);
    };
    let sides = launch.global_size.iter().zip(local_size);
    sides.fold(1, |groups, (all, group)| all.div_ceil(1.max(*group)).saturating_mul(groups))
}

/// Where each item of memory starts in a table for global memory, and at last that table's length.
fn first_cells(launch: &Launch, table: Table) -> Vec<u64> {
    let mut starts = vec![0];
    for memory in &launch.memory {
        starts.push(starts[starts.len() - 1] + memory.size.div_ceil(table.bytes_per_cell()));
    }
    starts
}

fn extent(launch: &Launch, argument: &Argument, table: Table) -> Extent {
    let size = match argument.value {
        Value::Memory { memory, offset, size } => {
            let (whole, first_cell) = (&launch.memory[memory], first_cells(launch, table)[memory]);
            let is_read_only = argument.is_read_only;
            // A pointer into a block may reach all of it. A sub-buffer may not.
            return if whole.address().is_some() {
                Extent { offset, size: whole.size, is_read_only, first_cell }
            } else {
                let first_cell = first_cell + offset / table.bytes_per_cell();
                Extent { offset: 0, size, is_read_only, first_cell }
            };
        }
        Value::Local { size } => size,
        Value::Sampler { normalized, addressing, .. } => {
            Sampling::new(addressing.0 != CL_ADDRESS_NONE, normalized) as u64
        }
        Value::Bytes { .. } | Value::Null => 0,
    };
    Extent { size, ..Extent::default() }
}

/// The checked kernel knows a buffer by the number of its argument.
fn filled_objects(launch: &Launch, poison: Poison) -> std::ops::Range<u32> {
    let Some(Origin::Memory(wanted, Stretch::Unwritten)) = poison.only else {
        return poison.objects();
    };
    let is_it =
        |it: &Argument| matches!(it.value, Value::Memory { memory, .. } if memory == wanted);
    launch.arguments.iter().position(is_it).map_or(0..0, |index| index as u32..index as u32 + 1)
}

impl Build {
    /// A guess. The kernel tells what it needs.
    fn first_table(
        &self,
        context: &Context,
        kernel: &Kernel,
        launch: &Launch,
        checks: Checks,
    ) -> Table {
        let table = Table { has_byte_cells: self.has_byte_cells, ..Table::default() };
        if !checks.tracks_races {
            table
        } else if checks.variant.explains {
            let fits = first_cells(launch, table)[launch.memory.len()] <= MOST_CELLS;
            Table { groups: if fits { u64::MAX } else { 0 }, ..table }
        } else {
            let cells = kernel.local_memory_size(context) / table.bytes_per_cell() + SPARE_CELLS;
            table_for(table.has_byte_cells, cells, count_groups(launch))
        }
    }

    fn run<'a>(
        &mut self,
        context: &'a Context,
        folder: &'a Folder,
        checks: Checks,
        variation: Option<Variation>,
    ) -> Result<Outcome<'a>> {
        let (launch, mut next_table, mut attempts) = (&folder.launch, None, 1);
        let kernel = self.program.kernel(launch.kernel.as_deref().unwrap_or_default())?;
        let poison =
            if let Some(Variation::Poison(it)) = variation { it } else { Poison::default() };
        loop {
            begin(FILLING);
            let mut storage = Storage::fill(context, folder, variation, false)?;
            storage.pass_to(&kernel, 3)?;
            let table = next_table.unwrap_or(self.first_table(context, &kernel, launch, checks));
            let settings = Settings {
                filler: poison.unwritten,
                filled: filled_objects(launch, poison),
                is_mirrored: checks.is_mirrored,
                table,
                arguments: launch.arguments.iter().map(|it| extent(launch, it, table)).collect(),
                blocks: storage.blocks(),
            };
            let (nanoseconds, log) = self.launch(context, &kernel, launch, &settings)?;

            let needed = table_for(table.has_byte_cells, log.cells_needed, log.groups);
            let is_short =
                table.cells_per_group < needed.cells_per_group || table.groups < needed.groups;
            if checks.tracks_races && attempts < MOST_ATTEMPTS && (log.needs_byte_cells || is_short)
            {
                self.has_byte_cells |= log.needs_byte_cells;
                next_table = if log.needs_byte_cells { None } else { Some(needed) };
                attempts += 1;
                continue;
            }
            let has_room = table.cells_per_group >= log.cells_needed && !log.needs_byte_cells;
            let tracked_groups = if has_room { table.groups } else { 0 };
            return Ok((storage, nanoseconds, Checkup { log, tracked_groups }));
        }
    }

    fn launch(
        &self,
        context: &Context,
        kernel: &Kernel,
        launch: &Launch,
        settings: &Settings,
    ) -> Result<(Option<u64>, Log)> {
        let cells = match settings.table {
            Table { groups: u64::MAX, .. } => {
                first_cells(launch, settings.table)[launch.memory.len()]
            }
            Table { groups, cells_per_group, .. } => groups * cells_per_group,
        };
        let mut log = Log::empty();
        let buffers = [
            context.buffer_of(&settings.to_bytes())?,
            context.buffer_of(&log)?,
            context.buffer_of_zeros((cells.max(1) * CELL_SIZE) as usize)?,
        ];
        for (buffer, index) in buffers.iter().zip(launch.arguments.len() as u32..) {
            kernel.set_object(index, buffer)?;
        }
        begin(RUNNING);
        let nanoseconds = context.run(kernel, launch)?;
        context.read_buffer(&buffers[1], 0, &mut log)?;
        Ok((nanoseconds, Log::read(&log, &self.checked)))
    }
}
