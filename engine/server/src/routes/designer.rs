//! The designer's files. They hold no data, so they need no credentials.

use std::io::Read;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, ensure};
use axum::Router;
use axum::body::Bytes;
use axum::http::HeaderMap;
use axum::http::header::{
    ACCEPT_ENCODING, CACHE_CONTROL, CONTENT_ENCODING, CONTENT_SECURITY_POLICY, CONTENT_TYPE, VARY,
};
use axum::response::{IntoResponse, Redirect};
use axum::routing::get;
use base64::prelude::{BASE64_STANDARD, Engine as _};
use flate2::Compression;
use flate2::read::GzEncoder;
use ring::digest::{SHA256, digest};
use walkdir::WalkDir;

const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/designer.rs"));
const INDEX: &str = "/index.html";
const NOTHING: &str =
    "default-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
const ABSENCE: &str = "Tabane's server is running, but it was built without the designer.\n\
    Its API is at /process-api.\n\n\
    To get the designer, clone Tabane's repository and run `make run` there. Or run `make designer` there, and\n\
    start the server with --designer and the folder dist/ that this makes.\n";

/// Each file with its address.
fn read_site(folder: &Path) -> anyhow::Result<Vec<(String, Bytes)>> {
    ensure!(folder.join(&INDEX[1..]).is_file(), "it has no index.html");
    let mut files = Vec::new();
    for entry in WalkDir::new(folder) {
        let path = entry?.into_path();
        let names = path.strip_prefix(folder)?.iter();
        let address: String = names.map(|it| format!("/{}", it.display())).collect();
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "/-_.".contains(letter);
        if path.is_file() && address.chars().all(is_plain) && !address.contains("/.") {
            files.push((address, std::fs::read(&path)?.into()));
        }
    }
    Ok(files)
}

/// Serves the site in a folder, or else the one that was built in.
pub fn router(folder: Option<&Path>) -> anyhow::Result<Router> {
    let files = match folder {
        Some(folder) => read_site(folder)
            .with_context(|| format!("cannot serve the designer from {}", folder.display()))?,
        None => (FILES
            .iter()
            .map(|&(path, bytes)| (path.into(), bytes.into())))
        .collect(),
    };
    let mut router = Router::new();
    if files.iter().all(|(path, _)| path != INDEX) {
        router = router.route("/", get(ABSENCE));
    }
    for (path, bytes) in files {
        let path = path.as_str();
        let (bytes, policy) = match path {
            INDEX => page(&String::from_utf8_lossy(&bytes)),
            // A service worker's own policy says where it may fetch.
            _ => (bytes, format!("{NOTHING}; connect-src 'self'")),
        };
        let content_type = mime_guess::from_path(path).first_or_octet_stream();
        // Another build has another folder.
        let keeping = match path.starts_with("/build-") {
            true => "max-age=31536000, immutable",
            false => "no-cache",
        };
        let headers = [
            (CONTENT_TYPE, content_type.to_string()),
            (CACHE_CONTROL, keeping.to_owned()),
            (CONTENT_SECURITY_POLICY, policy),
            (VARY, ACCEPT_ENCODING.to_string()),
        ];
        let packed = Arc::new(OnceLock::new());
        let serve = async move |request: HeaderMap| {
            let accepted = request.get(ACCEPT_ENCODING).and_then(|it| it.to_str().ok());
            if !accepted.is_some_and(|it| it.split(',').any(|it| it.trim() == "gzip")) {
                return (headers, bytes).into_response();
            }
            let packed = packed.get_or_init(|| gzip(&bytes)).clone();
            (headers, [(CONTENT_ENCODING, "gzip")], packed).into_response()
        };
        router = router.route(if path == INDEX { "/" } else { path }, get(serve));
    }
    Ok(router.route("/console", get(Redirect::temporary("./#/"))))
}

/// The page, marked as having a server, and the policy that lets only its own scripts and style sheets run.
fn page(html: &str) -> (Bytes, String) {
    let source = |text: &str| {
        let hash = BASE64_STANDARD.encode(digest(&SHA256, text.as_bytes()));
        format!(" 'sha256-{hash}'")
    };
    let inline = |tag: &str| -> String {
        let (start, end) = (format!("<{tag}"), format!("</{tag}>"));
        let elements = html.split(&start).skip(1);
        let texts = elements.filter_map(|rest| Some(rest.split_once('>')?.1.split_once(&end)?.0));
        texts.map(source).collect()
    };
    let (scripts, sheets) = (inline("script"), inline("style"));
    let bpmn = source(tabane_bpmn::diagram::STYLE);
    // Simulations run in a worker made from a blob, and shapes are placed by their style attributes.
    let policy = format!(
        "{NOTHING}; script-src 'self' 'wasm-unsafe-eval'{scripts}; worker-src 'self' blob:; connect-src 'self'; \
         img-src 'self'; style-src{sheets}{bpmn}; style-src-attr 'unsafe-inline'"
    );
    let marked = html.replacen("<html", "<html data-server", 1);
    (marked.into(), policy)
}

fn gzip(bytes: &[u8]) -> Bytes {
    let mut packed = Vec::new();
    let read = GzEncoder::new(bytes, Compression::default()).read_to_end(&mut packed);
    read.expect("memory can be read");
    packed.into()
}
