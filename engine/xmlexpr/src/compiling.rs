//! From a source to XPath whose variables and functions are known.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use tabane_expr::{Name, SyntaxError, TypeOf};
use tabane_wsdl::DataType;
use tabane_xml::QName;
use tabane_xpath::{Call, Stylesheet, XPath};

use crate::forms::Form;
use crate::functions::{Function, SERVER_URL};
use crate::sources::{quote_text, split_declarations, split_template, unescape_query};
use crate::{Unusable, Vocabulary};

/// A variable, or a part of one, that an expression uses.
#[derive(Debug)]
pub struct Reference {
    /// The position of the variable among the expression's names.
    pub input: usize,
    pub part: Option<String>,
    pub form: Form,
    /// For messages, such as `$order.payload`.
    pub written: String,
}

/// XPath, with the reference that each of its variables is.
#[derive(Debug)]
pub struct Path {
    pub xpath: XPath,
    pub references: Vec<usize>,
}

/// What a call needs of the arguments that it must be given as literals.
#[derive(Debug)]
pub enum Prepared {
    Property {
        reference: usize,
        query: Option<Path>,
    },
    Query(Path),
    Variable(usize),
    Stylesheet(Result<Arc<Stylesheet>, Unusable>),
}

#[derive(Debug)]
pub struct Compiled {
    pub vocabulary: Arc<Vocabulary>,
    pub path: Path,
    pub uses: Uses,
    /// The reference that the expression is, if it is nothing else.
    pub whole: Option<usize>,
    /// In a place, the reference that is written.
    pub target: usize,
}

#[derive(Debug, Default)]
pub struct Uses {
    pub references: Vec<Reference>,
    /// By the function and its literals.
    pub prepared: Vec<((Function, Vec<String>), Prepared)>,
    /// The prefixes that it declares or uses.
    pub namespaces: BTreeMap<String, String>,
}

impl Compiled {
    pub fn target(&self) -> &Reference {
        &self.uses.references[self.target]
    }

    pub fn put_target_first(&mut self, names: &mut [Name]) {
        let target = self.target().input;
        names.swap(0, target);
        for Reference { input, .. } in &mut self.uses.references {
            if *input == 0 || *input == target {
                *input = target - *input;
            }
        }
    }

    pub fn name(&self, written: &str) -> Result<QName, String> {
        name(written, &self.uses.namespaces, &self.vocabulary)
    }
}

fn name(
    written: &str,
    declared: &BTreeMap<String, String>,
    vocabulary: &Vocabulary,
) -> Result<QName, String> {
    let is_prefixed = written.contains(':') && !written.starts_with('{');
    let local = is_prefixed.then(|| QName::resolve(written, |prefix| declared.get(prefix)));
    local.flatten().map_or_else(|| vocabulary.name(written), Ok)
}

pub struct Compiler<'c, 't> {
    vocabulary: &'c Arc<Vocabulary>,
    type_of: TypeOf<'t>,
    pub names: Vec<Name>,
    uses: Uses,
    /// Each reference of the outermost XPath, with where it first stands.
    positions: Vec<(usize, usize)>,
}

impl<'c, 't> Compiler<'c, 't> {
    pub fn new(vocabulary: &'c Arc<Vocabulary>, type_of: TypeOf<'t>) -> Self {
        Self {
            vocabulary,
            type_of,
            names: Vec::new(),
            uses: Uses::default(),
            positions: Vec::new(),
        }
    }

    pub fn expression(&mut self, source: &str) -> Result<Compiled, SyntaxError> {
        self.expression_at(source, Some(0))
    }

    pub fn template(&mut self, source: &str) -> Result<Compiled, SyntaxError> {
        let pieces = split_template(source)?;
        if let ["", only, ""] = pieces[..] {
            return self.expression_at(only, Some("${".len()));
        }
        let written = (0..).zip(pieces).map(|(index, piece)| match index % 2 {
            0 => quote_text(piece),
            _ => format!("({piece})"),
        });
        let joined = format!("concat({})", written.collect::<Vec<_>>().join(", "));
        self.expression_at(&joined, None).map_err(|mut error| {
            error.span = 0..source.len();
            error
        })
    }

    pub fn place(&mut self, source: &str) -> Result<Compiled, SyntaxError> {
        let mut compiled = self.expression(source)?;
        let unwritable = || {
            SyntaxError::new("this cannot be assigned to", 0..source.len())
                .suggest("start with a variable, as in `$order.payload/price`")
        };
        compiled.target = self.positions.iter().min().ok_or_else(unwritable)?.1;
        let target = compiled.target();
        let is_whole = compiled.whole.is_some();
        match target.form {
            Form::Xml { .. } => Ok(compiled),
            _ if is_whole && target.part.is_none() => Ok(compiled),
            _ => Err(unwritable().suggest("only a variable with an XML type has parts to write")),
        }
    }

    /// `offset` is where the text stands in the source that people see, if it does.
    fn expression_at(
        &mut self,
        text: &str,
        offset: Option<usize>,
    ) -> Result<Compiled, SyntaxError> {
        let (declared, start) = split_declarations(text);
        self.uses.namespaces.extend(declared);
        let text = &text[start..];
        let path = self.path(text, offset.map(|offset| offset + start), &[])?;
        if path.xpath.uses_context_node() {
            let offset = offset.unwrap_or_default() + start;
            let message = "a path must start at a variable, since there is no context node";
            return Err(SyntaxError::new(message, offset..offset + text.len()));
        }
        let is_whole = |&&index: &&usize| self.uses.references[index].written == text.trim();
        Ok(Compiled {
            vocabulary: self.vocabulary.clone(),
            whole: path.references.first().filter(is_whole).copied(),
            path,
            uses: std::mem::take(&mut self.uses),
            target: 0,
        })
    }

    fn path(
        &mut self,
        text: &str,
        offset: Option<usize>,
        own_prefixes: &[(String, String)],
    ) -> Result<Path, SyntaxError> {
        let shift = |span: &Range<usize>| {
            offset.map_or(0..0, |offset| span.start + offset..span.end + offset)
        };
        let namespaces = RefCell::new(&mut self.uses.namespaces);
        let namespace_of = |prefix: &str| {
            if let Some((_, namespace)) = own_prefixes.iter().find(|(it, _)| it == prefix) {
                return Some(namespace.clone());
            }
            let mut known = namespaces.borrow_mut();
            if !known.contains_key(prefix) {
                known.insert(prefix.into(), self.vocabulary.namespace(prefix)?.into());
            }
            known.get(prefix).cloned()
        };
        let xpath = XPath::parse(text, &namespace_of)
            .map_err(|error| SyntaxError::new(error.message, shift(&error.span)))?;
        let mut references = Vec::new();
        for variable in xpath.variables() {
            let first = variable.spans.first().map(shift).unwrap_or_default();
            let reference = self.reference(&variable.name);
            let reference = reference.map_err(|it| SyntaxError::new(it, first.clone()))?;
            if offset.is_some() {
                self.positions.push((first.start, reference));
                let name = &mut self.names[self.uses.references[reference].input];
                let starts = variable
                    .spans
                    .iter()
                    .map(|it| shift(it).end - variable.name.len());
                name.spans
                    .extend(starts.map(|start| start..start + name.text.len()));
                name.spans.sort_by_key(|span| span.start);
            }
            references.push(reference);
        }
        for call in xpath.calls() {
            let span = shift(&call.span);
            let property = self.call(call);
            let property = property.map_err(|it| SyntaxError::new(it, span.clone()))?;
            (self.positions).extend(offset.and(property).map(|it| (span.start, it)));
        }
        Ok(Path { xpath, references })
    }

    fn reference(&mut self, written: &str) -> Result<usize, String> {
        let (variable, part) = match written.split_once('.') {
            Some((variable, part)) if written != SERVER_URL => (variable, Some(part)),
            _ => (written, None),
        };
        let written = format!("${written}");
        if let Some(known) = (self.uses.references.iter()).position(|it| it.written == written) {
            return Ok(known);
        }
        let form = match (self.form_of(variable)?, part) {
            (Form::Message(message), Some(part)) => {
                let found = self.vocabulary.services.messages[&message].part(part);
                let missing = || format!("the message {message} has no part `{part:.80}`");
                Form::of_part(found.ok_or_else(missing)?, self.vocabulary)
            }
            (Form::Xml { .. } | Form::Partner(_), Some(_)) => {
                return Err(format!("${variable} is not a message, so it has no parts"));
            }
            (form, _) => form,
        };
        let known = self.names.iter().position(|it| *it.text == *variable);
        let input = known.unwrap_or_else(|| {
            let (text, spans) = (variable.into(), Vec::new());
            self.names.push(Name { text, spans });
            self.names.len() - 1
        });
        self.uses.references.push(Reference {
            input,
            part: part.map(str::to_owned),
            form,
            written,
        });
        Ok(self.uses.references.len() - 1)
    }

    fn form_of(&self, variable: &str) -> Result<Form, String> {
        (self.type_of)(variable).map_or(Ok(Form::Loose), |it| Form::declared(it, self.vocabulary))
    }

    /// Returns the reference that a property lies in.
    fn call(&mut self, call: &Call) -> Result<Option<usize>, String> {
        let function = Function::checked(&call.name, call.arguments.len())?;
        let literals = call.arguments[function.literals()].iter();
        let literals: Option<Vec<String>> = literals.cloned().collect();
        let literals =
            literals.ok_or_else(|| format!("`{}` needs its names in quotes", call.name.local))?;
        let prepared = match (function, &literals[..]) {
            (Function::Property, [variable, property]) => self.property(variable, property)?,
            (Function::Query, [query]) => {
                let query = unescape_query(query);
                let (declared, start) = split_declarations(&query);
                let path = self.path(&query[start..], None, &declared);
                Prepared::Query(path.map_err(|it| it.message)?)
            }
            (Function::Validate, [variable]) => Prepared::Variable(self.reference(variable)?),
            (Function::Transform, [uri]) => match self.vocabulary.stylesheet(uri) {
                Err(unusable) if unusable.is_unsupported() => return Err(unusable.to_string()),
                stylesheet => Prepared::Stylesheet(stylesheet),
            },
            (Function::Endpoint, _) => Prepared::Variable(self.reference(SERVER_URL)?),
            _ => return Ok(None),
        };
        let property = match prepared {
            Prepared::Property { reference, .. } => Some(reference),
            _ => None,
        };
        self.uses.prepared.push(((function, literals), prepared));
        Ok(property)
    }

    fn property(&mut self, variable: &str, property: &str) -> Result<Prepared, String> {
        let property = name(property, &self.uses.namespaces, self.vocabulary)?;
        let data_type: Option<DataType> = self.form_of(variable)?.data_type();
        let alias = data_type.and_then(|it| self.vocabulary.services.alias(&property, &it));
        let alias =
            alias.ok_or_else(|| format!("no alias says where ${variable} has {property}"))?;
        let reference = match &alias.part {
            Some(part) => self.reference(&format!("{variable}.{part}"))?,
            None => self.reference(variable)?,
        };
        let query = alias.query.as_ref().map(|query| {
            let xpath = XPath::parse(&query.text, &|prefix| query.namespaces.get(prefix).cloned());
            let references = Vec::new();
            xpath.map(|xpath| Path { xpath, references })
        });
        let query = query.transpose();
        let query = query.map_err(|it| format!("{}: {}", alias.place, it.message))?;
        Ok(Prepared::Property { reference, query })
    }
}
