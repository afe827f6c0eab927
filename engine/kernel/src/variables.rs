//! Reading and writing variables, and evaluating expressions over them.

use tabane_expr::{Map, Text, Value, closest};
use tabane_model::definition::WriteKind;
use tabane_model::program::{Assignment, Binding, Formula, NodeId, Output, Payload, Target};

use crate::activation::{Cell, Frame, Slot};
use crate::event::Event;
use crate::step::{Halt, Outcome, Step};

/// What writing a large value costs, in actions. Such values are slow to build and to store.
const LARGE_VALUE_COST: u32 = 200;
/// XML is stored as text, so an expression goes through all of a value that it reads or writes.
const XML_BYTES_PER_ACTION: usize = 1024;
/// A loop that builds up a larger value would fill the history with its square.
const SUPERSEDED_BYTES: usize = 16_384;

/// A variable of a live scope.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Location {
    Declared(Slot, u32),
    Undeclared(Slot, Text),
}

impl<'a> Step<'a> {
    /// The activation of the scope `node` that `from` sees.
    #[inline]
    pub(crate) fn scope_instance(&mut self, from: Slot, node: NodeId) -> Outcome<Slot> {
        if node == NodeId::ROOT {
            return Ok(Slot::ROOT);
        }
        let mut slot = from;
        loop {
            let activation = self.arena.get(slot)?;
            if activation.record.node == node {
                return Ok(slot);
            }
            slot = activation.scope.ok_or(Halt::Corrupt)?;
        }
    }

    /// The innermost scope that `from` sees, which is itself if it is a scope.
    pub(crate) fn innermost_scope(&mut self, from: Slot) -> Outcome<Option<Slot>> {
        let activation = self.arena.get(from)?;
        Ok(if matches!(activation.frame, Frame::Scope(_)) {
            Some(from)
        } else {
            activation.scope
        })
    }

    /// The variable of this name that `from` sees. A new one belongs to the outermost open scope.
    pub(crate) fn locate_name(&mut self, from: Slot, name: &Text) -> Outcome<Option<Location>> {
        let mut outermost_open = None;
        let mut current = self.innermost_scope(from)?;
        while let Some(slot) = current {
            let scope = self.scope_of(slot)?;
            if let Some(index) = scope.variables.get_index_of(name) {
                return Ok(Some(Location::Declared(slot, index as u32)));
            }
            if scope.open {
                outermost_open = Some(slot);
                if self
                    .arena
                    .scope(slot)?
                    .undeclared
                    .as_ref()
                    .is_some_and(|cells| cells.contains_key(name))
                {
                    break;
                }
            }
            current = self.arena.get(slot)?.scope;
        }
        Ok(outermost_open.map(|slot| Location::Undeclared(slot, name.clone())))
    }

    /// Where a name is written to, which a scope that captures may decide.
    fn locate_write(&mut self, from: Slot, name: &Text) -> Outcome<Option<Location>> {
        let usual = self.locate_name(from, name)?;
        let (Some(Location::Declared(holder, _)) | Some(Location::Undeclared(holder, _))) = usual
        else {
            return Ok(usual);
        };
        let mut current = self.innermost_scope(from)?;
        while let Some(slot) = current.filter(|&slot| slot != holder) {
            if self.scope_of(slot)?.captures {
                return Ok(Some(Location::Undeclared(slot, name.clone())));
            }
            current = self.arena.get(slot)?.scope;
        }
        Ok(usual)
    }

    #[inline]
    fn locate(&mut self, from: Slot, binding: &Binding) -> Outcome<Location> {
        match binding {
            Binding::Declared(variable) => Ok(Location::Declared(
                self.scope_instance(from, variable.scope)?,
                variable.slot,
            )),
            Binding::Undeclared(name) => self.locate_name(from, name)?.ok_or(Halt::Corrupt),
            _ => Err(Halt::Corrupt),
        }
    }

    #[inline]
    pub(crate) fn read(&mut self, location: &Location) -> Outcome<Option<Value>> {
        if let Some((_, value)) = self
            .staged
            .iter()
            .rev()
            .find(|(staged, _)| staged == location)
        {
            return Ok(Some(value.clone()));
        }
        let cell = match location {
            Location::Declared(scope, index) => {
                self.arena.scope(*scope)?.declared.get(*index as usize)
            }
            Location::Undeclared(scope, name) => self
                .arena
                .scope(*scope)?
                .undeclared
                .as_ref()
                .and_then(|cells| cells.get(name)),
        };
        match cell {
            Some(Cell::Inline(value)) => Ok(Some(value.clone())),
            Some(&Cell::Apart(id)) => {
                let value = self.arena.value_of(Cell::Apart(id))?;
                self.spend_on_xml(&value);
                Ok(Some(value))
            }
            None => Ok(None),
        }
    }

    fn spend_on_xml(&mut self, value: &Value) {
        if self.program.language.is_some() {
            self.spend((value.weight().unwrap_or_default() / XML_BYTES_PER_ACTION) as u32);
        }
    }

    /// Fills `self.inputs` with the values of the bindings.
    #[inline]
    fn gather(&mut self, from: Slot, bindings: &[Binding], given: &[Value]) -> Outcome {
        self.inputs.clear();
        for binding in bindings {
            let value = match binding {
                Binding::Given(index) => given.get(*index as usize).cloned(),
                Binding::Field(name) => given.first().and_then(|data| data.get(name)).cloned(),
                Binding::Fact(fact) => Some(self.fact(from, *fact)?),
                Binding::Declared(variable) if self.staged.is_empty() => {
                    let scope = self.scope_instance(from, variable.scope)?;
                    match self
                        .arena
                        .scope(scope)?
                        .declared
                        .get(variable.slot as usize)
                    {
                        Some(Cell::Inline(value)) => {
                            self.inputs.push(Some(value.clone()));
                            continue;
                        }
                        _ => self.read(&Location::Declared(scope, variable.slot))?,
                    }
                }
                _ => {
                    let location = self.locate(from, binding)?;
                    self.read(&location)?
                }
            };
            self.inputs.push(value);
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn evaluate(
        &mut self,
        from: Slot,
        formula: &Formula,
        given: &[Value],
    ) -> Outcome<Value> {
        self.gather(from, &formula.bindings, given)?;
        let result = formula.expression.evaluate(&self.inputs, self.now);
        self.count(&formula.expression, result)
    }

    pub(crate) fn test(
        &mut self,
        from: Slot,
        condition: &Formula,
        given: &[Value],
    ) -> Outcome<bool> {
        match self.evaluate(from, condition, given)? {
            Value::Bool(value) => Ok(value),
            other => other
                .to_bool()
                .map_err(|error| in_formula(condition, &error)),
        }
    }

    pub(crate) fn evaluate_integer(&mut self, from: Slot, formula: &Formula) -> Outcome<i64> {
        match self.evaluate(from, formula, &[])? {
            Value::Null => Err(in_formula(formula, &"expected a whole number, found null")),
            value => value.to_int().map_err(|error| in_formula(formula, &error)),
        }
    }

    pub(crate) fn evaluate_optional(
        &mut self,
        from: Slot,
        formula: Option<&Formula>,
    ) -> Outcome<Value> {
        formula.map_or(Ok(Value::Null), |formula| self.evaluate(from, formula, &[]))
    }

    /// The text of a template. Null and the empty text count as absent.
    #[inline]
    pub(crate) fn evaluate_text(
        &mut self,
        from: Slot,
        template: Option<&Formula>,
    ) -> Outcome<Option<Text>> {
        let Some(template) = template else {
            return Ok(None);
        };
        let value = self.evaluate(from, template, &[])?;
        Ok((!value.is_null())
            .then(|| value.to_text())
            .filter(|text| !text.is_empty()))
    }

    pub(crate) fn evaluate_name(&mut self, from: Slot, template: &Formula) -> Outcome<Text> {
        if let Some(Value::Text(name)) = template.expression.constant()
            && !name.is_empty()
        {
            return Ok(name.clone());
        }
        self.evaluate_text(from, Some(template))?
            .ok_or_else(|| in_formula(template, &"expected a name, found nothing"))
    }

    #[inline]
    pub(crate) fn evaluate_payload(
        &mut self,
        from: Slot,
        payload: Option<&Payload>,
    ) -> Outcome<Option<Value>> {
        match payload {
            None => Ok(None),
            Some(Payload::Value(formula)) => self.evaluate(from, formula, &[]).map(Some),
            Some(Payload::Fields(fields)) => {
                let mut map = Map::with_capacity_and_hasher(fields.len(), Default::default());
                for (name, formula) in fields {
                    map.insert(name.clone(), self.evaluate(from, formula, &[])?);
                }
                Ok(Some(map.into()))
            }
        }
    }

    /// Every variable that `from` sees, innermost first.
    fn locations_in_scope(&mut self, from: Slot) -> Outcome<Vec<(Text, Location)>> {
        let mut found = Vec::new();
        let mut current = self.innermost_scope(from)?;
        while let Some(slot) = current {
            let declared = self.scope_of(slot)?.variables.iter();
            found.extend(
                (0..)
                    .zip(declared)
                    .filter(|(_, (name, variable))| !(variable.hidden && name.starts_with('$')))
                    .map(|(index, (name, _))| (name.clone(), Location::Declared(slot, index))),
            );
            let undeclared = self
                .arena
                .scope(slot)?
                .undeclared
                .iter()
                .flat_map(|cells| cells.keys());
            found.extend(
                undeclared.map(|name| (name.clone(), Location::Undeclared(slot, name.clone()))),
            );
            current = self.arena.get(slot)?.scope;
        }
        Ok(found)
    }

    pub(crate) fn variables_in_scope(&mut self, from: Slot) -> Outcome<Map> {
        let locations = self.locations_in_scope(from)?;
        let mut variables = Map::with_capacity_and_hasher(locations.len(), Default::default());
        for (name, location) in locations {
            let value = self.read(&location)?.unwrap_or_default();
            variables.entry(name).or_insert(value);
        }
        Ok(variables)
    }

    #[inline]
    pub(crate) fn stage(&mut self, location: Location, mut value: Value) -> Outcome {
        if let Location::Declared(scope, index) = location {
            let (name, variable) = self
                .scope_of(scope)?
                .variables
                .get_index(index as usize)
                .ok_or(Halt::Corrupt)?;
            value = variable
                .value_type
                .conform(value)
                .map_err(|error| Halt::failure(format!("{name}: {error}")))?;
        }
        self.staged.push((location, value));
        Ok(())
    }

    #[inline]
    pub(crate) fn stage_target(
        &mut self,
        from: Slot,
        target: &Target,
        mut value: Value,
        given: &[Value],
    ) -> Outcome {
        let location = match target.bindings.first().ok_or(Halt::Corrupt)? {
            Binding::Undeclared(name) if target.place.is_variable() => {
                self.locate_write(from, name)?.ok_or(Halt::Corrupt)?
            }
            binding => self.locate(from, binding)?,
        };
        if !target.place.is_variable() {
            self.gather(from, &target.bindings, given)?;
            value = self.count_result(target.place.assign(&self.inputs, value, self.now))?;
        }
        self.stage(location, value)
    }

    pub(crate) fn stage_assignments(
        &mut self,
        from: Slot,
        assignments: &[Assignment],
        given: &[Value],
    ) -> Outcome {
        for assignment in assignments {
            let value = match assignment.writes {
                true => self.run_with_writes(from, &assignment.value, given)?,
                false => self.evaluate(from, &assignment.value, given)?,
            };
            if let Some(target) = &assignment.to {
                self.stage_target(from, target, value, given)?;
            }
        }
        Ok(())
    }

    fn run_with_writes(
        &mut self,
        from: Slot,
        formula: &Formula,
        given: &[Value],
    ) -> Outcome<Value> {
        self.gather(from, &formula.bindings, given)?;
        let (result, writes) = match formula.expression.run(&self.inputs, self.now) {
            Ok((value, writes)) => (Ok(value), writes),
            Err(error) => (Err(error), Vec::new()),
        };
        let value = self.count(&formula.expression, result)?;
        for write in writes {
            match write.is_local {
                true => self.stage_locally(from, &write.variables)?,
                false => self.stage_by_name(from, &write.variables)?,
            }
        }
        Ok(value)
    }

    /// Writes to the nearest scope that is open or declares the name.
    fn stage_locally(&mut self, from: Slot, fields: &Map) -> Outcome {
        for (name, value) in fields {
            let mut current = self.innermost_scope(from)?;
            let location = loop {
                let no_place =
                    || Halt::failure(format!("no scope is open to take the variable {name}"));
                let slot = current.ok_or_else(no_place)?;
                let scope = self.scope_of(slot)?;
                match scope.variables.get_index_of(name) {
                    Some(index) => break Location::Declared(slot, index as u32),
                    None if scope.open => break Location::Undeclared(slot, name.clone()),
                    None => current = self.arena.get(slot)?.scope,
                }
            };
            self.stage(location, value.clone())?;
        }
        Ok(())
    }

    pub(crate) fn stage_by_name(&mut self, from: Slot, fields: &Map) -> Outcome {
        for (name, value) in fields {
            let Some(location) = self.locate_write(from, name)? else {
                let known = self.locations_in_scope(from)?;
                let advice = match closest(name, known.iter().map(|(name, _)| &**name)) {
                    Some(similar) => format!("Use {similar}?"),
                    None => "Declare it, or make the scope open.".to_owned(),
                };
                return Err(Halt::failure(format!(
                    "there is no variable {name}. {advice}"
                )));
            };
            self.stage(location, value.clone())?;
        }
        Ok(())
    }

    pub(crate) fn stage_output(&mut self, from: Slot, output: &Output, data: &Value) -> Outcome {
        match (output, data) {
            (Output::Assign(assignments), _) => {
                self.stage_assignments(from, assignments, std::slice::from_ref(data))
            }
            (Output::ByName, Value::Null) => Ok(()),
            (Output::ByName, Value::Map(fields)) => self.stage_by_name(from, fields),
            (Output::ByName, other) => Err(Halt::failure(format!(
                "expected an object whose fields name variables, found a {}. Give the activity an output that says where it goes.",
                other.type_name()
            ))),
        }
    }

    /// Applies the staged writes. Nothing that can fail may follow in the same action.
    #[inline]
    pub(crate) fn write_staged(&mut self, writer: Slot) -> Outcome {
        let mut staged = std::mem::take(&mut self.staged);
        for (location, value) in staged.drain(..) {
            self.write(location, value, writer)?;
        }
        self.staged = staged;
        Ok(())
    }

    #[inline]
    pub(crate) fn write(&mut self, location: Location, value: Value, writer: Slot) -> Outcome {
        if self.is_recording() {
            self.note_write(&location, &value, writer)?;
        }
        if !self.program.watchers.is_empty() {
            let is_new = self.read(&location)?.is_none_or(|old| old.is_null());
            let name = self.name_of(&location)?.1.clone();
            self.tell_watchers(
                &name,
                if is_new {
                    WriteKind::Created
                } else {
                    WriteKind::Updated
                },
            );
        }
        self.journal.has_written = true;
        self.spend_on_xml(&value);
        let cell = self.arena.cell_for(value);
        if matches!(cell, Cell::Apart(_)) {
            self.spend(LARGE_VALUE_COST);
        }
        let place = match location {
            Location::Declared(scope, index) => self
                .arena
                .scope_mut(scope)?
                .declared
                .get_mut(index as usize)
                .ok_or(Halt::Corrupt)?,
            Location::Undeclared(scope, name) => self
                .arena
                .scope_mut(scope)?
                .undeclared
                .get_or_insert_default()
                .entry(name)
                .or_default(),
        };
        let replaced = std::mem::replace(place, cell);
        self.arena.drop_cell(&replaced);
        Ok(())
    }

    /// A variable's scope and name.
    fn name_of<'l>(&mut self, location: &'l Location) -> Outcome<(Slot, &'l Text)>
    where
        'a: 'l,
    {
        Ok(match location {
            Location::Declared(scope, index) => (
                *scope,
                self.scope_of(*scope)?
                    .variables
                    .get_index(*index as usize)
                    .ok_or(Halt::Corrupt)?
                    .0,
            ),
            Location::Undeclared(scope, name) => (*scope, name),
        })
    }

    fn note_write(&mut self, location: &Location, value: &Value, writer: Slot) -> Outcome {
        if let Location::Declared(scope, index) = location
            && let Some((_, variable)) = self.scope_of(*scope)?.variables.get_index(*index as usize)
            && variable.hidden
        {
            return Ok(());
        }
        let (scope, name) = self.name_of(location)?;
        let writer = self.arena.get(writer)?.record.number;
        let record = &self.arena.get(scope)?.record;
        let (scope, scope_number) = (self.program.shown(record.node), record.number);
        if value.weighs_more_than(SUPERSEDED_BYTES) {
            self.forget_large_write(scope_number, name);
        }
        self.note(Event::Variable {
            scope,
            scope_number,
            name: name.clone(),
            value: value.clone(),
            writer,
        });
        Ok(())
    }

    /// Takes this step's last write of a variable out of the events, if its value was large.
    fn forget_large_write(&mut self, scope: u64, variable: &Text) {
        let Some(events) = &mut self.journal.events else {
            return;
        };
        let mut latest_first = events.iter().enumerate().rev();
        let last = latest_first.find_map(|(position, event)| match event {
            Event::Variable {
                scope_number,
                name,
                value,
                ..
            } if *scope_number == scope && name == variable => Some((position, value)),
            _ => None,
        });
        if let Some((position, _)) = last.filter(|(_, it)| it.weighs_more_than(SUPERSEDED_BYTES)) {
            events.remove(position);
        }
    }
}

pub(crate) fn in_formula(formula: &Formula, problem: &dyn std::fmt::Display) -> Halt {
    Halt::failure(format!("{problem}, in `{}`", formula.expression.source()))
}
