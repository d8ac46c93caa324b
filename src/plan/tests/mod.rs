mod counts;
mod properties;
mod rollouts;
mod world;
