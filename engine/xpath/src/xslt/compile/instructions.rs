//! The content of templates: variables, conditions, loops and calls.

use super::markup::{Checked, Flaw, check_attributes, flag, only, required, xslt_name};
use super::{Compiler, Named};
use crate::xslt::program::{
    Action, Arguments, Body, Instruction, Part, SORT_OPTIONS, Selection, Sort, Value, choice,
};
use crate::xslt::space::{is_blank, preserves_space};
use crate::{Kind, MAX_NESTING, Node, QName};

/// The children at the start of an element that have this name of XSLT, and the rest.
fn split_leading<'t>(element: Node<'t>, name: &str) -> (Vec<Node<'t>>, Vec<Node<'t>>) {
    let mut rest: Vec<Node> = element.children().collect();
    let is_it = |node: &Node| xslt_name(*node) == Some(name);
    let is_filler =
        |it: &Node| !it.is_element() && (it.kind() != Kind::Text || is_blank(it.value()));
    let start = rest
        .iter()
        .take_while(|it| is_it(it) || is_filler(it))
        .count();
    let end = rest[..start]
        .iter()
        .rposition(is_it)
        .map_or(0, |last| last + 1);
    (rest.drain(..end).filter(is_it).collect(), rest)
}

impl Compiler<'_> {
    pub fn placed(&self, element: Node, action: Action) -> Instruction {
        Instruction {
            place: self.place(element),
            action,
        }
    }

    pub fn placeholder(&self, element: Node) -> Instruction {
        self.placed(element, Action::Text(Vec::new()))
    }

    pub fn forget_locals(&mut self, from: usize) {
        for name in self.locals.drain(from..).flatten() {
            self.local_numbers.remove(&name);
        }
    }

    /// All that an element holds.
    pub fn content(&mut self, element: Node) -> Body {
        let is_template = xslt_name(element) == Some("template");
        let (parameters, rest) = split_leading(element, if is_template { "param" } else { "" });
        let mut body = Body::new();
        for parameter in parameters {
            match check_attributes(parameter).and_then(|()| self.variable(parameter)) {
                Ok(binding) => body.push(binding),
                Err(flaw) => self.files.report(self.file, flaw),
            }
        }
        body.extend(self.sequence(element, &rest));
        body
    }

    /// It reports what is wrong and goes on, so that all problems show at once.
    pub fn sequence(&mut self, parent: Node, nodes: &[Node]) -> Body {
        let (mut body, locals) = (Body::new(), self.locals.len());
        self.depth += 1;
        // Text joins across comments before it is judged to be blank.
        for run in nodes.chunk_by(|a, b| !a.is_element() && !b.is_element()) {
            if !run[0].is_element() {
                let texts = run.iter().filter(|it| it.kind() == Kind::Text);
                let text: String = texts.map(|it| it.value()).collect();
                if !is_blank(&text) || xslt_name(parent) == Some("text") || preserves_space(parent)
                {
                    body.push(self.placed(parent, Action::Text(vec![Part::Literal(text)])));
                }
            } else if let Err(flaw) = self.instruction(run[0], &mut body) {
                self.files.report(self.file, flaw);
            }
        }
        self.depth -= 1;
        self.forget_locals(locals);
        body
    }

    fn instruction(&mut self, element: Node, body: &mut Body) -> Checked<()> {
        if self.depth > MAX_NESTING {
            return Err(Flaw::new(
                element,
                format!("instructions are nested more than {MAX_NESTING} deep"),
            ));
        }
        check_attributes(element)?;
        let action = match xslt_name(element) {
            None => self.literal_element(element),
            Some("variable") => return self.variable(element).map(|it| body.push(it)),
            // It is for processors that do not know the instruction around it.
            Some("fallback") => return Ok(()),
            Some("message") if !flag(element, "terminate")? => {
                self.content(element);
                return Ok(());
            }
            Some("if") => self.choose(&[element]),
            Some("choose") => {
                only(element, &["when", "otherwise"]).and_then(|it| self.branches(element, &it))
            }
            Some("for-each") => self.for_each(element),
            Some("apply-templates") => self.apply_templates(element, body),
            Some("apply-imports") => only(element, &[]).map(|_| Action::ApplyImports),
            Some("call-template") => self.call_template(element, body),
            Some(name) => self.result(name, element, body),
        };
        body.push(self.placed(element, action?));
        Ok(())
    }

    fn variable(&mut self, element: Node) -> Checked<Instruction> {
        let name = self.name(element)?;
        if self.local_numbers.contains_key(&name) {
            return Err(Flaw::new(
                element,
                format!("the template has a variable `{name}` already"),
            ));
        }
        let parameter = (element.local_name() == "param").then(|| name.clone());
        self.bind(element, Some(name), parameter)
    }

    /// Gives the next local variable the value of an element's `select`, or else of its content.
    pub fn bind(
        &mut self,
        element: Node,
        name: Option<QName>,
        parameter: Option<QName>,
    ) -> Checked<Instruction> {
        let (content, select) = (
            self.content(element),
            self.optional(element, "select", Self::expression),
        );
        // Even a wrong one is declared, so that its uses are not reported too.
        let local = self.add_local(name);
        let has_content = !content.is_empty() || element.children().any(Node::is_element);
        let value = match (select?, has_content) {
            (None, false) => Value::Empty,
            (None, true) => Value::Fragment(content),
            (Some(select), false) => Value::Select(select),
            (Some(_), true) => {
                return Err(Flaw::new(
                    element,
                    "a variable cannot have both select and content",
                ));
            }
        };
        Ok(self.placed(
            element,
            Action::Bind {
                local,
                parameter,
                value,
            },
        ))
    }

    pub fn add_local(&mut self, name: Option<QName>) -> usize {
        let local = self.locals.len();
        self.local_numbers
            .extend(name.clone().map(|name| (name, local)));
        self.locals.push(name);
        local
    }

    fn branches(&mut self, element: Node, branches: &[Node]) -> Checked<Action> {
        let whens = branches
            .iter()
            .take_while(|it| it.local_name() == "when")
            .count();
        if whens == 0 || branches.len() > whens + 1 {
            return Err(Flaw::new(
                element,
                "xsl:choose needs xsl:when, and may end with one xsl:otherwise",
            ));
        }
        self.choose(branches)
    }

    fn choose(&mut self, branches: &[Node]) -> Checked<Action> {
        let mut compiled = Vec::new();
        for &branch in branches {
            let test = match branch.local_name() {
                "otherwise" => None,
                _ => Some(self.expression(branch, required(branch, "test")?)?),
            };
            compiled.push((test, self.content(branch)));
        }
        Ok(Action::Choose(compiled))
    }

    fn selection(&mut self, element: Node, sorts: &[Node]) -> Checked<Selection> {
        let select = self.optional(element, "select", Self::expression)?;
        let sorts = sorts
            .iter()
            .map(|&it| self.sort(it))
            .collect::<Checked<_>>()?;
        Ok(Selection { select, sorts })
    }

    fn sort(&mut self, element: Node) -> Checked<Sort> {
        check_attributes(element)?;
        only(element, &[])?;
        let mut options = [None, None, None];
        for (option, (attribute, values)) in options.iter_mut().zip(SORT_OPTIONS) {
            *option = self.optional(element, attribute, Self::text)?;
            if let Some([Part::Literal(value)]) = option.as_deref() {
                choice(attribute, values, value).map_err(|message| Flaw::new(element, message))?;
            }
        }
        let select = self.expression(element, element.attribute("", "select").unwrap_or("."))?;
        Ok(Sort { select, options })
    }

    fn for_each(&mut self, element: Node) -> Checked<Action> {
        required(element, "select")?;
        let (sorts, rest) = split_leading(element, "sort");
        let selection = self.selection(element, &sorts)?;
        Ok(Action::ForEach(selection, self.sequence(element, &rest)))
    }

    fn arguments(&mut self, elements: &[Node], body: &mut Body) -> Checked<Arguments> {
        let (mut arguments, locals) = (Arguments::new(), self.locals.len());
        for &element in elements {
            if arguments
                .insert(self.name(element)?, self.locals.len())
                .is_some()
            {
                return Err(Flaw::new(element, "the parameter is given twice"));
            }
            body.push(self.bind(element, None, None)?);
        }
        self.forget_locals(locals);
        Ok(arguments)
    }

    fn apply_templates(&mut self, element: Node, body: &mut Body) -> Checked<Action> {
        let children = only(element, &["sort", "with-param"])?.into_iter();
        let (sorts, arguments): (Vec<_>, Vec<_>) =
            children.partition(|it| it.local_name() == "sort");
        let (selection, mode) = (self.selection(element, &sorts)?, self.mode(element)?);
        Ok(Action::ApplyTemplates(
            selection,
            mode,
            self.arguments(&arguments, body)?,
        ))
    }

    fn call_template(&mut self, element: Node, body: &mut Body) -> Checked<Action> {
        let name = self.name(element)?;
        let template = self.find(element, Named::Template, name)?.index;
        Ok(Action::Call(
            template,
            self.arguments(&only(element, &["with-param"])?, body)?,
        ))
    }
}
