//! Gives a launch the types that clang finds behind the typedefs in its kernel's parameters.

use ocl_loader_capture::decode::Folder;
use ocl_loader_capture::element::Element;
use ocl_loader_capture::format::{Launch, Value};
use ocl_loader_instrument::Parameter;
use ocl_loader_replay::Runner;

/// A driver tells only a typedef's name, and some tell nothing. A type that the user has stated stays.
pub fn apply_declared_types(launch: &mut Launch, parameters: &[Parameter]) {
    let mut declared = vec![Vec::new(); launch.memory.len()];
    for (argument, Parameter { name, number, .. }) in launch.arguments.iter_mut().zip(parameters) {
        argument.name.get_or_insert(name.clone());
        match argument.value {
            Value::Memory { memory, .. } => {
                declared[memory].push(number.as_deref().and_then(Element::named))
            }
            Value::Bytes { .. } if number.is_some() => argument.type_name.clone_from(number),
            _ => {}
        }
    }
    for (memory, elements) in launch.memory.iter_mut().zip(declared) {
        let is_agreed = elements.windows(2).all(|pair| pair[0] == pair[1]);
        if is_agreed && !memory.is_type_stated && !memory.is_image() {
            memory.element = memory.element.or(elements.first().copied().flatten());
        }
    }
}

/// Where a type is not known, asks clang. Without clang or a source the types stay as they are.
pub fn ask_for_types(runner: &mut Runner, device: usize, folder: &mut Folder) {
    if folder.launch.memory.iter().any(|memory| memory.element.is_none()) {
        if let Ok(inspection) = runner.inspect(folder, device) {
            apply_declared_types(&mut folder.launch, &inspection.parameters);
        }
    }
}
