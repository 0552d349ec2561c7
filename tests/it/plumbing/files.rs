//! Reading within a limit, and telling a shortage from other errors.

use std::io::{self, ErrorKind, Write};
use std::os::fd::AsRawFd;
use std::path::Path;

use rustix::io::Errno;
use tabtape::platform::files;

fn read_four_bytes(path: impl AsRef<Path>) -> Result<Vec<u8>, ErrorKind> {
    files::read(path.as_ref(), 4).map_err(|error| error.kind())
}

#[test]
fn a_file_or_a_pipe_is_read_whole_or_refused() {
    for (text, expected) in
        [("1234", Ok(b"1234".to_vec())), ("12345", Err(ErrorKind::FileTooLarge))]
    {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(text.as_bytes()).unwrap();
        assert_eq!(read_four_bytes(&file), expected);

        let (reader, mut writer) = io::pipe().unwrap();
        writer.write_all(text.as_bytes()).unwrap();
        drop(writer);
        assert_eq!(read_four_bytes(format!("/dev/fd/{}", reader.as_raw_fd())), expected);
    }
}

#[test]
fn only_the_system_s_lack_of_resources_is_a_shortage() {
    assert!(files::is_shortage(&Errno::MFILE.into()));
    assert!(files::is_shortage(&Errno::NOMEM.into()));
    assert!(!files::is_shortage(&Errno::CONNREFUSED.into()));
    assert!(!files::is_shortage(&io::Error::other("too many open files")));
}
