//! Makes a failing source smaller, by deleting statements and by unwrapping their bodies.

use crate::source::{Piece, Statement};

/// The way to a body: at each level, a statement and the piece of it to enter.
type Path = Vec<(usize, usize)>;

/// Keeps each edit after which `still_fails` holds, until no edit does. The predicate must also
/// refuse a source that an edit has made invalid.
pub fn shrink(
    statements: Vec<Statement>,
    still_fails: &mut dyn FnMut(&[Statement]) -> bool,
) -> Vec<Statement> {
    let mut shrinker = Shrinker { statements, still_fails };
    loop {
        let before = shrinker.statements.clone();
        shrinker.shrink_body(&Path::new());
        if shrinker.statements == before {
            return before;
        }
    }
}

fn body_at<'s>(mut body: &'s mut Vec<Statement>, path: &Path) -> Option<&'s mut Vec<Statement>> {
    for &(statement, piece) in path {
        let Piece::Body(inner) = body.get_mut(statement)?.pieces.get_mut(piece)? else {
            return None;
        };
        body = inner;
    }
    Some(body)
}

struct Shrinker<'f> {
    statements: Vec<Statement>,
    still_fails: &'f mut dyn FnMut(&[Statement]) -> bool,
}

impl Shrinker<'_> {
    /// Works backwards, so that uses go before their declarations and indices stay valid.
    fn shrink_body(&mut self, path: &Path) {
        let Some(length) = body_at(&mut self.statements, path).map(|body| body.len()) else {
            return;
        };
        // The run of statements to delete grows after each success, and halves after a failure.
        let (mut end, mut run) = (length, 1);
        while end > 0 {
            let start = end.saturating_sub(run);
            if self.try_edit(path, |body| drop(body.drain(start..end))) {
                (end, run) = (start, 2 * run);
            } else if end - start > 1 {
                run = (end - start) / 2;
            } else {
                end = start;
                self.shrink_statement(path, start);
            }
        }
    }

    fn shrink_statement(&mut self, path: &Path, index: usize) {
        let pieces = |shrinker: &mut Self| {
            let body = body_at(&mut shrinker.statements, path);
            body.map(|body| body[index].pieces.clone()).unwrap_or_default()
        };
        for piece in (0..pieces(self).len()).rev() {
            self.shrink_body(&[path.as_slice(), &[(index, piece)]].concat());
        }
        let bodies = pieces(self).into_iter().filter_map(|piece| match piece {
            Piece::Body(body) => Some(body),
            Piece::Line(_) => None,
        });
        let contents: Vec<_> = bodies.flatten().collect();
        if !contents.is_empty() {
            self.try_edit(path, |body| drop(body.splice(index..=index, contents)));
        }
    }

    fn try_edit(&mut self, path: &Path, edit: impl FnOnce(&mut Vec<Statement>)) -> bool {
        let mut edited = self.statements.clone();
        let kept = body_at(&mut edited, path).map(edit).is_some() && (self.still_fails)(&edited);
        if kept {
            self.statements = edited;
        }
        kept
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::{line, render};

    #[test]
    fn only_what_the_failure_needs_is_left() {
        let noise = |count| vec![line("noise"); count];
        let inner = line("if {").body([noise(3), vec![line("use")], noise(1)].concat()).line("}");
        let outer = line("loop {").body([noise(2), vec![inner]].concat()).line("}");
        let source = [noise(5), vec![line("declare")], noise(9), vec![outer], noise(2)].concat();
        let mut fails = |source: &[Statement]| {
            ["declare", "loop", "use"].iter().all(|needed| render(source).contains(needed))
        };
        assert_eq!(render(&shrink(source, &mut fails)), "declare\nloop {\n  use\n}\n");
    }
}
