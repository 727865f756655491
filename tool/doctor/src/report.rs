//! The doctor's report, for people and for programs.

use crate::findings::{Finding, Status};
use ocl_loader_terminal::output::{BAD, BOLD, DIM, GOOD, NOTABLE, PLAIN, Page, count};
use ocl_loader_terminal::shell;
use serde::Serialize;
use std::collections::BTreeMap;

#[derive(Serialize)]
pub struct Report {
    pub loader: Finding,
    pub variables: BTreeMap<&'static str, String>,
    /// About folders, and the set-up as a whole.
    pub setup: Vec<Finding>,
    pub drivers: Vec<Finding>,
    pub layers: Vec<Finding>,
    pub platforms: serde_json::Value,
    pub summary: Summary,
}

#[derive(Serialize)]
pub struct Summary {
    pub healthy: bool,
    pub devices: usize,
    pub problems: usize,
    /// Drivers that would add a device.
    pub unregistered: usize,
    /// Whether a driver or layer ends or blocks the programs that load it.
    pub fatal: bool,
}

const INDENT: &str = "           ";

pub fn put_finding(page: &mut Page, finding: &Finding) {
    let (style, label) = match finding.status {
        Status::Ok => (GOOD, "ok"),
        Status::Note => (NOTABLE, "note"),
        Status::Problem => (BAD, "PROBLEM"),
    };
    page.put(style, format_args!("  {label:9}"));
    if let Some(name) = &finding.name {
        page.put(BOLD, name).put(PLAIN, ": ");
    }
    page.line(PLAIN, &finding.message);
    let mut put =
        |style, text: &dyn std::fmt::Display| _ = page.put(PLAIN, INDENT).line(style, text);
    let places =
        Vec::from_iter([&finding.file, &finding.library].into_iter().flatten().map(String::as_str));
    if !places.is_empty() {
        put(DIM, &places.join(" -> "));
    }
    finding.devices.iter().for_each(|device| put(PLAIN, device));
    for run in &finding.kernels {
        put(
            PLAIN,
            &format_args!(
                "kernel on {}: {}",
                run.device,
                run.error.as_deref().unwrap_or("correct")
            ),
        );
    }
    if let Some(cost) = finding.cost {
        let memory =
            cost.megabytes.map(|megabytes| format!(" and {megabytes:.0} MB")).unwrap_or_default();
        put(DIM, &format_args!("adds {:.0} ms{memory} to each program's start", cost.milliseconds));
    }
    finding.details.iter().for_each(|detail| put(PLAIN, detail));
    if let Some(fix) = &finding.fix {
        put(BOLD, &format_args!("fix: {fix}"));
    }
}

impl Report {
    pub fn page(&self) -> Page {
        let mut page = Page::default();
        put_finding(page.line(BOLD, "Loader"), &self.loader);
        if !self.variables.is_empty() {
            page.line(BOLD, "Variables");
        }
        for (name, value) in &self.variables {
            page.line(PLAIN, format_args!("  {name}={}", shell::quote(value)));
        }
        for (title, findings) in
            [("Drivers", &self.drivers), ("Layers", &self.layers), ("Set-up", &self.setup)]
        {
            if !findings.is_empty() {
                page.line(BOLD, title);
            }
            findings.iter().for_each(|finding| put_finding(&mut page, finding));
        }

        let Summary { healthy, devices, problems, unregistered, fatal } = self.summary;
        let some =
            |number, noun| if number == 0 { format!("no {noun}s") } else { count(number, noun) };
        let mut summary =
            format!("Summary: {}, {}.", some(devices, "device"), some(problems, "problem"));
        if fatal {
            summary += " OpenCL programs crash or hang until that is fixed.";
        }
        if unregistered > 0 {
            summary += &format!(" {} could be added.", count(unregistered, "installed driver"));
        }
        page.line(PLAIN, "").line(if healthy { GOOD } else { BAD }, summary);
        page
    }
}
