//! Start-up, from the settings to the published routes.

#![forbid(unsafe_code)]

use crate::logging::{self, Reporter};
use crate::{device_filter, gates, platforms, teardown};
use ocl_loader_discovery::os::Image;
use ocl_loader_discovery::visible::{self, Choice};
use ocl_loader_discovery::{Event, Plan, Settings, Variable, layers, start_drivers};

pub fn run() {
    let own_image = Image::containing(run as fn() as usize);
    let settings =
        Settings::from_environment(own_image.as_ref().and_then(Image::path).map(Into::into));
    logging::configure(&settings);

    let plan = Plan::for_drivers(&settings);
    let mut reporter = Reporter::new(&plan);
    let mut add_platform = platforms::starting();
    let observe = &mut |index, event: Event| match event {
        Event::Found(platform) => add_platform(platform),
        event => reporter.report(index, event),
    };
    let drivers = start_drivers(&plan.entries, &settings, observe);

    let choices = Choice::from_settings(&settings);
    let (visible, filter) = if choices.is_empty() {
        (drivers.platforms.clone(), None)
    } else {
        let kept = visible::filter(&choices, &drivers.platforms, observe);
        (kept.iter().map(|(platform, _)| *platform).collect(), Some(device_filter::install(&kept)))
    };
    platforms::publish(&visible, settings.default_platform());
    if drivers.platforms.is_empty() {
        reporter.explain_no_platform(&settings);
    } else if visible.is_empty() {
        logging::hint_nothing_left(&settings, Variable::VisibleDevices);
    } else {
        logging::describe(&visible, &settings);
    }

    let plan = Plan::for_layers(&settings);
    let mut reporter = Reporter::new(&plan);
    let base = filter.or_else(|| (!plan.entries.is_empty()).then(gates::terminators));
    let observe = &mut |index, event: Event| reporter.report(index, event);
    let layers = base.map(|base| layers::start_layers(&plan.entries, &settings, base, observe));
    let (top, to_deinit) = layers.map(|layers| (layers.top, layers.to_deinit)).unzip();
    gates::publish(top, platforms::started());
    teardown::arrange(base, &to_deinit.unwrap_or_default(), &drivers.unloadable, &settings);
}
