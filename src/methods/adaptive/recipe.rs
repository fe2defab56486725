//! The statistical constants of the default, in one place so that they can be varied.

#[derive(Clone, Copy, Debug)]
pub struct Recipe {
    /// `nu`: the degrees of freedom of each cluster's Student-t.
    pub degrees_of_freedom: f64,
    /// How much of a large cluster's covariance is its own; the rest is pooled.
    pub own_share: f64,
    /// A diagonal covariance counts the pooled one as this many rows.
    pub prior_rows: f64,
    /// A full one counts it as this many rows for each feature, and two more.
    pub prior_rows_per_feature: f64,
    /// The share of the mean pooled variance that is added to every floor.
    pub ridge: f64,
    /// A cluster's shares of a category's levels count the overall ones as this many rows.
    pub level_prior_rows: f64,
    /// In a category that goes with no other column, this share of the cells counts as random.
    pub level_noise: f64,
    /// The chance that a random category passes for one that goes with another column.
    pub false_association: f64,
    /// A fit is settled once a step is under this many standard errors of the parameters.
    /// Beyond `short_rows` the allowed step stops shrinking with n, until it is one standard error.
    pub settled_step: f64,
    pub short_rows: f64,
    /// A larger cluster is located no more finely than this many rows would locate it.
    pub ample_rows: f64,
    /// A full covariance spans at most this many components, and needs this many rows for each.
    pub max_components: usize,
    pub rows_per_component: f64,
    /// Up to this, features count as independent within clusters.
    pub max_redundancy: f64,
    /// The weight of the clusters' mean uncertainty in a candidate's score.
    pub uncertainty_price: f64,
    /// Clusters show nothing if they gain fewer nats per row than this over one cluster, beyond
    /// what chance gives, unless chance gives more than `max_chance`.
    pub min_gain: f64,
    pub max_chance: f64,
    /// Clusters share one shape and size unless their own gain this many nats per row beyond chance.
    pub min_untied_gain: f64,
    /// The share of the crisp labels that soft steps must keep.
    pub min_kept: f64,
    /// A rival's vote falls by a factor of e for this many nats per row, times the root of k.
    pub rival_reach: f64,
    /// The greatest mean top membership, so that even well-separated clusters are graded.
    pub max_confidence: f64,
    /// Fewer outlying cells in a column are always typos.
    pub min_group: f64,
}

impl Recipe {
    pub const DEFAULT: Self = Self {
        degrees_of_freedom: 10.0,
        own_share: 0.95,
        prior_rows: 5.0,
        prior_rows_per_feature: 6.0,
        ridge: 1e-3,
        level_prior_rows: 1.0,
        level_noise: 0.3,
        false_association: 0.005,
        settled_step: 0.1,
        short_rows: 2500.0,
        ample_rows: 4000.0,
        max_components: 32,
        rows_per_component: 20.0,
        max_redundancy: 0.3,
        uncertainty_price: 3.0,
        min_gain: 0.05,
        max_chance: 0.5,
        min_untied_gain: 0.005,
        min_kept: 0.8,
        rival_reach: 0.5,
        max_confidence: 0.95,
        min_group: 5.0,
    };
}
