//! String formatting and comparison for `const` contexts, where `format!` and `==` are unavailable.

/// A string with a capacity of `N` bytes. After one `push` exceeds it, all later ones are ignored.
#[derive(Debug)]
pub(crate) struct Text<const N: usize> {
    bytes: [u8; N],
    len: usize,
    is_truncated: bool,
}

/// The value of a `{}` placeholder.
#[derive(Clone, Copy)]
pub(crate) enum Arg<'a> {
    Str(&'a str),
    Num(usize),
}

impl<const N: usize> Text<N> {
    pub(crate) const fn new() -> Self {
        Self { bytes: [0; N], len: 0, is_truncated: false }
    }

    pub(crate) const fn push(&mut self, string: &str) {
        self.is_truncated |= string.len() > N - self.len;
        if !self.is_truncated {
            let spare_capacity = self.bytes.split_at_mut(self.len).1;
            spare_capacity.split_at_mut(string.len()).0.copy_from_slice(string.as_bytes());
            self.len += string.len();
        }
    }

    const fn push_number(&mut self, number: usize) {
        if number >= 10 {
            self.push_number(number / 10);
        }
        self.push(["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"][number % 10]);
    }

    /// Appends `template`, with each `{}` replaced by the next of `args`.
    pub(crate) const fn format(&mut self, mut template: &str, mut args: &[Arg<'_>]) {
        while let [arg, rest @ ..] = args {
            let mut placeholder_index = 0;
            while template.as_bytes()[placeholder_index] != b'{' {
                placeholder_index += 1;
            }
            self.push(template.split_at(placeholder_index).0);
            match *arg {
                Arg::Str(string) => self.push(string),
                Arg::Num(number) => self.push_number(number),
            }
            template = template.split_at(placeholder_index + "{}".len()).1;
            args = rest;
        }
        self.push(template);
    }

    pub(crate) const fn is_truncated(&self) -> bool {
        self.is_truncated
    }

    pub(crate) const fn as_str(&self) -> &str {
        // SAFETY: the first `len` bytes are a concatenation of whole `str`s. Validating them again
        // would make constant evaluation interpret a loop over every byte.
        unsafe { str::from_utf8_unchecked(self.bytes.split_at(self.len).0) }
    }
}

/// `left == right`. It compares from the end, since the names in a struct may share a long prefix.
pub(crate) const fn str_eq(left: &str, right: &str) -> bool {
    let (mut left, mut right) = (left.as_bytes(), right.as_bytes());
    while let ([left_rest @ .., left_byte], [right_rest @ .., right_byte]) = (left, right)
        && *left_byte == *right_byte
    {
        (left, right) = (left_rest, right_rest);
    }
    left.is_empty() && right.is_empty()
}

#[cfg(test)]
mod tests {
    use super::{Arg::*, Text};

    #[test]
    fn placeholders_are_replaced_in_order() {
        let mut text = Text::<32>::new();
        text.format("`{}` at {}-{}.", &[Str("größe"), Num(0), Num(1090)]);
        assert_eq!((text.as_str(), text.is_truncated()), ("`größe` at 0-1090.", false));
    }

    #[test]
    fn text_is_truncated_at_the_first_string_that_exceeds_the_capacity() {
        let mut text = Text::<4>::new();
        text.format("ab{}c", &[Str("xyz")]);
        assert_eq!((text.as_str(), text.is_truncated()), ("ab", true));
    }
}
