//! Gives a launch the types that clang finds behind the typedefs and structures in its kernel's
//! parameters. A driver tells only a typedef's name, and some tell nothing.

use anyhow::Result;
use ocl_loader_capture::decode::Folder;
use ocl_loader_capture::element::Element;
use ocl_loader_capture::encode::{replace_array, write_description};
use ocl_loader_capture::format::{Language, Launch, Value};
use ocl_loader_capture::reproducer;
use ocl_loader_capture::structure::{Field, Structure};
use ocl_loader_instrument::{Layout, Parameter};
use ocl_loader_replay::Runner;

fn structure_of(layout: &Layout) -> Option<Structure> {
    let fields = layout.fields.iter().map(|field| {
        let (name, scalar) =
            (field.path.trim_start_matches('.'), Element::named(&field.scalar)?.scalar);
        Some(Field { name: name.into(), offset: field.offset, scalar })
    });
    Some(Structure { size: layout.size, fields: fields.collect::<Option<_>>()? })
}

/// A type that is known already stays. Memory that two arguments declare differently gets none.
pub fn apply_declared_types(launch: &mut Launch, parameters: &[Parameter]) {
    let mut declared = vec![Vec::new(); launch.memory.len()];
    for (argument, Parameter { name, number, layout, .. }) in
        launch.arguments.iter_mut().zip(parameters)
    {
        argument.name.get_or_insert(name.clone());
        match argument.value {
            Value::Memory { memory, offset, .. } => {
                let is_in_step = |layout: &&Layout| offset.checked_rem(layout.size) == Some(0);
                let structure = layout.as_ref().filter(is_in_step).and_then(structure_of);
                declared[memory].push((number.as_deref().and_then(Element::named), structure));
            }
            Value::Bytes { .. } if number.is_some() => argument.type_name.clone_from(number),
            _ => {}
        }
    }
    for (memory, mut types) in launch.memory.iter_mut().zip(declared) {
        types.dedup();
        if let (None, [(element, structure)]) = (memory.element, &types[..]) {
            (memory.element, memory.structure) = (*element, structure.clone());
        }
    }
}

/// Whether clang may tell more than is known.
pub fn lacks_types(launch: &Launch) -> bool {
    launch.program.units.iter().any(|unit| unit.language == Language::Source)
        && launch.memory.iter().any(|memory| memory.element.is_none() && memory.structure.is_none())
}

/// Without clang, or if it refuses the source, the types stay as they are.
pub fn ask_for_types(runner: &mut Runner, device: usize, folder: &mut Folder) {
    if lacks_types(&folder.launch) {
        if let Ok(inspection) = runner.inspect(folder, device) {
            apply_declared_types(&mut folder.launch, &inspection.parameters);
        }
    }
}

/// Saves the arrays again whose types have become known since `saved` was written.
pub fn save_types(folder: &Folder, saved: &Launch) -> Result<()> {
    let launch = &folder.launch;
    for (memory, _) in launch.memory.iter().zip(&saved.memory).filter(|(new, old)| new != old) {
        replace_array(&folder.path.join(&memory.before), memory, folder.before(memory)?)?;
        if launch.has_results {
            replace_array(&folder.path.join(&memory.after), memory, folder.after(memory)?)?;
        }
    }
    write_description(&folder.path, launch)?;
    reproducer::write(folder)
}
