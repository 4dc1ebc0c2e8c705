//! The document that `json` decodes when it is given none.
//!
//! It is a source tree with edit statistics, of about the size and shape of the one in Go's own JSON
//! benchmark: some 12,800 objects of seven members, nearly all of them files.

use super::tape::{Tape, Token};
use crate::workloads::splitmix::SplitMix;

const ENTRIES: u64 = 12_800;
/// A folder with more entries than this below it has subfolders.
const LARGEST_FLAT_FOLDER: u64 = 60;
const NAME_LETTERS: &str = "abcdefghijklmnopqrstuvwxyz_0123456789.abcdefghijklmnopqrstuvwxyz";

impl Tape {
    /// The same document every time.
    pub fn generate() -> Self {
        let mut generator = Generator {
            tape: Self::default(),
            random: SplitMix(0),
        };
        generator.entry(ENTRIES - 1);
        generator.tape
    }
}

struct Generator {
    tape: Tape,
    random: SplitMix,
}

impl Generator {
    fn below(&mut self, bound: u64) -> u64 {
        self.random.draw() % bound
    }

    /// A file, or a folder with this many entries below it.
    fn entry(&mut self, descendants: u64) {
        self.tape.open(Token::Object);
        let (start, len) = (self.below(20) as usize, 10 + self.below(35) as usize);
        self.tape.push_text("name");
        self.tape.push_text(&NAME_LETTERS[start..start + len]);
        self.tape.push_text("kids");
        self.kids(descendants);

        let (touches, first_edit) = (1 + self.below(9), 1_200_000_000 + self.below(100_000_000));
        let span = self.below(10_000_000);
        for (key, number) in [
            ("cl_weight", 1.0 / (1 + self.below(100)) as f64),
            ("touches", touches as f64),
            ("min_t", first_edit as f64),
            ("max_t", (first_edit + span) as f64),
            ("mean_t", (first_edit + span / 2) as f64),
        ] {
            self.tape.push_text(key);
            self.tape.push(Token::Number(number));
        }
        self.tape.close();
    }

    fn kids(&mut self, mut left: u64) {
        self.tape.open(Token::Array);
        let has_subfolders = left > LARGEST_FLAT_FOLDER;
        while left > 0 {
            let descendants = if has_subfolders { self.below(left) } else { 0 };
            self.entry(descendants);
            left -= 1 + descendants;
        }
        self.tape.close();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_document_is_a_deep_tree_of_mostly_files() {
        let tape = Tape::generate();
        let count = |wanted| {
            tape.tokens()
                .iter()
                .filter(|token| **token == wanted)
                .count() as u64
        };
        assert_eq!(count(Token::Object(14)), ENTRIES);
        assert!(count(Token::Array(0)) > ENTRIES * 9 / 10);
        assert!((16..64).contains(&tape.depth()), "{}", tape.depth());
    }
}
