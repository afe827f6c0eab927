//! `tabane convert`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, anyhow, bail, ensure};
use clap::Args;
use serde_json::json;
use tabane_bpmn::{Exported, export, is_bpmn_name, to_blocks_where_possible};

use super::check::{Loaded, load_valid};
use super::{Output, plain};

#[derive(Args)]
pub struct Convert {
    /// A BPMN file, a BPEL process or a definition.
    #[arg(value_name = "IN")]
    source: PathBuf,
    /// A name that ends in .bpmn, .bpmn20.xml or .json.
    #[arg(value_name = "OUT")]
    target: PathBuf,
    /// The id of the process, if the file has several.
    #[arg(long, env = "TABANE_PROCESS")]
    process: Option<String>,
}

fn is_bpmn(path: &Path) -> bool {
    is_bpmn_name(&path.to_string_lossy())
}

/// Replaces the name and not the content, so that a file that is linked to it stays as it is.
fn write(path: &Path, text: &str) -> std::io::Result<()> {
    let mut draft = path.as_os_str().to_owned();
    draft.push(format!(".{}.tmp", std::process::id()));
    let written = std::fs::write(&draft, text).and_then(|()| std::fs::rename(&draft, path));
    written.inspect_err(|_| drop(std::fs::remove_file(&draft)))
}

impl Convert {
    pub fn run(self, output: Output) -> anyhow::Result<ExitCode> {
        let target = self.target.display();
        let is_json = self
            .target
            .extension()
            .is_some_and(|it| it.eq_ignore_ascii_case("json"));
        ensure!(
            is_json || is_bpmn(&self.target),
            "{target} must end in .bpmn, .bpmn20.xml or .json"
        );
        let [from, to] = [&self.source, &self.target].map(|it| it.canonicalize().ok());
        ensure!(
            from.is_none() || from != to,
            "{target} is the input. Give the result another name"
        );
        ensure!(
            is_json || !is_bpmn(&self.source),
            "both files are BPMN. Give the result a name that ends in .tabane.json"
        );

        let source = self.chosen(load_valid(&self.source)?)?;
        let definition =
            tabane_model::read(&source).map_err(|_| anyhow!("the definition cannot be read"))?;
        ensure!(
            is_json || definition.xml.is_none(),
            "a process that works on XML has no BPMN form. Give the result a name that ends in .tabane.json"
        );
        let (text, omissions, graphs) = if is_json {
            let (converted, graphs) = to_blocks_where_possible(&definition);
            (converted.to_json(), Vec::new(), graphs)
        } else {
            let Exported { xml, omissions } = export(&definition);
            (xml, omissions, Vec::new())
        };
        write(&self.target, &text).with_context(|| format!("cannot write {target}"))?;

        let omitted = omissions.iter().map(|it| format!("no BPMN form: {it}"));
        let kept = graphs
            .iter()
            .map(|it| format!("`{}` stays a graph: {it}", it.graph));
        for line in omitted.chain(kept) {
            eprintln!("{}", plain(&format!("{}: {line}", self.source.display())));
        }
        let file = self.target.to_string_lossy();
        output.print(
            &format!("wrote {file}"),
            &json!({ "file": file, "process": definition.id, "omissions": omissions, "graphs": graphs }),
        );
        Ok(ExitCode::SUCCESS)
    }

    fn chosen(&self, Loaded { mut processes, .. }: Loaded) -> anyhow::Result<Vec<u8>> {
        let ids = plain(&Vec::from_iter(processes.iter().map(|it| &*it.0)).join(", "));
        processes.retain(|(id, _)| self.process.as_deref().is_none_or(|wanted| wanted == &**id));
        if processes.len() != 1 {
            bail!(
                "choose one of the processes in {} with --process: {ids}",
                self.source.display()
            );
        }
        Ok(processes.remove(0).1)
    }
}
