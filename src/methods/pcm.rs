//! Possibilistic c-means (Krishnapuram and Keller 1993): PFCM without the memberships' term.

use super::Entry;
use super::pfcm::{Possibilistic, from_fcm};

pub const ENTRY: Entry = Entry::new("pcm", |_, _| {
    let (membership_weight, typicality_weight) = (0.0, 1.0);
    Ok(Box::new(Possibilistic {
        membership_weight,
        typicality_weight,
        exponent: None,
        start: from_fcm,
    }))
});
