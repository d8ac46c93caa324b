mod counts;
mod hand_offs;
mod kafka;
mod kubernetes;
mod properties;
mod rollouts;
mod turns;
mod world;
