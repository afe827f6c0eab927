//! The designer's files. They hold no data, so they need no credentials.

use axum::Router;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::routing::get;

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
        let headers = [
            (CONTENT_TYPE, content_type.to_string()),
            (CACHE_CONTROL, "no-cache".to_owned()),
        ];
        let path = if path == INDEX { "/" } else { path };
        router = router.route(path, get(async move || (headers, bytes)));
    }
    if FILES.iter().all(|&(path, _)| path != INDEX) {
        router = router.route("/", get(ABSENCE));
    }
    router
}
