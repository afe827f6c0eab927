//! The files that a path on the command line stands for.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use tabane_runtime::limits::MAX_UPLOAD_BYTES;
use tabane_runtime::repository::Resource;
use walkdir::{DirEntry, WalkDir};

const IMPORTABLE: [&str; 4] = [".wsdl", ".xsd", ".xsl", ".xslt"];

/// Files as a deployment has them, with the folder or archive that their names start from.
#[derive(Default)]
pub struct Gathered {
    pub root: PathBuf,
    pub resources: Vec<Resource>,
}

/// Reads just enough of an oversized file for it to be refused.
pub fn read(path: &Path) -> anyhow::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| {
            file.take(MAX_UPLOAD_BYTES as u64 + 1)
                .read_to_end(&mut bytes)
        })
        .with_context(|| format!("cannot read {}", path.display()))?;
    Ok(bytes)
}

pub fn is_definition(name: &str) -> bool {
    name.to_ascii_lowercase().ends_with(".tabane.json")
        || tabane_bpmn::is_bpmn_name(name)
        || tabane_bpel::is_bpel_name(name)
}

fn is_importable(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    IMPORTABLE.iter().any(|ending| name.ends_with(ending))
}

fn find(folder: &Path, depth: usize, is_wanted: fn(&str) -> bool) -> anyhow::Result<Vec<PathBuf>> {
    let name = |entry: &DirEntry| entry.file_name().to_string_lossy().into_owned();
    let walk = WalkDir::new(folder).max_depth(depth).sort_by_file_name();
    let mut found = Vec::new();
    for entry in (walk.into_iter()).filter_entry(|it| it.depth() == 0 || !name(it).starts_with('.'))
    {
        let entry = entry?;
        if entry.path().is_file() && is_wanted(&name(&entry)) {
            found.push(entry.into_path());
        }
    }
    Ok(found)
}

/// The WSDL, XSD and XSLT files that a file names in quotes, and that exist.
fn named_in(path: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let Ok(document) = tabane_xml::Document::parse(&read(path)?) else {
        return Ok(Vec::new());
    };
    let quoted = document
        .text()
        .split(['"', '\''])
        .filter(|it| is_importable(it));
    let located = quoted.map(|it| {
        let decoded = percent_encoding::percent_decode_str(it.trim()).decode_utf8_lossy();
        path.with_file_name("").join(decoded.replace('\\', "/"))
    });
    Ok(located.filter_map(|it| it.canonicalize().ok()).collect())
}

/// Some processes, the importable files given with them, and all that those lead to.
fn with_imports(mut open: Vec<PathBuf>) -> anyhow::Result<Gathered> {
    let mut paths = BTreeSet::new();
    while let Some(path) = open.pop() {
        let name = path.to_string_lossy();
        if paths.insert(path.clone()) && (tabane_bpel::is_bpel_name(&name) || is_importable(&name))
        {
            open.extend(named_in(&path)?);
        }
    }
    let folders = paths
        .first()
        .into_iter()
        .flat_map(|it| it.ancestors().skip(1));
    let mut common = folders.filter(|folder| paths.iter().all(|it| it.starts_with(folder)));
    let root = common.next().unwrap_or(Path::new(""));
    let (mut resources, mut size) = (Vec::new(), 0);
    for path in &paths {
        let content = read(path)?;
        size += content.len();
        let limit = MAX_UPLOAD_BYTES >> 20;
        ensure!(
            size <= MAX_UPLOAD_BYTES,
            "the files have more than {limit} MiB"
        );
        let name = path
            .strip_prefix(root)?
            .to_string_lossy()
            .replace('\\', "/");
        resources.push(Resource {
            name: name.into(),
            content: content.into(),
        });
    }
    let here = std::env::current_dir()?.canonicalize()?;
    let root = root.strip_prefix(here).unwrap_or(root).to_owned();
    Ok(Gathered { root, resources })
}

/// A folder is all that is in it, an archive all that it holds, and a BPEL process comes with what it may import.
pub fn gather(path: &Path) -> anyhow::Result<Gathered> {
    let real = || (path.canonicalize()).with_context(|| format!("cannot read {}", path.display()));
    if path.is_dir() {
        return with_imports(find(&real()?, usize::MAX, |it| {
            is_definition(it) || is_importable(it)
        })?);
    }
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if tabane_bpel::is_bpel_name(&name) {
        let process = real()?;
        let beside = find(&process.with_file_name(""), 1, is_importable)?;
        return with_imports([vec![process], beside].concat());
    }
    let root = match tabane_formats::is_archive_name(&name) {
        true => path.to_owned(),
        false => path.with_file_name(""),
    };
    let resource = Resource {
        name: name.as_ref().into(),
        content: read(path)?.into(),
    };
    let resources = tabane_formats::unpack(vec![resource])?;
    Ok(Gathered { root, resources })
}
