//! Turns a rate into whole messages on partitions.

use fastrand::Rng;

use super::load::normal;

pub struct Producer {
    pub shares: Vec<f64>,
    counts: Vec<u64>,
    rng: Rng,
}

impl Producer {
    /// The partition of rank k gets a share in proportion to k to the power of minus `skew`.
    pub fn new(partitions: u32, skew: f64, seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut shares: Vec<_> = (1..=partitions)
            .map(|rank| f64::from(rank).powf(-skew))
            .collect();
        let total: f64 = shares.iter().sum();
        shares.iter_mut().for_each(|share| *share /= total);
        rng.shuffle(&mut shares);
        let counts = vec![0; shares.len()];
        Self {
            shares,
            counts,
            rng,
        }
    }

    /// One second's messages for each partition.
    pub fn produce(&mut self, rate: f64) -> &[u64] {
        for (count, share) in self.counts.iter_mut().zip(&self.shares) {
            *count = poisson(&mut self.rng, rate * share);
        }
        &self.counts
    }
}

fn poisson(rng: &mut Rng, mean: f64) -> u64 {
    if mean > 5.0 {
        return (mean + mean.sqrt() * normal(rng) + 0.5) as u64;
    }
    let (limit, mut product, mut count) = ((-mean).exp(), rng.f64(), 0);
    while product > limit {
        product *= rng.f64();
        count += 1;
    }
    count
}
