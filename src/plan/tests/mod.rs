mod counts;
mod hand_offs;
mod properties;
mod rollouts;
mod turns;
mod world;
