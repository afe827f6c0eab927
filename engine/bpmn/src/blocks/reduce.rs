//! Shrinks a net until one path is left.
//!
//! Paths in a row become one, and so do paths that part and come together again. Rules that repeat a condition or
//! jump out of a loop are tried only when nothing else helps.

use std::collections::BTreeMap;

use tabane_model::Quoted;

use super::Obstacle;
use super::build::as_branch;
use super::conditions::{any_of, group, not};
use super::net::{Guard, Join, Net, Path, Point, START, Split, Steps, Target};

/// Each takes up to two of the levels that a definition may have.
const MAX_DEPTH: usize = 60;
/// The length of the conditions of a gateway, beyond which they are not repeated.
const MAX_REPEATED: usize = 2_000;

impl Net<'_> {
    pub fn reduce(mut self) -> Result<Steps, Obstacle> {
        let mut has_moved = true;
        while std::mem::take(&mut has_moved) {
            self.apply_plain_rules()?;
            for point in 0..self.points.len() {
                if self.bundle_some(point) || self.loop_with_jumps(point)? {
                    has_moved = true;
                    self.apply_plain_rules()?;
                }
            }
        }
        match self.obstacle() {
            Some(obstacle) => Err(obstacle),
            None => Ok(self.take_outgoing(START).pop().unwrap_or_default().steps),
        }
    }

    fn apply_plain_rules(&mut self) -> Result<(), Obstacle> {
        while let Some(point) = self.pending.pop_front() {
            if self.points[point].outgoing.is_empty() || self.pass_through(point) {
                continue;
            }
            let _ = self.plain_loop(point) || self.hand_on(point) || self.bundle_all(point);
            if self
                .only_path(point)
                .is_some_and(|it| self.paths[it].steps.depth > MAX_DEPTH)
            {
                return Err(Obstacle::new(
                    &self.points[point].element,
                    "blocks would be nested too deeply",
                ));
            }
        }
        Ok(())
    }

    /// A point with one way in gives its steps to that. With one way out too, it goes, and this returns true.
    pub fn pass_through(&mut self, point: usize) -> bool {
        let incoming = &self.points[point].incoming;
        let Some(&entry) = incoming
            .first()
            .filter(|&&it| incoming.len() == 1 && self.paths[it].from != point)
        else {
            return false;
        };
        self.points[point].join = Join::None;
        let before = std::mem::take(&mut self.points[point].before);
        if !before.is_empty() {
            self.pending.push_back(self.paths[entry].from);
        }
        self.paths[entry].steps.append(before);
        if self.only_path(point).is_none() {
            return false;
        }
        let exit = self.take_outgoing(point).remove(0);
        self.paths[entry].steps.append(exit.steps);
        self.lead(entry, exit.to);
        true
    }

    /// Where paths only merge, they may as well do so at the next point.
    fn hand_on(&mut self, point: usize) -> bool {
        let is_merge =
            self.points[point].join == Join::None && !self.points[point].incoming.is_empty();
        let Some(exit) = self.only_path(point).filter(|_| is_merge) else {
            return false;
        };
        let (to, is_idle) = (
            self.paths[exit].to,
            self.paths[exit].steps.is_empty() && self.points[point].before.is_empty(),
        );
        match to {
            Target::Point(next) if next == point => return false,
            Target::Point(next) if self.points[next].incoming.len() == 1 => {
                let mut before = std::mem::take(&mut self.points[point].before);
                before.append(std::mem::take(&mut self.paths[exit].steps));
                before.append(std::mem::take(&mut self.points[next].before));
                (self.points[next].before, self.points[next].join) = (before, Join::None);
            }
            _ if is_idle && self.join_at(to) == Join::None => {}
            _ => return false,
        }
        self.take_outgoing(point);
        for path in self.points[point].incoming.clone() {
            self.lead(path, to);
        }
        true
    }

    /// Where some paths of a point lead, if one block can stand for them.
    fn meeting(&self, point: usize, paths: &[usize]) -> Option<Target> {
        let (mut target, mut arrivals) = (Target::Never, 0);
        for to in paths
            .iter()
            .map(|&it| self.paths[it].to)
            .filter(|&to| to != Target::Never)
        {
            if arrivals > 0 && to != target {
                return None;
            }
            (target, arrivals) = (to, arrivals + 1);
        }
        let paths = || paths.iter().map(|&it| &self.paths[it]);
        let fits = match (self.points[point].split, self.join_at(target)) {
            (Split::All | Split::Inclusive, _) if !matches!(target, Target::Point(_)) => true,
            (Split::All | Split::Inclusive, _) if arrivals < paths().len() => false,
            // An inclusive join does not wait for a token that has turned off, and a flow would.
            (Split::All | Split::Inclusive, Join::Inclusive) => paths().all(|it| !it.steps.strands),
            (Split::All, Join::All) => true,
            (Split::All | Split::Inclusive, _) => false,
            (Split::Event, _)
                if !paths().all(|it| it.steps.list.front().and_then(as_branch).is_some()) =>
            {
                false
            }
            (_, join) => join != Join::All || arrivals == 1,
        };
        fits.then_some(target)
    }

    /// Makes one block of all paths of a point.
    pub fn bundle_all(&mut self, point: usize) -> bool {
        let target = self.meeting(point, &self.points[point].outgoing);
        let Some(target) = target.filter(|_| self.only_path(point).is_none()) else {
            return false;
        };
        if self.points[point].split == Split::Handlers {
            self.points[point].objection = self.objection_to_handlers(point);
            if self.points[point].objection.is_some() {
                return false;
            }
        }
        let (subject, paths) = (self.subject(point, "choice"), self.take_outgoing(point));
        let steps = self.block(point, subject, paths);
        self.go_on(point, steps, target);
        true
    }

    /// Gives a point that has no paths left its one way on.
    pub fn go_on(&mut self, point: usize, steps: Steps, to: Target) {
        let id = self.points[point].element.clone();
        let path = self.add_path(point, to, Guard::Always, &id);
        (self.paths[path].steps, self.points[point].split) = (steps, Split::One);
    }

    /// Makes one block of those paths of a point that come together before the others join them.
    fn bundle_some(&mut self, point: usize) -> bool {
        let mut groups = BTreeMap::<usize, Vec<usize>>::new();
        for &path in &self.points[point].outgoing {
            if let Target::Point(to) = self.paths[path].to {
                groups.entry(to).or_default().push(path);
            }
        }
        let (split, outgoing) = (self.points[point].split, &self.points[point].outgoing);
        let length = |&path: &usize| self.paths[path].guard.condition().len();
        let is_worth_it = |(to, group): &(usize, Vec<usize>)| {
            let helps = match split {
                Split::All => true,
                Split::One => {
                    let is_whole = *to == point || self.points[*to].incoming.len() == group.len();
                    is_whole && outgoing.iter().map(length).sum::<usize>() < MAX_REPEATED
                }
                _ => false,
            };
            (2..outgoing.len()).contains(&group.len())
                && helps
                && self.meeting(point, group).is_some()
        };
        let Some((to, group)) = groups.into_iter().find(is_worth_it) else {
            return false;
        };
        let guard = if split == Split::One {
            self.guard_for(point, &group)
        } else {
            Guard::Always
        };
        let is_first = matches!(guard, Guard::When(_));
        self.points[point].outgoing.retain(|it| !group.contains(it));
        let paths: Vec<Path> = group.iter().map(|&it| self.take(it)).collect();
        let subject = self.made_up(&self.points[point].element.clone(), "part");
        let path = self.add_path(point, Target::Point(to), guard, &subject.id);
        self.paths[path].steps = self.block(point, subject, paths);
        self.points[point]
            .outgoing
            .rotate_right(usize::from(is_first));
        true
    }

    /// The guard for a path that stands for several of a choice. It goes last if one of them is last, and else first.
    fn guard_for(&mut self, point: usize, members: &[usize]) -> Guard {
        let outgoing = self.points[point].outgoing.clone();
        let is_last = outgoing.last() == members.last();
        // Whichever paths move forward must still give way to those that they pass.
        let (mut passed, mut moved) = (Vec::new(), Vec::new());
        for path in outgoing {
            let own = self.paths[path].guard.condition();
            if members.contains(&path) == is_last {
                passed.push(own);
                continue;
            }
            let condition = match passed.is_empty() {
                true => own,
                false => format!("{} && {}", not(&any_of(&passed)), group(&own)),
            };
            match is_last {
                true => self.paths[path].guard = Guard::When(condition),
                false => moved.push(condition),
            }
        }
        if is_last {
            return Guard::Otherwise;
        }
        self.paths[members[members.len() - 1]].guard = Guard::Otherwise;
        Guard::When(any_of(&moved))
    }

    /// What keeps the net from being one path, if anything does.
    fn obstacle(&self) -> Option<Obstacle> {
        let left = || (0..self.points.len()).filter(|&it| !self.points[it].outgoing.is_empty());
        let at = |point: usize, reason: &str| Obstacle::new(&self.points[point].element, reason);
        if let Some(point) = left().find(|&it| it != START && self.points[it].incoming.is_empty()) {
            return Some(at(point, "no token from the usual start can reach it"));
        }
        if let Some(objection) = left().find_map(|it| Some(at(it, self.points[it].objection?))) {
            return Some(objection);
        }
        let targets = |point: usize| {
            let mut targets: Vec<Target> = self.points[point]
                .outgoing
                .iter()
                .map(|&it| self.paths[it].to)
                .collect();
            targets.retain(|&it| it != Target::Never);
            targets.sort();
            targets.dedup();
            targets
        };
        // The innermost split is the one that leads to no other.
        let is_inner = |point: usize| {
            !targets(point).iter().any(
                |it| matches!(it, &Target::Point(next) if self.points[next].incoming.len() == 1),
            )
        };
        let splits = left().filter(|&it| self.only_path(it).is_none());
        let Some(point) = splits.min_by_key(|&it| (!is_inner(it), targets(it).len())) else {
            return left().find(|&it| it != START).map(|it| {
                at(
                    it,
                    "it waits for tokens that no split gives it, or none reaches it",
                )
            });
        };
        let name = |target: &Target| match target {
            &Target::Point(point) => {
                let Point {
                    before, element, ..
                } = &self.points[point];
                Quoted(before.list.front().map_or(element, |first| &first.id)).to_string()
            }
            _ => "an end".to_owned(),
        };
        let reason = match (&targets(point)[..], self.points[point].split) {
            ([first, second, ..], _) => format!(
                "its paths do not come together: one leads to {}, and one to {}",
                name(first),
                name(second)
            ),
            ([only], Split::All | Split::Inclusive) if self.join_at(*only) == Join::None => {
                format!(
                    "its paths run side by side, and {} does not wait for them all",
                    name(only)
                )
            }
            (_, Split::Event) => {
                "not each of its paths begins with a plain event of its own".to_owned()
            }
            (targets, _) => format!(
                "{} does not wait for just the tokens that it sends",
                name(targets.first().unwrap_or(&Target::End))
            ),
        };
        Some(at(point, &reason))
    }
}
