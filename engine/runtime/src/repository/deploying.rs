//! Compiling files, and making new versions of them.

use std::sync::Arc;

use tabane_expr::Text;
use tabane_model::definition::Presence;
use tabane_model::program::{NodeId, NodeKind, Trigger};
use tabane_model::{Diagnostic, Program, Translation};

use super::processes::process_key;
use super::{
    DefinitionRecord, Deployed, Deployment, DeploymentRecord, ProcessRecord, Resource, Version,
    merging_activity,
};
use crate::caller::Role;
use crate::engine::Command;
use crate::error::{Error, ErrorCode, Result};
use crate::limits::{check_name, check_optional_name, check_upload};
use crate::store::Key;
use crate::transaction::Transaction;

/// Makes a new version of each definition among some files. If they are exactly the files of the latest
/// versions, nothing changes and the output is that earlier deployment. Running instances stay as they are.
#[derive(Clone)]
pub struct Deploy {
    pub name: Option<Text>,
    pub category: Option<Text>,
    /// Makes new versions even of files that have not changed.
    pub always_new: bool,
    resources: Vec<Resource>,
    programs: Vec<Compiled>,
    warnings: Vec<Diagnostic>,
}

#[derive(Clone)]
struct Compiled {
    resource: usize,
    /// Always in our own format, so that stored instances do not depend on how another one is translated.
    source: Arc<[u8]>,
    program: Arc<Program>,
}

/// Translates a file, given its name and content, if it is of a format that the translator knows.
pub type Translator<'a> = &'a dyn Fn(&str, &[u8]) -> Option<Translation>;

/// The source and the program of each definition in a file.
type Definitions = Vec<(Arc<[u8]>, Program)>;

fn compile(resource: &Resource, translate: Translator) -> Option<(Definitions, Vec<Diagnostic>)> {
    if resource.name.to_ascii_lowercase().ends_with(".tabane.json") {
        let compiled = tabane_model::load(&resource.content);
        let definition = compiled.program.map(|it| (resource.content.clone(), it));
        return Some((definition.into_iter().collect(), compiled.diagnostics));
    }
    let translation = translate(&resource.name, &resource.content)?;
    let processes = translation.processes.into_iter();
    let definitions = processes.map(|it| (it.source.into_bytes().into(), it.program));
    Some((definitions.collect(), translation.diagnostics))
}

fn invalid_definition(resource: &str, problem: impl std::fmt::Display) -> Error {
    Error::new(
        ErrorCode::InvalidDefinition,
        format!("{resource}: {problem}"),
    )
}

impl Deploy {
    /// Compiles the `*.tabane.json` files among the resources.
    pub fn new(resources: Vec<Resource>) -> Result<Self> {
        Self::translating(resources, &|_, _| None)
    }

    /// The same, and also the files of other formats, as `tabane_formats::deploy` does.
    pub fn translating(resources: Vec<Resource>, translate: Translator) -> Result<Self> {
        check_upload(
            resources
                .iter()
                .map(|resource| resource.content.len())
                .sum(),
        )?;
        let (mut programs, mut warnings) = (Vec::<Compiled>::new(), Vec::new());
        for (position, resource) in resources.iter().enumerate() {
            let name = &resource.name;
            check_name("a resource's name", name)?;
            if resources[..position]
                .iter()
                .any(|earlier| earlier.name == *name)
            {
                return Err(Error::invalid(format!("two resources are named {name}")));
            }
            let Some((definitions, diagnostics)) = compile(resource, translate) else {
                continue;
            };
            let errors = diagnostics.iter().filter(|found| found.is_error());
            let errors: Vec<String> = errors.take(10).map(Diagnostic::to_string).collect();
            if !errors.is_empty() {
                return Err(
                    invalid_definition(name, errors.join("\n")).with_diagnostics(diagnostics)
                );
            }
            for (source, program) in definitions {
                if programs
                    .iter()
                    .any(|earlier| earlier.program.id == program.id)
                {
                    return Err(invalid_definition(
                        name,
                        format_args!("another file of the deployment also defines {}", program.id),
                    ));
                }
                programs.push(Compiled {
                    resource: position,
                    source,
                    program: Arc::new(program),
                });
            }
            warnings.extend(diagnostics);
        }
        if programs.is_empty() {
            return Err(Error::invalid(
                "a deployment needs a definition, in a file whose name ends in .tabane.json or, where BPMN and BPEL are read, in .bpmn, .bpmn20.xml or .bpel",
            ));
        }
        Ok(Self {
            name: None,
            category: None,
            always_new: false,
            resources,
            programs,
            warnings,
        })
    }

    /// Deploys one definition, in a file that is named after its process.
    pub fn definition(content: impl AsRef<[u8]>) -> Result<Self> {
        let mut deploy = Self::new(vec![Resource {
            name: "definition.tabane.json".into(),
            content: content.as_ref().into(),
        }])?;
        deploy.resources[0].name = format!("{}.tabane.json", deploy.programs[0].program.id).into();
        Ok(deploy)
    }

    /// Makes its processes keep all their history, whatever their files say, and gives their programs. It
    /// is for a test on a memory store: an engine that compiles the files again goes by what they say.
    pub fn keep_all_history(&mut self) -> Vec<Arc<Program>> {
        let keep = |Compiled { program, .. }: &mut Compiled| {
            if let Some(program) = Arc::get_mut(program) {
                program.history = tabane_model::definition::HistoryLevel::Full;
                program.persistent = true;
            }
            program.clone()
        };
        self.programs.iter_mut().map(keep).collect()
    }

    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// What the model cannot know: the host's time zones, other processes, and how instances get started.
    fn check(&self, transaction: &mut Transaction<'_>, program: &Program) -> Result<(), String> {
        let listeners = || program.nodes.iter().filter_map(|node| node.as_listener());
        let timers = listeners().filter_map(|listener| {
            if let Trigger::Timer(timer) = &listener.trigger {
                Some(timer)
            } else {
                None
            }
        });
        let mut zones = timers
            .chain(program.start_timers().map(|(timer, _)| timer))
            .filter_map(|timer| timer.zone.as_ref());
        if let Some(zone) = zones.find(|zone| {
            transaction
                .environment
                .zones()
                .offset_seconds(zone, transaction.now)
                .is_none()
        }) {
            return Err(format!("this host does not know the time zone {zone}"));
        }
        let mut variables = program[NodeId::ROOT]
            .as_scope()
            .into_iter()
            .flat_map(|scope| &scope.variables);
        if let Some((name, _)) =
            variables.find(|(_, variable)| variable.input == Some(Presence::Required))
            && (program.start_timers().next().is_some()
                || listeners().any(|listener| listener.start))
        {
            return Err(format!(
                "a timer or a message starts the process, and cannot give the required input {name}"
            ));
        }
        for node in &program.nodes {
            let NodeKind::Call(call) = &node.kind else {
                continue;
            };
            let Some(process) = call
                .process
                .expression
                .constant()
                .map(|process| process.to_text())
            else {
                continue;
            };
            let alongside = self
                .programs
                .iter()
                .map(|other| &other.program)
                .find(|other| other.id == process)
                .cloned();
            let called = alongside.or_else(|| {
                Some(
                    transaction
                        .version(&transaction.caller.tenant, &process, None)
                        .ok()?
                        .0
                        .program
                        .clone(),
                )
            });
            if let Some(activity) = called.as_deref().and_then(merging_activity) {
                return Err(format!(
                    "{} calls {process}, whose activity {activity} merges instances",
                    node.id
                ));
            }
        }
        Ok(())
    }

    /// The deployment of the latest versions, if it has exactly these files.
    fn unchanged(&self, transaction: &mut Transaction<'_>) -> Option<Deployment> {
        let process = transaction.get::<ProcessRecord>(&process_key(
            &transaction.caller.tenant,
            &self.programs.first()?.program.id,
        ))?;
        let id = transaction
            .definition_record(process.versions.last()?.definition)
            .ok()?
            .deployment;
        let deployment = transaction.show_deployment(id).ok()?;
        let stored: Vec<_> = (0..deployment.resources.len() as u32)
            .filter_map(|position| transaction.get::<Resource>(&Key::Resource(id, position)))
            .collect();
        let is_same = stored
            .iter()
            .map(|resource| &**resource)
            .eq(&self.resources)
            && deployment
                .definitions
                .iter()
                .all(|definition| definition.latest);
        is_same.then_some(deployment)
    }
}

impl Command for Deploy {
    type Output = Deployment;
    const NAME: &'static str = "deploy";

    fn run(&self, transaction: &mut Transaction<'_>) -> Result<Deployment> {
        let (caller, now) = (transaction.caller, transaction.now);
        caller.require(&[Role::Deployer])?;
        check_optional_name("a deployment's name", self.name.as_deref())?;
        check_optional_name("a category", self.category.as_deref())?;
        if !self.always_new
            && let Some(earlier) = self.unchanged(transaction)
        {
            return Ok(earlier);
        }
        let (deployment, tenant) = (transaction.next_id(), &caller.tenant);
        let mut definitions = Vec::new();
        transaction.each(&self.programs, |transaction, compiled| {
            let (program, resource) = (&compiled.program, &self.resources[compiled.resource]);
            self.check(transaction, program)
                .map_err(|problem| invalid_definition(&resource.name, problem))?;
            let (id, key) = (transaction.next_id(), process_key(tenant, &program.id));
            let version = transaction
                .get::<ProcessRecord>(&key)
                .map_or(1, |process| process.last_number + 1);
            let record = DefinitionRecord {
                id,
                tenant: tenant.clone(),
                process: program.id.clone(),
                version,
                name: program.name.clone(),
                deployment,
                resource: resource.name.clone(),
                deployed_at: now,
                source: compiled.source.clone(),
                deleted: false,
            };
            transaction.put(Key::Definition(id), record);
            definitions.push(id);
            let compiled = Arc::new(Deployed {
                id,
                tenant: tenant.clone(),
                version,
                program: program.clone(),
            });
            transaction.deployed.push(compiled.clone());
            transaction.change_versions(&key, Some(&compiled), |process| {
                process.last_number = version;
                process.versions.push(Version {
                    number: version,
                    definition: id,
                    suspended: false,
                });
            })
        })?;
        for (position, resource) in (0..).zip(&self.resources) {
            transaction.put(Key::Resource(deployment, position), resource.clone());
        }
        let record = DeploymentRecord {
            id: deployment,
            tenant: tenant.clone(),
            name: self.name.clone(),
            category: self.category.clone(),
            deployed_at: now,
            deployed_by: caller.user.clone(),
            resources: self
                .resources
                .iter()
                .map(|resource| resource.name.clone())
                .collect(),
            definitions,
        };
        transaction.put(Key::Deployment(deployment), record);
        transaction.show_deployment(deployment)
    }
}
