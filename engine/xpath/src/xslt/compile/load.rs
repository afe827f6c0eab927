//! Reading a stylesheet with all that it includes and imports.

use std::ops::Range;

use tabane_xml::MAX_BYTES;

use super::markup::{Checked, Flaw, check_attributes, elements, required, xslt_name};
use crate::xpath::parse_number;
use crate::xslt::program::{File, Place};
use crate::xslt::{Problem, XSLT};
use crate::{Node, NodeId, Tree};

const MAX_FILES: usize = 100;
const MAX_INCLUSION_DEPTH: usize = 16;
const MAX_PROBLEMS: usize = 50;

/// The files that have been read, and what is wrong with them.
pub struct Files<'r> {
    pub read: &'r dyn Fn(&str) -> Option<String>,
    pub files: Vec<File>,
    pub problems: Vec<Problem>,
}

/// A top-level element, or the one element of a simplified stylesheet.
pub struct Declaration {
    pub module: usize,
    pub element: NodeId,
    /// The precedences of what its stylesheet imports. Its own is the end.
    pub imports: Range<usize>,
}

#[derive(Default)]
pub struct Modules {
    /// Each with the index of its file.
    pub trees: Vec<(usize, Tree)>,
    /// From the lowest precedence to the highest.
    pub declarations: Vec<Declaration>,
    next_precedence: usize,
    /// The addresses of the files that are being read.
    open: Vec<String>,
}

impl Files<'_> {
    pub fn report(&mut self, file: usize, flaw: Flaw) {
        if self.problems.len() < MAX_PROBLEMS {
            let mut problem = Problem::at(&self.files[file], flaw.offset, flaw.message);
            problem.is_unsupported = flaw.is_unsupported;
            self.problems.push(problem);
        }
    }

    /// The index of the file that an element of another names.
    pub fn fetch(&mut self, from: Place, href: &str) -> Checked<usize> {
        let base = &self.files[from.file].href;
        let href = match base.rsplit_once('/') {
            _ if href.is_empty() => return Ok(from.file),
            Some((folder, _)) if !href.starts_with('/') && !href.contains(':') => {
                format!("{folder}/{href}")
            }
            _ => href.into(),
        };
        if let Some(known) = self.files.iter().position(|it| it.href == href) {
            return Ok(known);
        }
        let flaw = |message| Flaw::at(from.offset, message);
        let text =
            (self.read)(&href).ok_or_else(|| flaw(format!("the file `{href:.200}` is missing")))?;
        let bytes: usize = self.files.iter().map(|it| it.text.len()).sum();
        if self.files.len() == MAX_FILES || bytes + text.len() > MAX_BYTES {
            return Err(flaw(too_much()));
        }
        self.files.push(File { href, text });
        Ok(self.files.len() - 1)
    }

    pub fn parse(&mut self, file: usize) -> Option<Tree> {
        let refusal = |error: tabane_xml::Error| {
            let mut problem = Problem::at(&self.files[file], 0, error.message);
            if let Some(position) = error.position {
                (problem.line, problem.column) = (position.line, position.column);
            }
            self.problems.push(problem);
        };
        Tree::read(&self.files[file].text).map_err(refusal).ok()
    }
}

fn too_much() -> String {
    format!(
        "the stylesheet has more than {MAX_FILES} files or {} MiB",
        MAX_BYTES >> 20
    )
}

fn check_root(root: Node) -> Checked<()> {
    let version = match xslt_name(root) {
        Some("stylesheet" | "transform") => required(root, "version")?,
        _ => root.attribute(XSLT, "version").ok_or_else(|| {
            Flaw::new(
                root,
                "this is not a stylesheet: expected xsl:stylesheet, or an element with xsl:version",
            )
        })?,
    };
    if parse_number(version) != 1.0 {
        return Err(Flaw::unsupported(root, &format!("XSLT {version:.10}")));
    }
    check_attributes(root)
}

impl Modules {
    /// Adds a stylesheet, after all that it imports.
    pub fn import(&mut self, files: &mut Files, file: usize) {
        let (first, mut own) = (self.next_precedence, Vec::new());
        self.include(files, file, &mut own);
        let imports = first..self.next_precedence;
        self.next_precedence += 1;
        for (module, element) in own {
            let imports = imports.clone();
            self.declarations.push(Declaration {
                module,
                element,
                imports,
            });
        }
    }

    fn include(&mut self, files: &mut Files, file: usize, own: &mut Vec<(usize, NodeId)>) {
        let Some(tree) = files.parse(file) else {
            return;
        };
        let (module, root) = (self.trees.len(), tree.element());
        self.trees.push((file, Tree::empty()));
        self.open.push(files.files[file].href.clone());
        match check_root(root).and_then(|()| xslt_name(root).map(|_| elements(root)).transpose()) {
            Err(flaw) => files.report(file, flaw),
            Ok(None) => own.push((module, root.id())),
            Ok(Some(children)) => {
                let imports = children
                    .iter()
                    .take_while(|&&it| xslt_name(it) == Some("import"))
                    .count();
                for (index, &child) in children.iter().enumerate() {
                    let name = xslt_name(child);
                    if !matches!(name, Some("import" | "include")) {
                        own.push((module, child.id()));
                        continue;
                    }
                    match self.target(files, file, child) {
                        Err(flaw) => files.report(file, flaw),
                        Ok(other) if name == Some("include") => self.include(files, other, own),
                        Ok(other) if index < imports => self.import(files, other),
                        Ok(_) => files.report(file, Flaw::new(child, "xsl:import must come first")),
                    }
                }
            }
        }
        self.open.pop();
        self.trees[module].1 = tree;
    }

    fn target(&self, files: &mut Files, file: usize, element: Node) -> Checked<usize> {
        check_attributes(element)?;
        let offset = element.offset();
        let other = files.fetch(Place { file, offset }, required(element, "href")?)?;
        let uses = self.trees.iter().map(|it| it.0).chain([other]);
        let bytes: usize = uses.map(|it| files.files[it].text.len()).sum();
        let message = if self.open.contains(&files.files[other].href) {
            "the stylesheet includes or imports itself".into()
        } else if self.open.len() == MAX_INCLUSION_DEPTH {
            format!("stylesheets include one another more than {MAX_INCLUSION_DEPTH} deep")
        } else if self.trees.len() == MAX_FILES || bytes > MAX_BYTES {
            too_much()
        } else {
            return Ok(other);
        };
        Err(Flaw::new(element, message))
    }
}
