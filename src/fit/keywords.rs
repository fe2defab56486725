//! The keywords that every fit takes. Docstrings, estimators and messages all draw on these.

use super::settings::{Init, Scale, Viewpoint};
use crate::data::RowScaling;
use crate::methods::adaptive::Covariance;
use crate::methods::keyword::{AtLeast, Bounds, Choices, Declaration, Described, Keyword, Literal};
use crate::methods::{self, Entry, METHODS, PeakFinder, Preset};

pub const PRESET: Keyword<Choices<Preset>> = Keyword {
    name: "preset",
    default: Literal::Auto,
    range: Choices(&[("auto", Preset::Auto), ("paper", Preset::Paper)], ""),
    help: "Fills in what you leave unset: from the data, or as the method was printed.",
};

pub const COVARIANCE: Keyword<Choices<Covariance>> = Keyword {
    name: "covariance",
    default: Literal::Auto,
    range: Choices(&Covariance::NAMES, " or \"auto\""),
    help: "The clusters' shape under the default method: balls of one size as in k-means, \
           stretched along the columns, or tilted.",
};

pub const M: Keyword<Bounds> = Keyword {
    name: "m",
    default: Literal::Auto,
    range: Bounds::ABOVE_ONE,
    help: "The fuzzifier; larger is softer. Under the default method it does not change the \
           labels.",
};

pub const SCALE: Keyword<Choices<Scale>> = Keyword {
    name: "scale",
    default: Literal::Auto,
    range: Choices(
        &[
            ("auto", Scale::Auto),
            ("minmax", Scale::MinMax),
            ("standard", Scale::Standard),
            ("log", Scale::Log),
            ("row-l2", Scale::Rows(RowScaling::UnitLength)),
            ("row-zscore", Scale::Rows(RowScaling::ZScore)),
            ("counts", Scale::Rows(RowScaling::Counts)),
        ],
        " or None",
    ),
    help: "\"log\" is log1p, then min-max. \"row-l2\" suits embeddings, and \"row-zscore\" time \
           courses. \"counts\" is TF-IDF, which sparse counts get anyway.",
};

pub const INIT: Keyword<Choices<Init>> = Keyword {
    name: "init",
    default: Literal::Auto,
    range: Choices(
        &[
            ("auto", Init::Auto),
            ("cdci", Init::Peaks(PeakFinder::Cdci)),
            ("hdcci", Init::Peaks(PeakFinder::Hdcci)),
            ("k-means++", Init::PlusPlus),
            ("random", Init::Random),
        ],
        ", an array of centres or an earlier result",
    ),
    help: "The start. Centres are in the input's units, and cluster i starts at row i. An \
           earlier result is continued with its scaling, shapes and numbering.",
};

pub const VIEWPOINTS: Keyword<Choices<Viewpoint>> = Keyword {
    name: "viewpoints",
    default: Literal::Auto,
    range: Choices(&[("density", Viewpoint::Density)], ", \"auto\", None or an array of centres"),
    help: "Up to c known centres in the input's units, with NaN for a free coordinate. \
           \"density\" pins one centre on the highest density peak.",
};

pub const IGNORE: Keyword<Described> = Keyword {
    name: "ignore",
    default: Literal::Off,
    range: Described("names of columns"),
    help: "Columns to leave out, such as an identifier or an outcome. New rows may have them or \
           not.",
};

pub const FEATURE_NAMES: Keyword<Described> = Keyword {
    name: "feature_names",
    default: Literal::Off,
    range: Described("one name per column"),
    help: "Names for the columns of an array or a sparse matrix.",
};

pub const SAMPLE_WEIGHT: Keyword<Described> = Keyword {
    name: "sample_weight",
    default: Literal::Off,
    range: Described("one number per row"),
    help: "0 is an absent row, and 2 a repeated one.",
};

pub const MISSING: Keyword<Choices<bool>> = Keyword {
    name: "missing",
    default: Literal::Text("raise"),
    range: Choices(&[("raise", false), ("ignore", true)], ""),
    help: "\"ignore\" clusters rows by the cells that they have.",
};

pub const MAX_ITER: Keyword<AtLeast> = Keyword {
    name: "max_iter",
    default: Literal::Whole(300),
    range: AtLeast(1),
    help: "The maximum number of iterations over all rows.",
};

pub const TOL: Keyword<Bounds> = Keyword {
    name: "tol",
    default: Literal::Auto,
    range: Bounds::NON_NEGATIVE,
    help: "Stop once the centres move less than this times the widest scaled feature's range. \
           \"auto\" is the sampling error for the default method, and else 1e-5. 0 runs every \
           iteration, without a warning.",
};

pub const RANDOM_STATE: Keyword<AtLeast> = Keyword {
    name: "random_state",
    default: Literal::Whole(0),
    range: AtLeast(0),
    help: "The seed; a NumPy generator or None draws one. The same call gives the same bits on \
           any number of threads.",
};

pub const N_THREADS: Keyword<AtLeast> = Keyword {
    name: "n_threads",
    default: Literal::Off,
    range: AtLeast(1),
    help: "By default every CPU that the process may use, within OMP_NUM_THREADS and \
           threadpoolctl's limit. For a Dask array, the threads of each task; by default 1.",
};

pub const PROGRESS: Keyword<Described> = Keyword {
    name: "progress",
    default: Literal::Auto,
    range: Described("'auto', True or False"),
    help: "\"auto\" shows a bar on a terminal or in a notebook once a call has run for 2 \
           seconds.",
};

/// The methods for one table, or for several views. The first is the default.
pub fn family(multiview: bool) -> Vec<(&'static str, Entry)> {
    METHODS
        .iter()
        .filter(|entry| entry.multiview == multiview)
        .map(|entry| (entry.name, *entry))
        .collect()
}

pub fn method<'a>(family: &'a [(&'static str, Entry)]) -> Keyword<Choices<'a, Entry>> {
    let (default, range) = (Literal::Text(family[0].0), Choices(family, ""));
    Keyword { name: "method", default, range, help: "The algorithm; the manual describes each." }
}

/// Every keyword of a fit on one table, or on several views.
pub fn declarations(multiview: bool) -> Vec<Declaration> {
    let mut all = vec![method(&family(multiview)).declaration(), PRESET.declaration()];
    all.extend((!multiview).then(|| COVARIANCE.declaration()));
    all.extend([
        M.declaration(),
        SCALE.declaration(),
        INIT.declaration(),
        VIEWPOINTS.declaration(),
        IGNORE.declaration(),
        FEATURE_NAMES.declaration(),
        SAMPLE_WEIGHT.declaration(),
        MISSING.declaration(),
        MAX_ITER.declaration(),
        TOL.declaration(),
        RANDOM_STATE.declaration(),
        N_THREADS.declaration(),
        PROGRESS.declaration(),
    ]);
    all.extend(methods::keywords::declarations(multiview));
    all
}
