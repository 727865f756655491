//! What derives from the rows agrees with the effects.

use ocl_loader_model::api::*;
use ocl_loader_model::{Call, Effect, NoMemory};

#[test]
fn the_names_of_functions_agree_with_their_effects() {
    for function in Function::ALL {
        let (name, effect) = (function.name(), Call::new(*function, &[]).effect(&NoMemory));
        let starts = |start| name.starts_with(start);
        assert_eq!(starts("clEnqueue"), matches!(effect, Effect::Enqueue(_)), "{name}");
        assert_eq!(starts("clCommand"), matches!(effect, Effect::Record { .. }), "{name}");
        assert_eq!(starts("clRetain"), matches!(effect, Effect::Retain(_)), "{name}");
        assert!(!starts("clRelease") || matches!(effect, Effect::Release(_)), "{name}");
        assert!(!starts("clCreate") || effect.creates(), "{name}");
    }
}

#[test]
fn parameters_stand_where_the_code_looks_for_them() {
    for signature in Function::ALL.iter().map(|function| function.signature()) {
        let (name, parameters) = (signature.name, signature.parameters);
        if let Some(waits) = signature.waits {
            assert_eq!(
                parameters[waits].passing,
                Passing::Input(Length::Given(waits - 1)),
                "{name}"
            );
            assert_eq!(signature.event_ret, Some(waits + 1), "{name}");
        }
        for (index, parameter) in parameters.iter().enumerate() {
            if let Passing::Output(Length::Filled { count, .. }) = parameter.passing {
                assert_eq!([index + 2, count + 1], [parameters.len(); 2], "{name}");
            }
        }
    }
}

#[test]
fn a_slot_has_the_number_of_its_function() {
    assert!(Slot::all().all(|slot| Function::from(slot).name() == slot.name()));
}

#[test]
fn typed_arguments_give_back_their_words() {
    for function in Function::ALL {
        let call =
            Call::new(*function, &Vec::from_iter(1..=function.signature().parameters.len() as u64));
        assert_eq!(call.args().to_call().words, call.words, "{}", function.name());
    }
}
