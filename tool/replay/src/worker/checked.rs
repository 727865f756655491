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
use ocl_loader_instrument::{Adaptations, Checked, Variant};
use ocl_loader_model::api::CL_ADDRESS_NONE;
use std::collections::HashMap;
use std::collections::hash_map::Entry;

/// A table of races in global memory takes up to 256 MiB.
const MOST_CELLS: u64 = (256 << 20) / CELL_SIZE;
/// Each object rounds its cells up.
const SPARE_CELLS: u64 = 32;
/// For the local memory that the checks need besides the table, and for alignment.
const SPARE_LOCAL_BYTES: u64 = 1024;
/// Where the driver chooses the size of a group, the first run expects this one.
const USUAL_GROUP_SIZE: u64 = 64;

struct Build {
    checked: Checked,
    program: Program,
    /// The most that an earlier run has needed.
    cells_per_group: u64,
}

#[derive(Default)]
pub struct Checker {
    pub sources: Sources,
    builds: HashMap<(Recipe, String, Variant), Build>,
    /// What the earlier launches of a kernel have needed.
    adaptations: HashMap<(Recipe, String), Adaptations>,
}

/// The memory after a run, the kernel's nanoseconds, and what it has found.
type Outcome<'a> = (Storage<'a>, Option<u64>, Checkup);

enum Attempt<'a> {
    Done(Box<Outcome<'a>>),
    Needs(Adaptations),
}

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
            self.adaptations.clear();
        }
        Ok(match self.builds.entry((recipe.clone(), kernel.into(), variant)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let (unit, parsed) = self.sources.find(context, recipe, kernel)?;
                let (mut checked, mut recipe) =
                    (parsed.instrument(kernel, variant)?, recipe.clone());
                recipe.0[unit] = with_source(&recipe.0[unit], std::mem::take(&mut checked.source));
                if variant.is_unoptimized {
                    recipe.0[unit].options += "-cl-opt-disable";
                }
                begin(BUILDING);
                let program =
                    build(context, &recipe).context("the driver refuses the checked source")?;
                new.insert(Build { checked, program, cells_per_group: 0 })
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
        let key = (recipe.clone(), kernel.to_owned());
        let mut adaptations = self.adaptations.get(&key).copied().unwrap_or_default();
        if checks.variant.explains {
            adaptations =
                Adaptations { logs_accesses: true, has_global_table: true, ..adaptations };
        }
        // This ends, since each attempt adds one of a few adaptations.
        loop {
            let variant = Variant { adaptations, ..checks.variant };
            let build = self.build(context, recipe, kernel, variant)?;
            let attempt = build.run(context, folder, Checks { variant, ..checks }, variation);
            adaptations = match (attempt, &folder.launch.local_size) {
                (Ok(Attempt::Done(outcome)), _) => {
                    if !variant.explains {
                        self.adaptations
                            .insert(key, Adaptations { group_size: None, ..adaptations });
                    }
                    return Ok(*outcome);
                }
                (Ok(Attempt::Needs(needed)), _) => needed,
                // The checks take registers, so the kernel may no longer fit a large group.
                (Err(_), Some(sides)) if adaptations.group_size.is_none() => {
                    let sides = std::array::from_fn(|side| sides.get(side).copied().unwrap_or(1));
                    Adaptations { group_size: Some(sides), ..adaptations }
                }
                (Err(error), _) => return Err(error),
            };
        }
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
fn first_cells(launch: &Launch, bytes_per_cell: u64) -> Vec<u64> {
    let mut starts = vec![0];
    for memory in &launch.memory {
        starts.push(starts[starts.len() - 1] + memory.size.div_ceil(bytes_per_cell));
    }
    starts
}

fn extent(launch: &Launch, argument: &Argument, bytes_per_cell: u64) -> Extent {
    let size = match argument.value {
        Value::Memory { memory, offset, size } => {
            let (whole, first_cell) =
                (&launch.memory[memory], first_cells(launch, bytes_per_cell)[memory]);
            let is_read_only = argument.is_read_only;
            // A pointer into a block may reach all of it. A sub-buffer may not.
            return if whole.address().is_some() {
                Extent { offset, size: whole.size, is_read_only, first_cell }
            } else {
                let first_cell = first_cell + offset / bytes_per_cell;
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

/// The table's shape and its number of cells. `None` if it does not fit in local memory.
fn plan_table(
    launch: &Launch,
    Checks { variant, tracks_races, .. }: Checks,
    [cells_per_group, groups]: [u64; 2],
    local_room: u64,
) -> Option<(Table, u64)> {
    let all_groups = u64::MAX;
    if !tracks_races {
        Some((Table::default(), 0))
    } else if variant.explains {
        let cells = first_cells(launch, variant.adaptations.bytes_per_cell())[launch.memory.len()];
        let table = Table { cells_per_group: 0, groups: all_groups };
        Some(if cells <= MOST_CELLS { (table, cells) } else { (Table::default(), 0) })
    } else if variant.adaptations.has_global_table {
        let groups = groups.min(MOST_CELLS / cells_per_group);
        Some((Table { cells_per_group, groups }, groups * cells_per_group))
    } else if cells_per_group * (CELL_SIZE + variant.adaptations.bytes_per_cell()) <= local_room {
        Some((Table { cells_per_group, groups: all_groups }, cells_per_group))
    } else {
        None
    }
}

impl Build {
    fn run<'a>(
        &mut self,
        context: &'a Context,
        folder: &'a Folder,
        checks: Checks,
        variation: Option<Variation>,
    ) -> Result<Attempt<'a>> {
        let (launch, adaptations) = (&folder.launch, checks.variant.adaptations);
        let kernel = self.program.kernel(launch.kernel.as_deref().unwrap_or_default())?;
        let poison =
            if let Some(Variation::Poison(it)) = variation { it } else { Poison::default() };
        let local_room = context.local_memory_size().saturating_sub(SPARE_LOCAL_BYTES);
        let bytes_per_cell = adaptations.bytes_per_cell();
        // The first run has to guess the size of the table, and tells what it needs.
        let mut needed = None;
        loop {
            begin(FILLING);
            let mut storage = Storage::fill(context, folder, variation, false)?;
            storage.pass_to(&kernel, 3)?;
            let shape = needed.unwrap_or_else(|| {
                let cells = kernel.local_memory_size(context) / bytes_per_cell + SPARE_CELLS;
                [cells.max(self.cells_per_group), count_groups(launch)]
            });
            let Some((table, cells)) = plan_table(launch, checks, shape, local_room) else {
                return Ok(Attempt::Needs(Adaptations { has_global_table: true, ..adaptations }));
            };
            let settings = Settings {
                filler: poison.unwritten,
                filled: filled_objects(launch, poison),
                is_mirrored: checks.is_mirrored,
                table,
                arguments: launch
                    .arguments
                    .iter()
                    .map(|it| extent(launch, it, bytes_per_cell))
                    .collect(),
                blocks: storage.blocks(),
            };
            let (nanoseconds, log) =
                self.launch(context, &kernel, launch, &settings, cells, adaptations)?;

            let has_room = table.cells_per_group >= log.cells_needed;
            let could_track_more = table.groups < log.groups && shape[1] < log.groups;
            if checks.tracks_races && needed.is_none() && (!has_room || could_track_more) {
                self.cells_per_group = log.cells_needed;
                needed = Some([log.cells_needed.max(1), log.groups]);
                continue;
            }
            // The other runs may well go wrong, and their bad accesses are not reported.
            let is_main_run =
                poison.unwritten == 0 && !checks.is_mirrored && !checks.variant.takes_votes;
            let wants_log = log.has_unlogged_fault && is_main_run;
            let wanted = Adaptations {
                logs_accesses: adaptations.logs_accesses || wants_log,
                has_byte_cells: adaptations.has_byte_cells || log.needs_byte_cells,
                ..adaptations
            };
            if wanted != adaptations {
                return Ok(Attempt::Needs(wanted));
            }
            let tracked_groups = if has_room { table.groups } else { 0 };
            return Ok(Attempt::Done(Box::new((
                storage,
                nanoseconds,
                Checkup { log, tracked_groups },
            ))));
        }
    }

    fn launch(
        &self,
        context: &Context,
        kernel: &Kernel,
        launch: &Launch,
        settings: &Settings,
        cells: u64,
        adaptations: Adaptations,
    ) -> Result<(Option<u64>, Log)> {
        let (first, table_size) =
            (launch.arguments.len() as u32, (cells.max(1) * CELL_SIZE) as usize);
        let mut log = Log::empty();
        let mut buffers = vec![context.buffer_of(&settings.to_bytes())?, context.buffer_of(&log)?];
        if adaptations.has_global_table {
            buffers.push(context.buffer_of_zeros(table_size)?);
        } else {
            kernel.set_null(first + 2, table_size)?;
        }
        for (buffer, index) in buffers.iter().zip(first..) {
            kernel.set_object(index, buffer)?;
        }
        begin(RUNNING);
        let nanoseconds = context.run(kernel, launch)?;
        context.read_buffer(&buffers[1], 0, &mut log)?;
        Ok((nanoseconds, Log::read(&log, &self.checked)))
    }
}
