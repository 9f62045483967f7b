//! Sorted records as bytes. Each is written as its difference from the one before, the first from zeros:
//! which word is the first to differ (unless there is only one), by how much, and which bytes differ in each later word.

/// Zeros after the last record, so that a number can always be read as a whole word.
pub const PADDING: usize = 8;

/// Writes records until there are about `most_bytes`, and returns the rest.
pub fn encode<'r>(records: &'r [u64], previous: &mut [u64], bytes: &mut Vec<u8>, most_bytes: usize) -> &'r [u64] {
    let (words, mut end) = (previous.len(), bytes.len());
    let mut rest = records;
    let full = most_bytes.min(end + 9 * records.len());
    bytes.resize(full + 9 * (words + 1), 0);
    while end < full
        && let Some((record, later)) = rest.split_at_checked(words)
    {
        let first = (0..words - 1).find(|&word| record[word] != previous[word]).unwrap_or(words - 1);
        if words > 1 {
            end = put_number(bytes, end, first as u64);
        }
        end = put_number(bytes, end, record[first] - previous[first]);
        previous[first] = record[first];
        for word in first + 1..words {
            end = put_changes(bytes, end, record[word] ^ previous[word]);
            previous[word] = record[word];
        }
        rest = later;
    }
    bytes.truncate(end);
    rest
}

/// Reads records from `at` until there are `most_words`, and returns where the next one starts.
pub fn decode(bytes: &[u8], mut at: usize, previous: &mut [u64], records: &mut Vec<u64>, most_words: usize) -> usize {
    if let [only] = previous {
        while at + PADDING < bytes.len() && records.len() < most_words {
            *only += take_number(bytes, &mut at);
            records.push(*only);
        }
        return at;
    }
    while at + PADDING < bytes.len() && records.len() < most_words {
        let first = take_number(bytes, &mut at) as usize;
        previous[first] += take_number(bytes, &mut at);
        previous[first + 1..].iter_mut().for_each(|word| *word ^= take_changes(bytes, &mut at));
        records.extend_from_slice(previous);
    }
    at
}

/// Seven bits a byte. The zeros at the bottom of the first byte count the bytes that follow, so no loop is needed.
#[inline]
fn put_number(bytes: &mut [u8], at: usize, number: u64) -> usize {
    let following = (number | 1).ilog2() as usize / 7;
    if following >= 8 {
        bytes[at] = 0;
        bytes[at + 1..at + 9].copy_from_slice(&number.to_le_bytes());
        return at + 9;
    }
    bytes[at..at + 8].copy_from_slice(&((number << 1 | 1) << following).to_le_bytes());
    at + following + 1
}

#[inline]
fn take_number(bytes: &[u8], at: &mut usize) -> u64 {
    let word = |at: usize| u64::from_le_bytes(*bytes[at..].first_chunk().expect("a block is padded"));
    let (start, following) = (*at, bytes[*at].trailing_zeros());
    *at += following as usize + 1;
    if following == 8 { word(start + 1) } else { (word(start) & u64::MAX >> (56 - 8 * following)) >> (following + 1) }
}

/// A bit for each byte that is not zero, and then those bytes.
#[inline]
fn put_changes(bytes: &mut [u8], at: usize, changes: u64) -> usize {
    let (place, mut mask, mut length) = (&mut bytes[at..at + 9], 0, 1);
    for (nth, byte) in changes.to_le_bytes().into_iter().enumerate() {
        place[length] = byte;
        mask |= u8::from(byte != 0) << nth;
        length += usize::from(byte != 0);
    }
    place[0] = mask;
    at + length
}

#[inline]
fn take_changes(bytes: &[u8], at: &mut usize) -> u64 {
    let (mut mask, mut changes) = (bytes[*at], 0);
    *at += 1;
    while mask != 0 {
        changes |= u64::from(bytes[*at]) << (8 * mask.trailing_zeros());
        (mask, *at) = (mask & (mask - 1), *at + 1);
    }
    changes
}
