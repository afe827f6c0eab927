//! Runs instructions. What is left to do is a stack of tasks, so templates recurse without using the real stack.

use std::borrow::Cow;

use tabane_xml::is_name;

use super::Run;
use super::result::Builder;
use super::scope::Scope;
use crate::xpath::Focus;
use crate::xslt::program::{Action, Arguments, Instruction, NewName, Rule, Value};
use crate::{Error, Kind, MAX_TEMPLATE_DEPTH, Node, Object, QName, Tree};

#[derive(Clone, Copy)]
struct Context<'a> {
    focus: Focus<'a>,
    /// Where the template's variables begin.
    base: usize,
    /// What the template was given, and where its caller's variables begin.
    arguments: Option<(&'a Arguments, usize)>,
    /// The rule that runs, and all of its mode.
    rule: Option<(&'a Rule, &'a [Rule])>,
    depth: usize,
}

#[derive(Clone, Copy)]
enum Visit<'a> {
    Body(&'a [Instruction]),
    Rules(&'a [Rule], Option<&'a Arguments>),
}

enum Task<'a> {
    Run(&'a [Instruction], Context<'a>),
    /// The context has the position of the last node that was visited.
    Each(std::vec::IntoIter<Node<'a>>, Visit<'a>, Context<'a>),
    CloseElement,
    /// Binds a variable to the result, and goes back to an earlier result.
    CloseFragment(usize, Builder<'a>),
    /// Drops the variables from here on.
    Return(usize),
}

pub struct Machine<'r, 'a> {
    run: &'r Run<'a>,
    tasks: Vec<Task<'a>>,
    locals: Vec<Object<'a>>,
    result: Builder<'a>,
}

impl<'r, 'a> Machine<'r, 'a> {
    pub fn new(run: &'r Run<'a>) -> Self {
        Self {
            run,
            tasks: Vec::new(),
            locals: Vec::new(),
            result: Builder::new(run.meter),
        }
    }

    fn at_root(&self) -> Context<'a> {
        Context {
            focus: Focus::on(self.run.root),
            base: 0,
            arguments: None,
            rule: None,
            depth: 0,
        }
    }

    fn rules(&self, mode: &QName) -> &'a [Rule] {
        self.run.program.rules.get(mode).map_or(&[], |it| it)
    }

    pub fn transform(mut self) -> Result<Tree, Error> {
        let rules = self.rules(&QName::default());
        self.apply(rules, 0..usize::MAX, None, self.at_root())?;
        self.finish()?;
        Ok(self.result.tree)
    }

    pub fn value_of(mut self, binding: &'a Instruction) -> Result<Object<'a>, Error> {
        self.tasks
            .push(Task::Run(std::slice::from_ref(binding), self.at_root()));
        self.finish()?;
        Ok(self.locals.pop().unwrap_or(Object::Boolean(false)))
    }

    fn finish(&mut self) -> Result<(), Error> {
        while let Some(task) = self.tasks.last_mut() {
            self.run.meter.spend(1)?;
            match task {
                Task::Run(body, context) => {
                    if let Some(instruction) = body.split_off_first() {
                        let context = *context;
                        self.run.place.set(instruction.place);
                        self.execute(&instruction.action, context)?;
                        continue;
                    }
                }
                Task::Each(nodes, visit, context) => {
                    if let Some(node) = nodes.next() {
                        context.focus.node = node;
                        context.focus.position += 1;
                        match (*visit, *context) {
                            (Visit::Body(body), context) => {
                                self.tasks.push(Task::Run(body, context))
                            }
                            (Visit::Rules(rules, given), context) => {
                                self.apply(rules, 0..usize::MAX, given, context)?
                            }
                        }
                        continue;
                    }
                }
                _ => {}
            }
            match self.tasks.pop() {
                Some(Task::CloseElement) => self.result.close(),
                Some(Task::Return(base)) => self.locals.truncate(base),
                Some(Task::CloseFragment(local, outer)) => {
                    let fragment = std::mem::replace(&mut self.result, outer).tree;
                    self.bind(local, Object::Nodes(vec![self.run.keep(fragment)?]))?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn bind(&mut self, local: usize, value: Object<'a>) -> Result<(), Error> {
        if let Object::Nodes(nodes) = &value {
            self.run.meter.make(size_of_val(&**nodes))?;
        }
        self.locals.truncate(local);
        if self.locals.len() == self.locals.capacity() {
            self.run.meter.make(size_of_val(&*self.locals))?;
        }
        self.locals.push(value);
        Ok(())
    }

    fn each(
        &mut self,
        nodes: Vec<Node<'a>>,
        visit: Visit<'a>,
        mut context: Context<'a>,
    ) -> Result<(), Error> {
        self.run.meter.make(size_of_val(&*nodes))?;
        (context.focus.position, context.focus.size, context.rule) = (0, nodes.len(), None);
        self.tasks
            .push(Task::Each(nodes.into_iter(), visit, context));
        Ok(())
    }

    fn call(
        &mut self,
        body: usize,
        given: Option<&'a Arguments>,
        caller: Context<'a>,
    ) -> Result<(), Error> {
        if caller.depth == MAX_TEMPLATE_DEPTH {
            return Err(Error::new(format!(
                "templates run inside one another more than {MAX_TEMPLATE_DEPTH} deep"
            )));
        }
        let context = Context {
            base: self.locals.len(),
            arguments: given.map(|it| (it, caller.base)),
            depth: caller.depth + 1,
            ..caller
        };
        self.tasks.extend([
            Task::Return(context.base),
            Task::Run(&self.run.program.bodies[body], context),
        ]);
        Ok(())
    }

    /// Runs the best rule with one of these precedences, or else the built-in one.
    fn apply(
        &mut self,
        rules: &'a [Rule],
        precedences: std::ops::Range<usize>,
        given: Option<&'a Arguments>,
        mut context: Context<'a>,
    ) -> Result<(), Error> {
        let node = context.focus.node;
        let scope = Scope {
            run: self.run,
            locals: &[],
            focus: context.focus,
        };
        self.run.meter.spend(rules.len() / 4)?;
        for rule in rules
            .iter()
            .filter(|it| precedences.contains(&it.imports.end))
        {
            if scope.matches_alternative(&rule.pattern, rule.alternative, node)? {
                context.rule = Some((rule, rules));
                return self.call(rule.body, given, context);
            }
        }
        match node.kind() {
            Kind::Root | Kind::Element => self.each(
                node.children().collect(),
                Visit::Rules(rules, None),
                context,
            ),
            Kind::Text | Kind::Attribute => self.result.text(node.value()),
            _ => Ok(()),
        }
    }

    fn execute(&mut self, action: &'a Action, context: Context<'a>) -> Result<(), Error> {
        let locals = self.locals.get(context.base..).unwrap_or_default();
        let scope = Scope {
            run: self.run,
            locals,
            focus: context.focus,
        };
        let (node, result) = (context.focus.node, &mut self.result);
        match action {
            Action::Text(text) => result.text(&scope.text(text)?)?,
            Action::Number(numbering) => result.text(&scope.number(numbering)?)?,
            Action::Comment(text) => result.leaf(Kind::Comment, "", &scope.text(text)?)?,
            Action::ProcessingInstruction(target, text) => {
                let target = scope.text(target)?;
                if !is_name(&target) || target.eq_ignore_ascii_case("xml") {
                    return Err(Error::new(format!(
                        "`{target:.40}` cannot name a processing instruction"
                    )));
                }
                result.leaf(
                    Kind::ProcessingInstruction,
                    &target,
                    scope.text(text)?.trim_ascii_start(),
                )?;
            }
            Action::Attribute(name, value) => {
                result.attribute(
                    (&*new_name(&scope, name, false)?).into(),
                    &scope.text(value)?,
                )?;
            }
            Action::Element {
                name,
                namespaces,
                body,
            } => {
                result.open((&*new_name(&scope, name, true)?).into(), namespaces.iter())?;
                self.tasks
                    .extend([Task::CloseElement, Task::Run(body, context)]);
            }
            Action::Copy(sets, body) => match node.kind() {
                Kind::Root => self.tasks.push(Task::Run(&body[*sets..], context)),
                Kind::Element => {
                    self.run.meter.spend(node.namespace_cost())?;
                    result.open(node.into(), node.bindings())?;
                    self.tasks
                        .extend([Task::CloseElement, Task::Run(body, context)]);
                }
                _ => result.copy(node)?,
            },
            Action::CopyOf(select) => match scope.evaluate(select)? {
                Object::Nodes(nodes) => nodes.into_iter().try_for_each(|it| result.copy(it))?,
                other => result.text(&other.to_string())?,
            },
            Action::Choose(branches) => {
                for (test, body) in branches {
                    if test
                        .as_ref()
                        .map_or(Ok(true), |it| scope.evaluate(it).map(|it| it.to_boolean()))?
                    {
                        self.tasks.push(Task::Run(body, context));
                        break;
                    }
                }
            }
            Action::ForEach(selection, body) => {
                self.each(scope.select(selection)?, Visit::Body(body), context)?
            }
            Action::ApplyTemplates(selection, mode, arguments) => {
                let nodes = scope.select(selection)?;
                self.each(
                    nodes,
                    Visit::Rules(self.rules(mode), Some(arguments)),
                    context,
                )?;
            }
            Action::ApplyImports => {
                let no_rule = || Error::new("xsl:apply-imports needs a current template rule");
                let (rule, rules) = context.rule.ok_or_else(no_rule)?;
                self.apply(rules, rule.imports.clone(), None, context)?;
            }
            Action::Call(body, arguments) => self.call(*body, Some(arguments), context)?,
            Action::Bind {
                local,
                parameter,
                value,
            } => {
                let given = parameter.as_ref().zip(context.arguments);
                let given =
                    given.and_then(|(name, (all, base))| self.locals.get(base + all.get(name)?));
                let value = match (given, value) {
                    (Some(given), _) => {
                        if let Object::String(text) = given {
                            self.run.meter.make(text.len())?;
                        }
                        given.clone()
                    }
                    (None, Value::Empty) => Object::String(String::new()),
                    (None, Value::Select(select)) => scope.evaluate(select)?,
                    (None, Value::Fragment(body)) => {
                        let outer = std::mem::replace(result, Builder::new(self.run.meter));
                        self.tasks.extend([
                            Task::CloseFragment(context.base + local, outer),
                            Task::Run(body, context),
                        ]);
                        return Ok(());
                    }
                };
                self.bind(context.base + local, value)?;
            }
            Action::Terminate(text) => {
                return Err(Error::new(format!(
                    "the stylesheet stopped: {:.1000}",
                    scope.text(text)?
                )));
            }
        }
        Ok(())
    }
}

fn new_name<'n>(
    scope: &Scope<'_, 'n>,
    name: &'n NewName,
    is_element: bool,
) -> Result<Cow<'n, QName>, Error> {
    match name {
        NewName::Fixed(name) => Ok(Cow::Borrowed(name)),
        NewName::Computed {
            name,
            namespace,
            namespaces,
        } => {
            let namespace = namespace.as_ref().map(|it| scope.text(it)).transpose()?;
            let name = namespaces.new_name(&scope.text(name)?, namespace.as_deref(), is_element);
            name.map(Cow::Owned).map_err(Error::new)
        }
    }
}
