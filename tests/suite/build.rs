//! Lists the public functions of `src/cases`, so that no case can be left out of a store's run.

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=src/cases");
    let is_wasm = env::var("CARGO_CFG_TARGET_FAMILY").is_ok_and(|family| family == "wasm");
    let mut modules = String::new();
    for file in fs::read_dir("src/cases")? {
        let path = file?.path();
        if is_wasm && path.ends_with("feed.rs") {
            continue;
        }
        let source = fs::read_to_string(&path)?;
        let cases: Vec<&str> = source
            .lines()
            .filter_map(|line| line.strip_prefix("pub async fn ")?.split('(').next())
            .collect();
        if let Some(module) = path.file_stem().filter(|_| !cases.is_empty()) {
            modules += &format!("{} [{}]\n", module.display(), cases.join(" "));
        }
    }
    let list = format!(
        "#[doc(hidden)] #[macro_export] macro_rules! with_cases {{
            ($($given:tt)*) => {{ $crate::instantiate! {{ $($given)* {modules} }} }};
        }}"
    );
    let directory = env::var("OUT_DIR").map_err(io::Error::other)?;
    fs::write(Path::new(&directory).join("cases.rs"), list)
}
