//! The number of words in a state, as a type where it is small.

pub trait Width: Copy + Send + Sync + 'static {
    fn words(self) -> usize;

    #[inline(always)]
    fn nth(self, states: &[u64], index: usize) -> &[u64] {
        &states[index * self.words()..][..self.words()]
    }

    /// Appends a word and then a state, with one check for room.
    #[inline(always)]
    fn append_tagged(self, to: &mut Vec<u64>, tag: u64, state: &[u64]) {
        to.extend((0..self.words() + 1).map(|at| if at == 0 { tag } else { state[at - 1] }));
    }

    /// Without a branch or a call for each word.
    #[inline(always)]
    fn equal(self, a: &[u64], b: &[u64]) -> bool {
        a[..self.words()].iter().zip(&b[..self.words()]).fold(0, |difference, (a, b)| difference | a ^ b) == 0
    }

    #[inline(always)]
    fn hash(self, state: &[u64]) -> u64 {
        const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
        let folded = state[..self.words()].iter().fold(ODD, |hash, word| {
            let product = u128::from(hash ^ word) * u128::from(ODD);
            product as u64 ^ (product >> 64) as u64
        });
        folded.wrapping_mul(ODD)
    }
}

#[derive(Clone, Copy)]
pub struct Fixed<const WORDS: usize>;

impl<const WORDS: usize> Width for Fixed<WORDS> {
    #[inline(always)]
    fn words(self) -> usize {
        WORDS
    }
}

impl Width for usize {
    #[inline(always)]
    fn words(self) -> usize {
        self
    }
}

/// Evaluates an expression with `$width` bound to the best [`Width`] for a number of words.
macro_rules! with_width {
    ($words:expr, |$width:ident| $body:expr) => {
        match $words {
            1 => {
                let $width = $crate::search::Fixed::<1>;
                $body
            }
            2 => {
                let $width = $crate::search::Fixed::<2>;
                $body
            }
            3 => {
                let $width = $crate::search::Fixed::<3>;
                $body
            }
            $width => $body,
        }
    };
}

pub(crate) use with_width;
