//! Reading the files and folders that were picked or dropped.

use js_sys::{Array, Promise, Reflect};
use tabane_runtime::limits::MAX_UPLOAD_BYTES;
use tabane_runtime::repository::Resource;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;

use super::bundle::is_process_name;
use crate::files::Picked;
use crate::language::t;
use crate::widgets::call;

/// Of files and folders that are looked at.
const MOST_ENTRIES: usize = 20_000;
const IMPORTED: [&str; 5] = [".wsdl", ".xsd", ".xsl", ".xslt", ".xml"];

fn property(holder: &JsValue, name: &str) -> JsValue {
    Reflect::get(holder, &name.into()).unwrap_or_default()
}

fn text(holder: &JsValue, name: &str) -> String {
    property(holder, name).as_string().unwrap_or_default()
}

/// Calls a method that answers through two callbacks.
async fn ask(target: &JsValue, method: &str, path: &str) -> Result<JsValue, String> {
    let answer = Promise::new(&mut |resolve, reject| {
        if call(target, method, &[resolve.into(), reject.clone().into()]).is_none() {
            reject.call0(&JsValue::NULL).ok();
        }
    });
    (JsFuture::from(answer).await).map_err(|_| t!("{0} cannot be read.", path))
}

/// A folder holds much else, such as what a build has left in it.
fn is_of_use(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    let is_hidden = path.split('/').skip(1).any(|step| step.starts_with('.'));
    !is_hidden && (is_process_name(&path) || IMPORTED.iter().any(|it| path.ends_with(it)))
}

async fn files_in(mut pending: Vec<JsValue>) -> Result<Vec<(String, web_sys::File)>, String> {
    let (mut files, mut seen) = (Vec::new(), 0);
    while let Some(entry) = pending.pop() {
        let path = text(&entry, "fullPath").trim_start_matches('/').to_owned();
        if let Some(reader) = call(&entry, "createReader", &[]) {
            // Each answer has only some of them.
            while !path.contains("/.")
                && let entries = Array::from(&ask(&reader, "readEntries", &path).await?)
                && entries.length() > 0
            {
                seen += entries.length() as usize;
                if seen > MOST_ENTRIES {
                    return Err(t!("A folder may hold at most {0} files.", MOST_ENTRIES));
                }
                pending.extend(entries);
            }
        } else if is_of_use(&path) {
            let file = ask(&entry, "file", &path).await?;
            files.push((path, file.unchecked_into()));
        }
    }
    Ok(files)
}

pub async fn read(Picked { files, folders }: Picked) -> Result<Vec<Resource>, String> {
    let mut wanted = Vec::new();
    for file in files {
        match text(&file, "webkitRelativePath") {
            // A folder that is dropped is among the files too.
            _ if folders.iter().any(|it| text(it, "name") == file.name()) => {}
            path if path.is_empty() => wanted.push((file.name(), file)),
            path => wanted.extend(is_of_use(&path).then_some((path, file))),
        }
    }
    wanted.extend(files_in(folders).await?);
    if wanted.iter().map(|(_, file)| file.size()).sum::<f64>() > MAX_UPLOAD_BYTES as f64 {
        let most = MAX_UPLOAD_BYTES >> 20;
        return Err(t!("Together they may have at most {0} MiB.", most));
    }
    let mut resources = Vec::new();
    for (path, file) in wanted {
        let content = gloo::file::futures::read_as_bytes(&gloo::file::File::from(file)).await;
        let content = content.map_err(|error| format!("{path}: {error}"))?;
        let (name, content) = (path.into(), content.into());
        resources.push(Resource { name, content });
    }
    Ok(resources)
}
