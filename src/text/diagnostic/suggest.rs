//! Guesses what a misspelt word was meant to be.

/// The candidate that differs only in case or, failing that, by few edits for its length. Ties go alphabetically.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let (lower, length) = (word.to_lowercase(), word.chars().count());
    let allowed = length / 3;
    let distances = candidates
        .into_iter()
        .filter(|candidate| *candidate != word && candidate.chars().count().abs_diff(length) <= allowed)
        .map(|candidate| (strsim::osa_distance(&lower, &candidate.to_lowercase()), candidate));
    distances.filter(|&(distance, _)| distance <= allowed).min().map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::nearest;

    #[test]
    fn guesses_only_when_close() {
        assert_eq!(nearest("box", ["Boy", "Box"]), Some("Box"));
        assert_eq!(nearest("Plyaer", ["Player", "Wall"]), Some("Player"));
        assert_eq!(nearest("Bat", ["Rat", "Cat"]), Some("Cat"));
        assert_eq!(nearest("Crate", ["Player", "Wall"]), None);
        assert_eq!(nearest("A", ["B"]), None);
    }
}
