//! What a definition needs to work on XML, and to offer and call web services.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use tabane_model_derive::Read;

use super::is_default;

/// Makes XPath 1.0 the language of all the definition's expressions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Read)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Xml {
    /// The namespace of each prefix.
    #[serde(default, skip_serializing_if = "is_default")]
    pub namespaces: IndexMap<String, String>,
    /// The port type that the process serves over SOAP under each name. A request for an operation is the
    /// message `name.operation`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub serves: IndexMap<String, String>,
    /// The WSDL and XSD files whose declarations count, with whatever they import.
    #[serde(default, skip_serializing_if = "is_default")]
    pub imports: Vec<String>,
    /// The path that stylesheets are named relative to.
    #[serde(default, skip_serializing_if = "is_default")]
    pub base: String,
    /// The text of each WSDL, XSD and XSLT file, by its path.
    #[serde(default, skip_serializing_if = "is_default")]
    pub files: IndexMap<String, String>,
}
