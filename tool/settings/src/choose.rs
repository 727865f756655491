//! `ocl-loader choose`.

use crate::choice_file::{self, Change};
use anyhow::{Result, ensure};
use ocl_loader_discovery::choice::Choice;
use ocl_loader_discovery::stored::{EVERY_PROGRAM, parse_line};
use ocl_loader_os::{Variable, is_same_program, lines};
use ocl_loader_probe::Prober;
use ocl_loader_probe::setup::Setup;
use ocl_loader_probe::survey::Survey;
use ocl_loader_probe::view::{Shown, View};
use ocl_loader_process::launch;
use ocl_loader_process::paths::{is_bare, os_str};
use ocl_loader_terminal::output::{self, BOLD, DIM, PLAIN, Page, say};
use ocl_loader_terminal::shell;
use std::ffi::{OsStr, OsString};
use std::path::Path;

pub struct Options {
    /// `None` shows the stored choices, unless `clear` is set.
    pub devices: Option<OsString>,
    /// `None` stands for all programs.
    pub program: Option<OsString>,
    pub system: bool,
    pub clear: bool,
}

pub fn execute(options: Options, prober: &Prober) -> Result<()> {
    let program = options.program.as_deref().map(program_key).transpose()?;
    let key = program.as_deref().unwrap_or(EVERY_PROGRAM);
    if options.clear {
        return clear(key, options.system);
    }
    let setup = Setup::for_programs(prober)?;
    let survey = Survey::of(&setup, prober)?;
    survey.warn_of_deaths(&setup);
    let view = View::new(&setup, &survey.trial);
    match &options.devices {
        Some(list) => store(key, list, options.system, &setup, &view)?,
        None => show(program.as_deref(), &setup, &view)?,
    }
    if setup.settings.is_set(Variable::VisibleDevices) {
        output::warning(format_args!(
            "{} is set, and wins over what is stored",
            Variable::VisibleDevices.name()
        ));
    }
    setup.warn_unless_ours("applies stored choices");
    Ok(())
}

/// A file name as it is, and a path in the form that the loader compares.
fn program_key(program: &OsStr) -> Result<Vec<u8>> {
    let path = Path::new(program);
    if is_bare(path) {
        return Ok(program.as_encoded_bytes().into());
    }
    let full = launch::comparable_path(path);
    ensure!(full.is_some() || path.is_absolute(), "there is no folder for {}", path.display());
    Ok(full.map_or(program.as_encoded_bytes().into(), |full| full.as_bytes().into()))
}

fn for_whom(key: &[u8]) -> String {
    if key == EVERY_PROGRAM { "all programs".into() } else { shell::quote(os_str(key)) }
}

fn describe(page: &mut Page, choice: &Choice, view: &View) {
    let picked = view.pick(choice);
    if picked.fell_back {
        page.line(PLAIN, "   picks nothing today, so only its exclusions hold");
    }
    for position in picked.devices.into_iter().flatten() {
        page.line(PLAIN, format_args!("   {}", Shown::from(view.device(position))));
    }
}

fn show(program: Option<&[u8]>, setup: &Setup, view: &View) -> Result<()> {
    let (mut page, store) = (Page::default(), setup.store());
    store.faults.iter().for_each(output::warning);
    let shown = match program {
        None => Vec::from_iter(
            store.choices.into_iter().map(|stored| (for_whom(&stored.program), stored.choice)),
        ),
        Some(key) => Vec::from_iter(
            store
                .take_for(None, &launch::program_paths(os_str(key)))
                .map(|choice| (for_whom(key), choice)),
        ),
    };
    for (whom, choice) in &shown {
        page.put(BOLD, format_args!("{whom}: {}", choice.list));
        describe(
            page.line(DIM, format_args!("  ({})", choice.place.as_deref().unwrap_or_default())),
            choice,
            view,
        );
    }
    if shown.is_empty() {
        page.line(PLAIN, "No choice is stored.");
    }
    Ok(page.print()?)
}

fn store(key: &[u8], list: &OsStr, system: bool, setup: &Setup, view: &View) -> Result<()> {
    let typed = setup.parse_choice(list)?;
    let picked = view.pick(&typed);
    let unmatched = typed.selectors.iter().filter(|selector| view.matches(selector).is_empty());
    // An exclusion that matches nothing is allowed, since its device may be unplugged for now. One
    // by index is not: it would later hit whichever device gets that index.
    let (failed, without_effect): (Vec<_>, Vec<_>) =
        unmatched.partition(|selector| !selector.excludes || selector.depends_on_other_drivers());
    let failed = Vec::from_iter(failed.iter().map(|selector| &*selector.text)).join(", ");
    ensure!(failed.is_empty(), view.nothing_matches(&failed));
    ensure!(
        picked.devices.is_some_and(|devices| !devices.is_empty()),
        "that leaves no device of: {}",
        view.everything()
    );
    for selector in without_effect {
        output::warning(format_args!("!{} excludes nothing today", selector.text));
    }

    let list = view.stabilise(&typed, |position| Some(view.stable_selector(position)));
    let line = [key, b" = ", list.as_bytes()].concat();
    let is_read_back = Vec::from_iter(lines(&line).map(|(_, line)| parse_line(line)))
        == [Ok((key, list.as_bytes()))];
    ensure!(is_read_back, "a line of the file cannot hold {}", shell::quote(os_str(&line)));
    let change = choice_file::set(key, Some(&line), system)?;

    let mut page = Page::default();
    describe(
        page.line(
            PLAIN,
            format_args!(
                "Stored {list} for {} in {}. It picks:",
                for_whom(key),
                change.file.display()
            ),
        ),
        &typed,
        view,
    );
    page.print()?;
    show_removed(&change)?;
    let winner = setup
        .store()
        .take_for(None, &launch::program_paths(os_str(key)))
        .filter(|winner| winner.list != list);
    if let Some(winner) = winner {
        output::warning(format_args!("{winner} comes before it"));
    }
    if key != EVERY_PROGRAM {
        warn_of_doubtful_program(os_str(key).as_ref());
    }
    Ok(())
}

fn warn_of_doubtful_program(program: &Path) {
    let name = shell::quote(program);
    // A script in the working folder is no command, but an interpreter can run it.
    let found = launch::find_program(program).unwrap_or(program.into());
    if !found.is_file() {
        output::warning(format_args!(
            "no program {name} was found; the choice holds for any that is called so"
        ));
    } else if cfg!(windows) && !found.extension().is_some_and(|it| it.eq_ignore_ascii_case("exe")) {
        output::warning(format_args!(
            "{name} is no .exe file; on Windows, choose for the program that runs it"
        ));
    }
}

fn clear(key: &[u8], system: bool) -> Result<()> {
    let change = choice_file::set(key, None, system)?;
    let was_there = !change.removed.is_empty();
    let others = Setup::on_our_loader()
        .store()
        .choices
        .into_iter()
        .filter(|stored| is_same_program(&stored.program, key));
    say(format_args!(
        "{} for {}.",
        if was_there { "Cleared the choice" } else { "This tool had stored no choice" },
        for_whom(key)
    ))?;
    show_removed(&change)?;
    others.for_each(|stored| output::warning(format_args!("{} still holds", stored.choice)));
    Ok(())
}

/// The old lines may hold the user's comments, so they are shown once more.
fn show_removed(change: &Change) -> Result<()> {
    let mut page = Page::default();
    for line in &change.removed {
        page.line(DIM, format_args!("It was: {line}"));
    }
    Ok(page.print()?)
}
