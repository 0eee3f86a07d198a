//! Splits assembly into words. Line ends mean nothing, and a comment runs from `;` to the end of its line.
//!
//! Scanning takes eight bytes at a time, since a branch for each byte would be most of the assembler's time.

/// A word, a quoted string, or one of `(`, `,` and `)`. It is empty only at the end of the text.
#[derive(Clone, Copy, Default)]
pub(super) struct Token<'a> {
    pub text: &'a str,
    pub offset: usize,
}

/// A walk through the tokens, which can see the next one.
#[derive(Clone)]
pub(super) struct Lexer<'a> {
    text: &'a str,
    next: Token<'a>,
    /// Where the token after `next` starts.
    position: usize,
}

const fn repeated(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

/// The lowest set bit is in the first byte that is below `limit`.
const fn below(bytes: u64, limit: u8) -> u64 {
    bytes.wrapping_sub(repeated(limit)) & !bytes & repeated(0x80)
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut lexer = Self { text, next: Token::default(), position: 0 };
        lexer.position = lexer.skip_blanks(text.len() - text.trim_start_matches('\u{feff}').len());
        lexer.take();
        lexer
    }

    #[inline]
    pub fn peek(&self) -> Token<'a> {
        self.next
    }

    #[inline(always)]
    pub fn take(&mut self) -> Token<'a> {
        let offset = self.position;
        let end = self.token_end(offset);
        self.position = self.skip_blanks(end);
        core::mem::replace(&mut self.next, Token { text: &self.text[offset..end], offset })
    }

    /// Whether the next token is no operand: it is `Op…`, it is an id with `=` after it, or the text has ended.
    #[inline]
    pub fn is_between_instructions(&self) -> bool {
        match self.next.text.as_bytes() {
            [b'%', ..] => self.byte(self.position) == Some(b'='),
            [] | [b'O', b'p', b'A'..=b'Z', ..] => true,
            _ => false,
        }
    }

    #[inline]
    fn byte(&self, position: usize) -> Option<u8> {
        self.text.as_bytes().get(position).copied()
    }

    /// The first position from `start` on whose byte `marks` sets a bit in, or one in the last seven bytes.
    #[inline(always)]
    fn scan(&self, mut start: usize, marks: impl Fn(u64) -> u64) -> usize {
        while let Some(&bytes) = self.text.as_bytes()[start..].first_chunk() {
            match marks(u64::from_le_bytes(bytes)) {
                0 => start += bytes.len(),
                marked => return start + marked.trailing_zeros() as usize / 8,
            }
        }
        start
    }

    #[inline(always)]
    fn skip_blanks(&self, mut position: usize) -> usize {
        if let Some(&[b' ', b'!'..=b':' | b'<'..]) = self.text.as_bytes()[position..].first_chunk() {
            return position + 1;
        }
        loop {
            position = match self.byte(position) {
                Some(b' ' | b'\t' | b'\r' | b'\n') => self.scan(position + 1, |bytes| bytes ^ repeated(b' ')),
                Some(b';') => self.text[position..].find('\n').map_or(self.text.len(), |length| position + length),
                _ => return position,
            };
        }
    }

    #[inline(always)]
    fn token_end(&self, start: usize) -> usize {
        match self.byte(start) {
            None => start,
            Some(b'(' | b',' | b')') => start + 1,
            Some(b'"') => self.token_end_by_byte(start),
            Some(_) => {
                // Quotes, and everything but `;` that ends a word, come before `-` in ASCII.
                let end = self.scan(start + 1, |bytes| below(bytes, b'-') | below(bytes ^ repeated(b';'), 1));
                if matches!(self.byte(end), Some(b' ' | b'\n')) { end } else { self.token_end_by_byte(end) }
            }
        }
    }

    fn token_end_by_byte(&self, mut position: usize) -> usize {
        let mut is_quoted = false;
        while let Some(byte) = self.byte(position) {
            match byte {
                b'\\' if is_quoted => position += 1,
                b'"' => is_quoted = !is_quoted,
                b' ' | b'\t' | b'\r' | b'\n' | b';' | b'(' | b',' | b')' if !is_quoted => return position,
                _ => {}
            }
            position += 1;
        }
        self.text.len()
    }
}
