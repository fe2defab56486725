//! What a pass needs to know: centres, their geometry, and how distances become memberships.

use ndarray::{Array1, Array2, Axis};
use serde::{Deserialize, Serialize};

use super::{Geometry, Mixture};

/// In the kernels' space, `D_ij` is `factors_i` times the geometry's distance, plus `offsets_i`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Model {
    pub centers: Array2<f64>,
    pub geometry: Geometry,
    pub factors: Array1<f64>,
    pub offsets: Array1<f64>,
    /// What a `D` of 1 is in the units that are reported. May be infinite or zero.
    pub unit: f64,
    pub assignment: Assignment,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Assignment {
    /// Each row goes wholly to its nearest centre.
    Crisp,
    Fuzzy {
        m: f64,
    },
    /// An extra cluster lies at the squared `distance` from every row.
    Noise {
        m: f64,
        distance: f64,
    },
    /// Moments are weighed by `membership_weight u^m + typicality.weight t^e`.
    Possibilistic {
        m: f64,
        membership_weight: f64,
        typicality: Typicality,
    },
    /// Each view has its own distances and memberships.
    Collaborative {
        m: f64,
        views: Collaboration,
    },
    /// Distances are squared Mahalanobis distances, and memberships tempered posteriors.
    Mixture {
        m: f64,
        mixture: Mixture,
    },
}

/// `t_ij = 1 / (1 + (weight D_ij / spreads_i)^(1 / (exponent - 1)))`
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Typicality {
    pub weight: f64,
    pub exponent: f64,
    pub spreads: Array1<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Collaboration {
    /// `eta`: the part of a view's distances and moment weights that comes from the other views.
    pub strength: f64,
    /// What each view's distances are multiplied by.
    pub factors: Vec<f64>,
    /// Each view's weight in the consensus; they sum to 1.
    pub weights: Vec<f64>,
    pub consensus: Consensus,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Consensus {
    Arithmetic,
    Geometric,
}

impl Collaboration {
    /// `(own, all)` such that `MIX(Z)^s = own Z^s + all sum_r Z^r`.
    pub(super) fn mix(&self) -> (f64, f64) {
        let all = self.strength / (self.factors.len() - 1).max(1) as f64;
        (1.0 - self.strength - all, all)
    }

    /// At the greatest strength `MIX` is the mean, so all views have the same memberships.
    pub fn is_shared(&self) -> bool {
        self.factors.len() == 1 || self.mix().0 < 1e-12
    }
}

impl Assignment {
    /// The fuzzifier; 1 for crisp assignment.
    pub fn m(&self) -> f64 {
        match *self {
            Self::Crisp => 1.0,
            Self::Fuzzy { m }
            | Self::Noise { m, .. }
            | Self::Possibilistic { m, .. }
            | Self::Collaborative { m, .. }
            | Self::Mixture { m, .. } => m,
        }
    }

    pub fn set_m(&mut self, fuzzifier: f64) {
        match self {
            Self::Crisp => *self = Self::Fuzzy { m: fuzzifier },
            Self::Fuzzy { m }
            | Self::Noise { m, .. }
            | Self::Possibilistic { m, .. }
            | Self::Collaborative { m, .. }
            | Self::Mixture { m, .. } => *m = fuzzifier,
        }
    }

    pub fn collaboration(&self) -> Option<&Collaboration> {
        match self {
            Self::Collaborative { views, .. } => Some(views),
            _ => None,
        }
    }

    pub fn mixture(&self) -> Option<&Mixture> {
        match self {
            Self::Mixture { mixture, .. } => Some(mixture),
            _ => None,
        }
    }

    pub fn mixture_mut(&mut self) -> Option<&mut Mixture> {
        match self {
            Self::Mixture { mixture, .. } => Some(mixture),
            _ => None,
        }
    }

    /// What each set of distances counts for: one set a view, or one for all features.
    pub fn factors(&self) -> &[f64] {
        self.collaboration().map_or(&[1.0], |views| &views.factors)
    }

    /// How many sets of memberships per row has.
    pub fn sets(&self) -> usize {
        self.collaboration().filter(|views| !views.is_shared()).map_or(1, |v| v.factors.len())
    }
}

impl Model {
    /// Plain squared Euclidean distances, reported for a space of the given `magnitude`.
    pub fn new(centers: Array2<f64>, assignment: Assignment, magnitude: f64) -> Self {
        let (factors, offsets) = (Array1::ones(centers.nrows()), Array1::zeros(centers.nrows()));
        let (geometry, unit) = (Geometry::Euclidean, magnitude * magnitude);
        Self { centers, geometry, factors, offsets, unit, assignment }
    }

    /// The same model about other centres.
    pub fn moved(&self, centers: Array2<f64>) -> Self {
        Self {
            centers,
            geometry: self.geometry.clone(),
            factors: self.factors.clone(),
            offsets: self.offsets.clone(),
            unit: self.unit,
            assignment: self.assignment.clone(),
        }
    }

    pub fn crisp(centers: Array2<f64>) -> Self {
        Self::new(centers, Assignment::Crisp, 1.0)
    }

    pub fn clusters(&self) -> usize {
        self.centers.nrows()
    }

    /// See [`Mixture::level_costs`]; `None` without categories.
    pub fn level_costs(&self) -> Option<&Array2<f64>> {
        Some(&self.assignment.mixture()?.level_costs).filter(|costs| !costs.is_empty())
    }

    /// A distance, or a sum of them, in reported units.
    pub fn reported(&self, distance: f64) -> f64 {
        if distance == 0.0 { 0.0 } else { distance * self.unit }
    }

    /// Makes the cluster `order[i]` cluster `i`.
    pub fn renumber(&mut self, order: &[usize]) {
        self.centers = self.centers.select(Axis(0), order);
        self.geometry.renumber(order);
        let others = match &mut self.assignment {
            Assignment::Possibilistic { typicality, .. } => Some(&mut typicality.spreads),
            Assignment::Mixture { mixture, .. } => {
                mixture.level_costs = mixture.level_costs.select(Axis(0), order);
                Some(&mut mixture.log_scales)
            }
            _ => None,
        };
        for values in [&mut self.factors, &mut self.offsets].into_iter().chain(others) {
            *values = values.select(Axis(0), order);
        }
    }
}
