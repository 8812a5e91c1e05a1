//! Collects findings and warnings, and merges their repeats.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Checker;
use crate::{Finding, FindingKind, Outcome, Who};

/// A thread of a block, by their linear indices, at a site.
#[derive(Clone, Copy)]
pub(super) struct Party {
    pub site: u32,
    pub block: u64,
    pub thread: usize,
}

/// A file and a line; with a column, unless that is 0.
type Spot = Option<(String, u32, u32)>;

#[derive(Default)]
pub(super) struct Report {
    findings: Vec<Finding>,
    by_sites: FxHashMap<(FindingKind, u32, Option<u32>), usize>,
    /// Inlining gives one place in the source many sites.
    by_spots: FxHashMap<(FindingKind, [Spot; 2]), usize>,
    /// The sites whose reads raced with a write that came later.
    pub early_reads: FxHashSet<u32>,
    warnings: Vec<String>,
    warned: FxHashSet<u32>,
}

impl Report {
    pub fn is_clean(&self) -> bool {
        self.findings.is_empty()
    }

    pub fn into_outcome(mut self) -> Outcome {
        // Such a read only seems uninitialised because its thread ran first.
        let is_race = |&(kind, site, _): &(_, u32, _)| {
            kind == FindingKind::Uninitialised && self.early_reads.contains(&site)
        };
        self.by_sites
            .iter()
            .filter(|it| is_race(it.0))
            .for_each(|(_, &at)| self.findings[at].count = 0);
        self.findings.retain(|finding| finding.count > 0);
        Outcome { findings: self.findings, warnings: self.warnings }
    }
}

impl Checker<'_> {
    pub(super) fn party(&self, site: u32, thread: usize) -> Party {
        Party { site: self.located(site, thread), block: self.block, thread }
    }

    pub(super) fn describe(&self, party: Party) -> Who {
        self.who(party.site, party.block, party.thread)
    }

    /// Of the running thread alone.
    pub(super) fn find(
        &mut self,
        kind: FindingKind,
        site: u32,
        message: impl FnOnce(&Self) -> String,
    ) {
        self.find_between(kind, self.party(site, self.thread), None, |it| (message(it), None));
    }

    /// `texts` gives the message and the note, for the first of its kind and place only.
    #[cold]
    pub(super) fn find_between(
        &mut self,
        kind: FindingKind,
        party: Party,
        other_site: Option<u32>,
        texts: impl FnOnce(&Self) -> (String, Option<(Who, String)>),
    ) {
        let sites = (kind, party.site, other_site);
        let at = self.report.by_sites.get(&sites).copied().unwrap_or_else(|| {
            // The read and the write of `x = x + 1` make one race.
            let spot = |site: Option<u32>| {
                let at = self.location(site?)?;
                Some((at.file, at.line, if other_site.is_some() { 0 } else { at.column }))
            };
            let mut spots = [Some(party.site), other_site].map(spot);
            spots.sort();
            let next = self.report.findings.len();
            let at = *self.report.by_spots.entry((kind, spots)).or_insert(next);
            if at == next {
                let ((message, other), who) = (texts(self), self.describe(party));
                self.report.findings.push(Finding { kind, message, who, other, count: 0 });
            }
            self.report.by_sites.insert(sites, at);
            at
        });
        self.report.findings[at].count += 1;
    }

    /// Once for each line.
    pub(super) fn warn(&mut self, party: Party, message: impl FnOnce(&Self) -> String) {
        let line = |site| self.location(site).map(|at| (at.file, at.line));
        if !self.report.warned.contains(&party.site) {
            if self.report.warned.iter().all(|&site| line(site) != line(party.site)) {
                self.report.warnings.push(self.describe(party).line(&message(self)));
            }
            self.report.warned.insert(party.site);
        }
    }
}
