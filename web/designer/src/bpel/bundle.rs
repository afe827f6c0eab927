//! Files that were opened together, and the processes among them.

use serde_json::Value;
use tabane_model::Diagnostic;
use tabane_runtime::repository::Resource;
use tabane_wsdl::{FileKind, Files};

use crate::document::{Document, Outcome};
use crate::language::t;

/// How the diagnostic of an import that leads nowhere starts and goes on, around what was looked for.
const NO_FILE: (&str, &str) = ("no file was given for ", ". Nothing is downloaded");

#[derive(Clone, Default)]
pub struct Bundle {
    /// By their paths, none twice.
    resources: Vec<Resource>,
}

/// What comes of a BPEL process.
pub struct Verdict {
    /// There is none if it is refused.
    pub document: Option<Document>,
    /// Each with the text of its line.
    pub diagnostics: Vec<(Diagnostic, String)>,
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn is_process_name(path: &str) -> bool {
    tabane_bpel::is_bpel_name(path)
        || tabane_bpmn::is_bpmn_name(path)
        || path.ends_with(".tabane.json")
}

/// A bare file name stands for the only known path that has it.
fn namesake<'a>(path: &'a str, known: impl Iterator<Item = &'a str>) -> &'a str {
    let mut alike = known.filter(|it| file_name(it) == file_name(path));
    let only = alike.next().filter(|_| alike.next().is_none());
    only.filter(|_| !path.contains('/')).unwrap_or(path)
}

impl Bundle {
    /// Unpacks archives. A folder that holds everything is left out of the paths.
    pub fn new(files: Vec<Resource>) -> Result<Self, String> {
        let mut resources = tabane_formats::unpack(files).map_err(|error| error.message.clone())?;
        while let Some((folder, _)) = resources.first().and_then(|it| it.name.split_once('/'))
            && let folder = format!("{folder}/")
            && resources.iter().all(|it| it.name.starts_with(&folder))
        {
            (resources.iter_mut()).for_each(|it| it.name = it.name[folder.len()..].into());
        }
        resources.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(Self { resources })
    }

    /// Adds files, each in the place of the one that has its name.
    pub fn with(mut self, more: Self) -> Self {
        for Resource { name, content } in more.resources {
            let name = namesake(&name, self.paths()).into();
            self.resources.retain(|it| it.name != name);
            self.resources.push(Resource { name, content });
        }
        self
    }

    pub fn is_empty(&self) -> bool {
        self.resources.is_empty()
    }

    fn paths(&self) -> impl Iterator<Item = &str> {
        self.resources.iter().map(|it| &*it.name)
    }

    pub fn processes(&self) -> Vec<&str> {
        self.paths().filter(|it| is_process_name(it)).collect()
    }

    pub fn content(&self, path: &str) -> &[u8] {
        let found = self.resources.iter().find(|it| *it.name == *path);
        found.map_or(&[], |it| &it.content)
    }

    fn files(&self) -> Files {
        tabane_formats::importable(&self.resources)
    }

    pub fn translate(&self, path: &str) -> Verdict {
        let files = self.files();
        let translation = tabane_bpel::translate(path, &files);
        let with_line = |diagnostic: Diagnostic| {
            let place = diagnostic.file.as_ref().zip(diagnostic.position);
            let line = place.and_then(|(file, at)| {
                let mut lines = files.document(file).ok()?.text().lines();
                let line = lines.nth((at.line as usize).checked_sub(1)?)?;
                let from_there = line.chars().skip((at.column as usize).saturating_sub(1));
                Some(from_there.take(200).collect())
            });
            (diagnostic, line.unwrap_or_default())
        };
        let process = translation.processes.first();
        Verdict {
            document: process.and_then(|it| Document::from_definition(&it.definition).ok()),
            diagnostics: translation.diagnostics.into_iter().map(with_line).collect(),
        }
    }

    /// Gives all files to a draft that has `xml`, which imports those that are WSDL or XSD.
    pub fn attach_to(&self, draft: &Document) -> Outcome {
        let (files, process) = (self.files(), draft.root());
        let mut xml = process.fields["xml"].clone();
        let mut done = Vec::new();
        for given in files.paths() {
            let parsed = files.document(given).map_err(|it| format!("{it}."))?;
            let known = xml["files"]
                .as_object()
                .into_iter()
                .flat_map(|it| it.keys());
            let path = namesake(given, known.map(String::as_str)).to_owned();
            let is_new = xml["files"][&path].is_null();
            xml["files"][&path] = parsed.text().into();
            if is_new && FileKind::of(parsed.root()).is_some() {
                let imports = xml["imports"].as_array().into_iter().flatten().cloned();
                xml["imports"] = imports.chain([Value::from(&*path)]).collect();
            }
            done.push(format!(
                "{} {path}.",
                if is_new { t!("Added") } else { t!("Replaced") }
            ));
        }
        let mut change = draft.set(process.key, &[("/xml", xml)])?;
        change.side_effects = done;
        Ok(change)
    }
}

impl Verdict {
    /// What imports ask for and do not find, such as `"quote.wsdl"`.
    pub fn missing(&self) -> Vec<&str> {
        let messages = self.diagnostics.iter().map(|(it, _)| &it.message);
        let wanted = messages.filter_map(|it| it.split_once(NO_FILE.0)?.1.split_once(NO_FILE.1));
        let mut wanted: Vec<_> = wanted.map(|(subject, _)| subject).collect();
        wanted.sort_unstable();
        wanted.dedup();
        wanted
    }
}

/// Reads a BPEL process that needs no other file, or the only one of an archive.
pub fn open_one(name: &str, bytes: &[u8]) -> Result<Document, Vec<String>> {
    let (name, content) = (name.into(), bytes.into());
    let bundle = Bundle::new(vec![Resource { name, content }]).map_err(|it| vec![it])?;
    let mut processes = bundle.processes();
    processes.retain(|it| tabane_bpel::is_bpel_name(it));
    let [path] = processes[..] else {
        let found = processes.len();
        return Err(vec![t!(
            "One BPEL process is needed, and there are {0}.",
            found
        )]);
    };
    let verdict = bundle.translate(path);
    let reasons = verdict.diagnostics.iter().map(|(it, _)| it.to_string());
    verdict.document.ok_or_else(|| reasons.collect())
}
