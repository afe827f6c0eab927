//! From the top-level elements of a stylesheet to a program.

mod expressions;
mod instructions;
mod load;
mod markup;
mod results;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use markup::instruction_attributes;

use super::Problem;
use super::decimal::DecimalFormat;
use super::program::{Body, File, Function, Global, Key, Namespaces, Place, Program, Rule};
use crate::xpath::parse_number;
use crate::xpath::syntax::{Axis, Expr, Start, Step, Test};
use crate::{Node, QName};
use expressions::default_priority;
use load::{Declaration, Files, Modules};
use markup::{Checked, Flaw, check_attributes, only, required, words, written, xslt_name};

struct Compiler<'r> {
    files: Files<'r>,
    program: Program,
    /// The file that is being compiled.
    file: usize,
    /// What has a name, by its kind.
    names: BTreeMap<(Named, QName), Entry>,
    /// The variables in scope, with their numbers, and all of them in order. Hidden ones have no name.
    local_numbers: BTreeMap<QName, usize>,
    locals: Vec<Option<QName>>,
    /// The indexes of the documents, by those of their files.
    documents: BTreeMap<usize, usize>,
    /// Sets of prefixes that were lately in use, to be shared.
    namespaces: Vec<Namespaces>,
    spaces: Vec<(usize, f64, Step, bool)>,
    depth: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Named {
    Template,
    AttributeSet,
    Variable,
    Key,
    DecimalFormat,
}

#[derive(Clone, Copy)]
struct Entry {
    /// Of its body or its global variable.
    index: usize,
    /// The highest that it is declared with.
    precedence: usize,
}

pub fn compile(text: &str, read: &dyn Fn(&str) -> Option<String>) -> Result<Program, Vec<Problem>> {
    let file = File {
        href: String::new(),
        text: text.into(),
    };
    let mut files = Files {
        read,
        files: vec![file],
        problems: Vec::new(),
    };
    let mut modules = Modules::default();
    modules.import(&mut files, 0);
    if !files.problems.is_empty() {
        return Err(files.problems);
    }
    let mut compiler = Compiler {
        files,
        program: Program::default(),
        file: 0,
        names: BTreeMap::new(),
        local_numbers: BTreeMap::new(),
        locals: Vec::new(),
        documents: BTreeMap::new(),
        namespaces: Vec::new(),
        spaces: Vec::new(),
        depth: 0,
    };
    // A name may be used before it is declared.
    for pass in [Compiler::register, Compiler::declaration] {
        for declaration in &modules.declarations {
            let (file, tree) = &modules.trees[declaration.module];
            compiler.file = *file;
            compiler.forget_locals(0);
            let outcome = tree
                .node(declaration.element)
                .map(|it| pass(&mut compiler, it, declaration));
            if let Some(Err(flaw)) = outcome {
                compiler.files.report(*file, flaw);
            }
        }
    }
    compiler.finish()
}

impl Compiler<'_> {
    fn place(&self, element: Node) -> Place {
        Place {
            file: self.file,
            offset: element.offset(),
        }
    }

    fn add_body(&mut self, body: Body) -> usize {
        self.program.bodies.push(body);
        self.program.bodies.len() - 1
    }

    fn find(&self, element: Node, kind: Named, name: QName) -> Checked<Entry> {
        let what = match kind {
            Named::Template => "template",
            Named::AttributeSet => "attribute set",
            Named::Variable => "variable",
            Named::Key => "key",
            Named::DecimalFormat => "decimal format",
        };
        let key = (kind, name);
        let missing = || Flaw::new(element, format!("no {what} is named `{}`", key.1));
        self.names.get(&key).copied().ok_or_else(missing)
    }

    fn register(&mut self, element: Node, declaration: &Declaration) -> Checked<()> {
        let kind = match xslt_name(element) {
            Some("template") => Named::Template,
            Some("attribute-set") => Named::AttributeSet,
            Some("variable" | "param") => Named::Variable,
            Some("key") => Named::Key,
            Some("decimal-format") => Named::DecimalFormat,
            _ => return Ok(()),
        };
        // The second pass reports a name that is wrong.
        let Ok(name) = self.name(element) else {
            return Ok(());
        };
        let (key, precedence) = ((kind, name), declaration.imports.end);
        let is_single = matches!(kind, Named::Template | Named::Variable);
        let index = match (self.names.get(&key), kind) {
            (Some(earlier), _) if is_single && earlier.precedence == precedence => {
                return Err(Flaw::new(element, format!("`{}` is declared twice", key.1)));
            }
            (Some(earlier), Named::Variable | Named::AttributeSet) => earlier.index,
            (_, Named::Variable) => {
                let binding = self.placeholder(element);
                self.program.globals.push(Global {
                    name: key.1.clone(),
                    is_parameter: false,
                    binding,
                });
                self.program.globals.len() - 1
            }
            _ => self.add_body(Body::new()),
        };
        self.names.insert(key, Entry { index, precedence });
        Ok(())
    }

    /// Later declarations have no lower precedence, so they replace earlier ones.
    fn declaration(&mut self, element: Node, declaration: &Declaration) -> Checked<()> {
        check_attributes(element)?;
        let Some(kind) = xslt_name(element) else {
            return match element.parent().is_some_and(Node::is_element) {
                true if element.namespace().is_empty() => Err(Flaw::misplaced(element)),
                // An element of another namespace is data, which `document('')` can read.
                true => Ok(()),
                false => {
                    let body = self.sequence(element, &[element]);
                    let body = self.add_body(body);
                    self.add_rules(element, declaration, "/", QName::default(), None, body)
                }
            };
        };
        if !matches!(kind, "template" | "variable" | "param" | "attribute-set") {
            only(element, &[])?;
        }
        match kind {
            "template" => self.template(element, declaration)?,
            "variable" | "param" => {
                let name = self.name(element)?;
                let index = self.find(element, Named::Variable, name)?.index;
                self.program.globals[index].binding = self.bind(element, None, None)?;
                self.program.globals[index].is_parameter = kind == "param";
            }
            "attribute-set" => {
                let name = self.name(element)?;
                let index = self.find(element, Named::AttributeSet, name)?.index;
                let mut body = self.attribute_sets(element)?;
                body.extend(self.sequence(element, &only(element, &["attribute"])?));
                self.program.bodies[index].extend(body);
            }
            "key" => self.key(element)?,
            "decimal-format" => self.decimal_format(element)?,
            "strip-space" | "preserve-space" => self.space(element, declaration)?,
            "output" => match element.attribute("", "method").map(str::trim_ascii) {
                None => {}
                Some(method @ ("xml" | "text")) => self.program.gives_text = method == "text",
                Some(method) => {
                    return Err(Flaw::unsupported(
                        element,
                        &format!("the output method {method:.40}"),
                    ));
                }
            },
            _ => return Err(Flaw::misplaced(element)),
        }
        Ok(())
    }

    fn template(&mut self, element: Node, declaration: &Declaration) -> Checked<()> {
        let body = self.content(element);
        self.forget_locals(0);
        let named = match element.attribute("", "name") {
            Some(_) => Some(
                self.name(element)
                    .and_then(|it| self.find(element, Named::Template, it))?,
            ),
            None => None,
        };
        let index = match named.filter(|it| it.precedence == declaration.imports.end) {
            Some(entry) => entry.index,
            None => self.add_body(Body::new()),
        };
        self.program.bodies[index] = body;
        let [pattern, mode, priority] =
            ["match", "mode", "priority"].map(|it| element.attribute("", it));
        if named.is_some() && pattern.or(mode).is_none() {
            return Ok(());
        }
        let (mode, priority) = (self.mode(element)?, priority.map(parse_number));
        if priority.is_some_and(f64::is_nan) {
            return Err(Flaw::new(element, "the priority must be a number"));
        }
        self.add_rules(
            element,
            declaration,
            required(element, "match")?,
            mode,
            priority,
            index,
        )
    }

    fn add_rules(
        &mut self,
        element: Node,
        declaration: &Declaration,
        pattern: &str,
        mode: QName,
        priority: Option<f64>,
        body: usize,
    ) -> Checked<()> {
        let pattern = Arc::new(self.pattern(element, pattern)?);
        for (alternative, expr) in pattern.alternatives().iter().enumerate() {
            self.program
                .rules
                .entry(mode.clone())
                .or_default()
                .push(Rule {
                    pattern: pattern.clone(),
                    alternative,
                    // Adding zero makes -0 the same as 0.
                    priority: priority.unwrap_or_else(|| default_priority(expr)) + 0.0,
                    imports: declaration.imports.clone(),
                    body,
                });
        }
        Ok(())
    }

    fn key(&mut self, element: Node) -> Checked<()> {
        let name = self.name(element)?;
        let pattern = self.pattern(element, required(element, "match")?)?;
        let value = self.expression(element, required(element, "use")?)?;
        if [&pattern, &value]
            .iter()
            .any(|it| it.functions.contains(&Function::Key))
        {
            return Err(Flaw::new(element, "a key cannot be defined with key()"));
        }
        self.program
            .keys
            .entry(name)
            .or_default()
            .push(Key { pattern, value });
        Ok(())
    }

    fn decimal_format(&mut self, element: Node) -> Checked<()> {
        let (mut name, mut format) = (QName::default(), DecimalFormat::default());
        for attribute in element.attributes().filter(|it| it.namespace().is_empty()) {
            let value = attribute.value();
            let not_one = |_| {
                Flaw::new(
                    element,
                    format!("{} must be one character", written(attribute)),
                )
            };
            let character = || value.parse::<char>().map_err(not_one);
            match attribute.local_name() {
                "name" => name = self.name(element)?,
                "infinity" => format.infinity = value.into(),
                "NaN" => format.not_a_number = value.into(),
                "decimal-separator" => format.decimal_separator = character()?,
                "grouping-separator" => format.grouping_separator = character()?,
                "minus-sign" => format.minus_sign = character()?,
                "percent" => format.percent = character()?,
                "per-mille" => format.per_mille = character()?,
                "zero-digit" => format.zero_digit = character()?,
                "digit" => format.digit = character()?,
                _ => format.pattern_separator = character()?,
            }
        }
        match self.program.decimal_formats.insert(name, format.clone()) {
            Some(earlier) if earlier != format => Err(Flaw::new(
                element,
                "the decimal format is declared twice, differently",
            )),
            _ => Ok(()),
        }
    }

    fn space(&mut self, element: Node, declaration: &Declaration) -> Checked<()> {
        required(element, "elements")?;
        for word in words(element, "elements") {
            let expr = self.expression(element, word)?.xpath.expr;
            let step = match &expr {
                Expr::Path(Start::Context, steps) if steps.len() == 1 => steps.first(),
                _ => None,
            };
            let is_name_test = |step: &&Step| {
                let has_name = matches!(
                    step.test,
                    Test::AnyName | Test::InNamespace(_) | Test::Name { .. }
                );
                has_name && step.axis == Axis::Child && step.predicates.is_empty()
            };
            let step = step
                .filter(is_name_test)
                .ok_or_else(|| Flaw::new(element, format!("`{word:.40}` is not a name test")))?;
            let strips = element.local_name() == "strip-space";
            self.spaces.push((
                declaration.imports.end,
                default_priority(&expr),
                step.clone(),
                strips,
            ));
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Program, Vec<Problem>> {
        if !self.files.problems.is_empty() {
            return Err(self.files.problems);
        }
        let mut program = self.program;
        program.files = self.files.files;
        program.decimal_formats.entry(QName::default()).or_default();
        // Among equals, the last wins.
        for rules in program.rules.values_mut() {
            rules.sort_by(|a, b| {
                a.imports
                    .end
                    .cmp(&b.imports.end)
                    .then(a.priority.total_cmp(&b.priority))
            });
            rules.reverse();
        }
        self.spaces
            .sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        program
            .spaces
            .0
            .extend(self.spaces.into_iter().rev().map(|it| (it.2, it.3)));
        for document in &mut program.documents {
            if let Some(stripped) = program.spaces.stripped(document) {
                *document = stripped;
            }
        }
        Ok(program)
    }
}
