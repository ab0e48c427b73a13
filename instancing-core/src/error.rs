//! The error type of every fallible call.

use std::{fmt, io};

/// Why a call failed. The message names the cause and the fix. `Debug` prints it too.
pub struct Error(Box<Details>);

struct Details {
    kind: ErrorKind,
    message: String,
    cause: Option<io::Error>,
    draw_position: Option<usize>,
}

/// The category of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The context was abandoned or lost.
    Lost,
    /// The context or the back end lacks what the call needs.
    Unsupported,
    /// An object belongs to another context or program, or a name is not a linked program.
    Foreign,
    /// A range, an index or an offset is outside its buffer or GL's limits, or cannot be drawn.
    Range,
    /// An object or its memory could not be allocated.
    Allocation,
    /// The GPU did not finish with a stream's memory in time.
    Timeout,
    /// A shader does not compile, validate or link.
    Shader,
    /// A shader's input or uniform disagrees with the Rust side.
    Mismatch,
    /// A program has no uniform or resource of that name, or GL has removed the uniform as unused.
    Inactive,
    /// A shader file, an include or a header cannot be read, resolved or written.
    File,
}

impl Error {
    #[cold]
    #[inline(never)]
    pub(crate) fn new(kind: ErrorKind, message: fmt::Arguments<'_>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.to_string(),
            cause: None,
            draw_position: None,
        }))
    }

    pub(crate) fn caused_by(mut self, cause: io::Error) -> Self {
        self.0.cause = Some(cause);
        self
    }

    #[cold]
    pub(crate) fn with_draw_index(mut self, index: usize) -> Self {
        self.0.message = format!("draw {index} of the list: {}", self.0.message);
        self.0.draw_position = Some(index);
        self
    }

    /// Its category, for code that handles only some errors.
    #[must_use]
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// For a list of draws, the index of the first invalid draw.
    #[must_use]
    pub fn draw_position(&self) -> Option<usize> {
        self.0.draw_position
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {
    /// The [`io::Error`] behind a file that could not be read or written, or a tool that did not run.
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.cause.as_ref().map(|cause| cause as _)
    }
}

// An `io::Error` may hold anything, but this one is immutable, so a panic cannot leave it inconsistent.
impl std::panic::UnwindSafe for Error {}
impl std::panic::RefUnwindSafe for Error {}

/// `error!(Kind, "format", arguments)`
macro_rules! error {
    ($kind:ident, $($message:tt)*) => {
        $crate::error::Error::new($crate::error::ErrorKind::$kind, format_args!($($message)*))
    };
}

pub(crate) use error;
