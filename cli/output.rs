//! Writes a file whole or leaves it as it was. `-` is standard output, and a closed pipe is no failure.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use spirvgen::binary::to_bytes;

use crate::failure::{Failure, Result};

/// As many links as Linux follows. Past that, opening the path reports the loop.
const MOST_LINKS: usize = 40;

type Contents<'a> = &'a dyn Fn(&mut dyn Write) -> io::Result<()>;

pub fn write(path: &Path, bytes: &[u8]) -> Result {
    write_with(path, &|out| out.write_all(bytes))
}

pub fn write_words(path: &Path, words: &[u32]) -> Result {
    // Such a name is a slip that would cost a source file.
    if path.extension().is_some_and(|extension| extension == "ir" || extension == "spvasm") {
        let message =
            format_args!("{} is named as text, and this writes a binary; `lift` and `dis` write text", path.display());
        return Err(Failure::new(message));
    }
    // Piece by piece, since fresh memory for a whole second copy costs more than the copying.
    write_with(path, &|out| words.chunks(1 << 14).try_for_each(|piece| out.write_all(&to_bytes(piece))))
}

/// `contents` may give up with a [`Failure`] inside its error.
pub fn write_with(path: &Path, contents: Contents) -> Result {
    let (name, written) = if path == "-" {
        let mut stdout = io::stdout().lock();
        (Path::new("<stdout>"), contents(&mut stdout).and_then(|()| stdout.flush()))
    } else if let Some(file) = replaceable_file(path) {
        (path, replace(&file, contents))
    } else {
        (path, File::options().append(true).open(path).and_then(|mut stream| contents(&mut stream)))
    };
    match written {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error
            .downcast()
            .unwrap_or_else(|error| Failure::new(format_args!("cannot write {}: {error}", name.display())))),
        _ => Ok(()),
    }
}

/// Where the links from `path` end, unless that is a device, a pipe or a descriptor that someone has open.
fn replaceable_file(path: &Path) -> Option<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        if path.starts_with("/proc") || path.starts_with("/dev/fd") {
            return None;
        }
        match fs::read_link(&path) {
            Ok(target) => path = path.parent()?.join(target),
            Err(_) => return fs::metadata(&path).map_or(true, |found| found.is_file()).then_some(path),
        }
    }
    None
}

fn replace(path: &Path, contents: Contents) -> io::Result<()> {
    // Renaming needs no right to the old file, so ask for that first.
    let permissions = match File::options().write(true).open(path) {
        Ok(old) => Some(old.metadata()?.permissions()),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let folder = path.parent().unwrap_or(path);
    let mut new = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
    if let Some(permissions) = permissions {
        new.as_file().set_permissions(permissions)?;
    }
    contents(new.as_file_mut())?;
    new.persist(path).map(drop).map_err(|error| error.error)
}
