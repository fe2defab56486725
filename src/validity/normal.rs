//! The normal distribution's quantiles, to the few digits that normal scores and noise need.

/// Tukey's lambda distribution with lambda = 0.14, which is within 0.01 of the normal quantile from
/// 1% to 99%, symmetric, and finite at 0 and 1.
pub fn quantile(share: f64) -> f64 {
    4.91 * (share.powf(0.14) - (1.0 - share).powf(0.14))
}

#[cfg(test)]
mod tests {
    #[test]
    fn quantiles_are_near_the_normal_ones() {
        for share in (1..100).map(|percent| f64::from(percent) / 100.0) {
            let back = libm::erfc(-super::quantile(share) / 2f64.sqrt()) / 2.0;
            assert!((back - share).abs() < 2e-3, "{share}");
        }
    }
}
