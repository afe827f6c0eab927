//! Writes each diagram of some BPMN files as an SVG picture: `cargo run --example draw FOLDER FILE...`

use std::error::Error;
use std::path::PathBuf;

use tabane_bpmn::{File, diagram, parse};

fn main() -> Result<(), Box<dyn Error>> {
    let mut paths = std::env::args_os().skip(1).map(PathBuf::from);
    let folder = paths.next().ok_or("name a folder, then the files")?;
    for path in paths {
        let document = parse(&std::fs::read(&path)?).map_err(|problem| problem.message)?;
        let stem = path.file_stem().unwrap_or_default().display();
        for (index, drawing) in diagram::draw(&File::new(&document)).iter().enumerate() {
            std::fs::write(folder.join(format!("{stem}-{index}.svg")), drawing.to_svg())?;
        }
    }
    Ok(())
}
