//! Source text as a tree of statements, each of which the shrinker can remove whole.

/// Lines that stand or fall together, around bodies of further statements.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Statement {
    pub pieces: Vec<Piece>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    Line(String),
    Body(Vec<Statement>),
}

/// Starts a statement.
pub fn line(text: impl Into<String>) -> Statement {
    Statement::default().line(text)
}

impl Statement {
    pub fn line(mut self, text: impl Into<String>) -> Self {
        self.pieces.push(Piece::Line(text.into()));
        self
    }

    pub fn body(mut self, statements: Vec<Self>) -> Self {
        self.pieces.push(Piece::Body(statements));
        self
    }

    /// Appends the pieces of `rest`.
    pub fn then(mut self, rest: Self) -> Self {
        self.pieces.extend(rest.pieces);
        self
    }
}

pub fn render(statements: &[Statement]) -> String {
    fn write(text: &mut String, statements: &[Statement], depth: usize) {
        for piece in statements.iter().flat_map(|statement| &statement.pieces) {
            match piece {
                Piece::Line(line) => text.extend([&"  ".repeat(depth), line.as_str(), "\n"]),
                Piece::Body(body) => write(text, body, depth + 1),
            }
        }
    }
    let mut text = String::new();
    write(&mut text, statements, 0);
    text
}
