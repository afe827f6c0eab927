//! Unpacking the `.zip` and `.bar` files of a deployment.

use std::io::{Cursor, Read};

use tabane_runtime::limits::MAX_UPLOAD_BYTES;
use tabane_runtime::repository::Resource;
use tabane_runtime::{Error, ErrorCode, Result};
use zip::ZipArchive;

const MAX_FILES: usize = 5_000;

fn invalid(message: String) -> Error {
    Error::new(ErrorCode::InvalidInput, message)
}

pub fn is_archive_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name.ends_with(".zip") || name.ends_with(".bar")
}

/// The files, with each archive replaced by its contents.
pub fn unpack(uploads: Vec<Resource>) -> Result<Vec<Resource>> {
    let (mut files, mut room) = (Vec::new(), MAX_UPLOAD_BYTES);
    for upload in uploads {
        if is_archive_name(&upload.name) {
            extract(&upload.content, &mut room, &mut files)
                .map_err(|problem| invalid(format!("{}: {problem}", upload.name)))?;
        } else {
            files.push(upload);
        }
        if files.len() > MAX_FILES {
            return Err(invalid(format!(
                "a deployment may have at most {MAX_FILES} files"
            )));
        }
    }
    Ok(files)
}

fn extract(
    archive: &[u8],
    room: &mut usize,
    files: &mut Vec<Resource>,
) -> Result<(), Box<dyn std::error::Error>> {
    let mut archive = ZipArchive::new(Cursor::new(archive))?;
    for position in 0..archive.len() {
        let entry = archive.by_index(position)?;
        let name = entry.name()?.replace('\\', "/");
        // macOS adds a file of attributes for each real one, with the same ending: beside it, or in `__MACOSX`.
        let is_attributes = name
            .rsplit('/')
            .next()
            .is_some_and(|it| it.starts_with("._"));
        if entry.is_dir() || is_attributes || name.starts_with("__MACOSX/") {
            continue;
        }
        let mut content = Vec::new();
        entry.take(*room as u64 + 1).read_to_end(&mut content)?;
        let too_large = || format!("it expands to more than {} MiB", MAX_UPLOAD_BYTES >> 20);
        *room = room.checked_sub(content.len()).ok_or_else(too_large)?;
        files.push(Resource {
            name: name.into(),
            content: content.into(),
        });
        if files.len() > MAX_FILES {
            break;
        }
    }
    Ok(())
}
