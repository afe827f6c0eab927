//! The designer's files. They hold no data, so they need no credentials.

use std::io::Read;
use std::sync::{Arc, OnceLock};

use axum::Router;
use axum::body::Bytes;
use axum::http::HeaderMap;
use axum::http::header::{ACCEPT_ENCODING, CACHE_CONTROL, CONTENT_ENCODING, CONTENT_TYPE, VARY};
use axum::response::IntoResponse;
use axum::routing::get;
use flate2::Compression;
use flate2::read::GzEncoder;

const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/designer.rs"));
const INDEX: &str = "/index.html";
const ABSENCE: &str = "Tabane's server is running, but it was built without the designer.\n\
    Its API is at /process-api.\n\n\
    To get the designer, clone Tabane's repository and run `make run` there. Or run `make designer` there, and\n\
    install the server again with TABANE_DESIGNER set to the absolute path of the folder dist/ that this makes.\n";

pub fn router() -> Router {
    let mut router = Router::new();
    for &(path, bytes) in FILES {
        let content_type = mime_guess::from_path(path).first_or_octet_stream();
        // Another build has another folder.
        let keeping = match path.starts_with("/build-") {
            true => "max-age=31536000, immutable",
            false => "no-cache",
        };
        let headers = [
            (CONTENT_TYPE, content_type.to_string()),
            (CACHE_CONTROL, keeping.to_owned()),
            (VARY, ACCEPT_ENCODING.to_string()),
        ];
        let packed = Arc::new(OnceLock::new());
        let serve = async move |request: HeaderMap| {
            let accepted = request.get(ACCEPT_ENCODING).and_then(|it| it.to_str().ok());
            if !accepted.is_some_and(|it| it.split(',').any(|it| it.trim() == "gzip")) {
                return (headers, bytes).into_response();
            }
            let packed = packed.get_or_init(|| gzip(bytes)).clone();
            (headers, [(CONTENT_ENCODING, "gzip")], packed).into_response()
        };
        router = router.route(if path == INDEX { "/" } else { path }, get(serve));
    }
    if FILES.iter().all(|&(path, _)| path != INDEX) {
        router = router.route("/", get(ABSENCE));
    }
    router
}

fn gzip(bytes: &[u8]) -> Bytes {
    let mut packed = Vec::new();
    let read = GzEncoder::new(bytes, Compression::default()).read_to_end(&mut packed);
    read.expect("memory can be read");
    packed.into()
}
