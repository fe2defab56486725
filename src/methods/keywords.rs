//! The keywords that belong to some methods only. Each method supplies what `"auto"` means.

use super::keyword::{Bounds, Declaration, Described, Keyword, Literal};

pub const WEIGHT_EXPONENT: Keyword<Bounds> = Keyword {
    name: "weight_exponent",
    default: Literal::Auto,
    range: Bounds::ABOVE_ONE,
    help: "For VSFCM as printed, SCAD2 and Co-MVFCM: larger makes the weights more even.",
};

pub const WEIGHT_PENALTY: Keyword<Bounds> = Keyword {
    name: "weight_penalty",
    default: Literal::Auto,
    range: Bounds::NON_NEGATIVE,
    help: "For VSFCM as printed, and above 0 for SCAD1 and ESSC: larger makes the feature \
           weights more even.",
};

pub const SEPARATION: Keyword<Bounds> = Keyword {
    name: "separation",
    default: Literal::Auto,
    range: Bounds::BELOW_ONE,
    help: "For VSFCM as printed and ESSC: how strongly centres are pushed apart.",
};

pub const MEMBERSHIP_WEIGHT: Keyword<Bounds> = Keyword {
    name: "membership_weight",
    default: Literal::Auto,
    range: Bounds("from 0 to 1e100", &|a| (0.0..=1e100).contains(&a)),
    help: "For PFCM and DVPFCM: how much memberships count in the centres.",
};

pub const TYPICALITY_WEIGHT: Keyword<Bounds> = Keyword {
    name: "typicality_weight",
    default: Literal::Auto,
    range: Bounds("above 0, at most 1e100", &|b| b > 0.0 && b <= 1e100),
    help: "For PFCM and DVPFCM: how much typicalities count in the centres.",
};

pub const TYPICALITY_EXPONENT: Keyword<Bounds> = Keyword {
    name: "typicality_exponent",
    default: Literal::Auto,
    range: Bounds::ABOVE_ONE,
    help: "For PFCM and DVPFCM: the fuzzifier of the typicalities.",
};

pub const NOISE_DISTANCE: Keyword<Bounds> = Keyword {
    name: "noise_distance",
    default: Literal::Auto,
    range: Bounds::POSITIVE,
    help: "For noise clustering: every row's distance to the noise, in the scaled space.",
};

pub const COLLABORATION: Keyword<Bounds> = Keyword {
    name: "collaboration",
    default: Literal::Auto,
    range: Bounds("from 0 to (V - 1) / V for V views", &|eta| (0.0..1.0).contains(&eta)),
    help: "How far each view follows the others. At the maximum, Co-MVFCM's default, all views \
           share one set of memberships. Co-FKM's default is half of that.",
};

pub const VIEW_WEIGHTS: Keyword<Described> = Keyword {
    name: "view_weights",
    default: Literal::Auto,
    range: Described("one number per view"),
    help: "Fixes the views' weights, in these proportions.",
};

pub fn declarations(multiview: bool) -> Vec<Declaration> {
    if multiview {
        return vec![
            COLLABORATION.declaration(),
            VIEW_WEIGHTS.declaration(),
            WEIGHT_EXPONENT.declaration(),
        ];
    }
    let keywords = [
        WEIGHT_EXPONENT,
        WEIGHT_PENALTY,
        SEPARATION,
        MEMBERSHIP_WEIGHT,
        TYPICALITY_WEIGHT,
        TYPICALITY_EXPONENT,
        NOISE_DISTANCE,
    ];
    keywords.iter().map(Keyword::declaration).collect()
}
