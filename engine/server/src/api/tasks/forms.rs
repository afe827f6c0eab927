//! `/form/form-data`: the form of a task or of a start, whose values travel as text.

use futures_util::future::Either;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tabane_model::definition::ValueType;
use tabane_runtime::compose::Then;
use tabane_runtime::instances::StartInstance;
use tabane_runtime::tasks::{CompleteTask, FormField, GetTask};
use tabane_runtime::{Map, Result, Text, Value, WorkId};

use super::open;
use crate::api::conventions::*;
use crate::api::instances::{self, ProcessInstanceResponse};
use crate::api::repository::visible_definition;

pub fn routes(routes: &mut Routes) {
    routes.add(
        Get,
        "/form/form-data",
        "Get the form of a task or of a start",
        get,
    );
    routes.add(
        Post,
        "/form/form-data",
        "Complete a task, or start an instance, with its form",
        submit,
    );
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct WhichForm {
    task_id: Option<AnyId>,
    process_definition_id: Option<AnyId>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct FormDataResponse {
    form_key: Option<Text>,
    #[serde(flatten)]
    definition: DefinitionLink,
    task_id: Option<WorkId>,
    task_url: Option<String>,
    form_properties: Vec<FormProperty>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct FormProperty {
    id: Text,
    name: Option<Text>,
    #[serde(rename = "type")]
    property_type: &'static str,
    value: Option<Text>,
    readable: bool,
    writable: bool,
    required: bool,
    date_pattern: (),
    enum_values: Vec<EnumValue>,
}

#[derive(Serialize, JsonSchema)]
struct EnumValue {
    id: String,
    name: String,
}

fn show(field: FormField, value: Option<&Value>) -> FormProperty {
    FormProperty {
        id: field.name,
        name: field.label,
        property_type: match field.value_type {
            ValueType::List | ValueType::Object => "json",
            _ if !field.options.is_empty() => "enum",
            ValueType::Any | ValueType::String => "string",
            ValueType::Integer => "long",
            ValueType::Number => "double",
            ValueType::Boolean => "boolean",
            ValueType::Date => "date",
        },
        value: value.filter(|value| !value.is_null()).map(Value::to_text),
        readable: true,
        writable: true,
        required: field.required,
        date_pattern: (),
        enum_values: field
            .options
            .into_iter()
            .map(|id| EnumValue {
                name: id.clone(),
                id,
            })
            .collect(),
    }
}

fn ambiguous() -> tabane_runtime::Error {
    invalid("give either `taskId` or `processDefinitionId`")
}

async fn get(call: Call, Params(which): Params<WhichForm>) -> Result<Json<FormDataResponse>> {
    let (form, form_key, values, outline) = match (which.task_id, which.process_definition_id) {
        (Some(id), None) => {
            let mut task = open(call.get(GetTask { task: id.0 }).await)?;
            task.variables.extend(task.local_variables);
            (task.form, task.form_key, task.variables, None)
        }
        (None, Some(id)) => {
            let form = visible_definition(&call, id).await?.start_form;
            let outline = call.outline(id.id()).await?;
            let form_key = outline.program.form_key.clone();
            (form, form_key, Map::default(), Some(outline))
        }
        _ => return Err(ambiguous()),
    };
    let properties = form.into_iter().map(|field| {
        let value = values.get(&field.name);
        show(field, value)
    });
    Ok(Json(FormDataResponse {
        form_key,
        definition: call.definition_link(outline.as_ref()),
        task_id: which.task_id.map(|id| id.0),
        task_url: which.task_id.map(|id| call.link("runtime/tasks", id.0)),
        form_properties: properties.collect(),
    }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct FormSubmission {
    task_id: Option<AnyId>,
    process_definition_id: Option<AnyId>,
    business_key: Option<Text>,
    properties: Option<Vec<SubmittedProperty>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SubmittedProperty {
    id: Text,
    #[serde(default)]
    value: Value,
}

/// Text that is not of its field's type stays text, for the engine to refuse with the other problems.
fn read(form: &[FormField], properties: &[SubmittedProperty]) -> Map {
    let each = properties.iter().map(|SubmittedProperty { id, value }| {
        let is_text = |field: &FormField| {
            matches!(
                field.value_type,
                ValueType::Any | ValueType::String | ValueType::Date
            )
        };
        let source = value.as_str().filter(|_| {
            form.iter()
                .any(|field| field.name == *id && !is_text(field))
        });
        (
            id.clone(),
            source
                .and_then(|text| serde_json::from_str(text).ok())
                .unwrap_or_else(|| value.clone()),
        )
    });
    each.collect()
}

async fn submit(
    call: Call,
    Json(submission): Json<FormSubmission>,
) -> Result<Either<Json<ProcessInstanceResponse>, NoContent>> {
    let (properties, business_key) = (
        submission.properties.unwrap_or_default(),
        submission.business_key,
    );
    match (submission.task_id, submission.process_definition_id) {
        (Some(AnyId(task)), None) => {
            refuse_if("businessKey", business_key.is_some())?;
            let complete = Then(GetTask { task }, move |current| {
                Ok(CompleteTask {
                    task,
                    result: read(&open(current)?.form, &properties).into(),
                    ..CompleteTask::default()
                })
            });
            call.execute(complete).await?;
            Ok(Either::Right(Empty))
        }
        (None, Some(id)) => {
            let details = visible_definition(&call, id).await?;
            let (process, version) = (details.definition.process, Some(details.definition.version));
            let start = StartInstance {
                process,
                version,
                business_key,
                variables: read(&details.start_form, &properties),
            };
            Ok(Either::Left(Json(
                instances::show(&call, call.execute(start).await?, false).await?,
            )))
        }
        _ => Err(ambiguous()),
    }
}
