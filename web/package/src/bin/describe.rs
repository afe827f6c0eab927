//! Prints the operations, and the JSON Schemas of all that JavaScript sends and receives.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Value, json};
use tabane_runtime::{Command, ErrorDetails, Lookup, Page, Paging, Query};

struct Description {
    requests: SchemaGenerator,
    outputs: SchemaGenerator,
    operations: Vec<Value>,
}

impl Description {
    fn add<Request: JsonSchema, Output: JsonSchema>(&mut self, kind: &str, name: &str) {
        self.operations.push(json!({
            "name": name,
            "kind": kind,
            "request": self.requests.subschema_for::<Request>(),
            "output": self.outputs.subschema_for::<Output>(),
        }));
    }
}

macro_rules! output {
    (command $request:ty) => {
        <$request as Command>::Output
    };
    (lookup $request:ty) => {
        <$request as Lookup>::Output
    };
    (query $request:ty) => {
        <$request as Query>::Item
    };
    (method $request:ty, $output:ty) => {
        $output
    };
}

macro_rules! describe {
    ($($kind:ident $name:ident($request:ty) $(-> $output:ty)?;)*) => {
        fn add_operations(description: &mut Description) {
            $(description.add::<$request, output!($kind $request $(, $output)?)>(
                stringify!($kind),
                stringify!($name),
            );)*
        }
    };
}

tabane_package::operations!(describe);

fn main() {
    let settings = SchemaSettings::draft2020_12;
    let mut description = Description {
        requests: settings().for_deserialize().into_generator(),
        outputs: settings().for_serialize().into_generator(),
        operations: Vec::new(),
    };
    add_operations(&mut description);
    let Description {
        mut requests,
        mut outputs,
        operations,
    } = description;
    requests.subschema_for::<(Paging, shapes::Identity)>();
    outputs.subschema_for::<(
        ErrorDetails,
        Page<Value>,
        shapes::ServiceJob,
        tabane_runtime::tasks::TaskAction,
    )>();
    let description = json!({
        "operations": operations,
        "requests": requests.definitions(),
        "outputs": outputs.definitions(),
        "definition": schemars::schema_for!(tabane_model::Definition),
    });
    println!("{description}");
}
