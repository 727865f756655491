//! The objects that the driver may be asked about.

use super::objects::OBJECTS;
use crate::ask::Live;
use crate::call::Call;
use ocl_loader_model::meaning::Kind;
use ocl_loader_model::signature::{Parameter, Shape};

/// The object, if it is certain that the driver may be asked about it.
pub fn live(kind: Kind, handle: u64) -> Option<Live> {
    // SAFETY: we have seen it made, and the program or another object holds it.
    OBJECTS.lock().is_held(kind, handle).then(|| unsafe { Live::new(handle) })
}

/// The object in the first parameter of this kind.
pub fn live_argument(call: &Call, kind: Kind) -> Option<Live> {
    let mut given = call.signature.parameters.iter().zip(call.arguments());
    let is_it = |parameter: &Parameter| {
        parameter.shape == Shape::Value && parameter.item.kind() == Some(kind)
    };
    live(kind, *given.find(|(parameter, _)| is_it(parameter))?.1)
}
