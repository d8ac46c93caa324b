//! Replays a load through the real decision code, beside models of KEDA and of a fixed count.

mod chart;
mod command;
mod group;
mod import;
mod keda;
mod load;
mod operator;
mod outcome;
mod partition;
mod pod;
mod producer;
mod report;
mod scenario;
mod trace;

pub use command::{Args, run};
pub use group::{Application, Group};
pub use import::{CsvOptions, read_csv};
pub use keda::{Keda, KedaSetting};
pub use load::{Load, Shape, between};
pub use operator::Operator;
pub use outcome::{Decision, Outcome};
pub use producer::Producer;
pub use scenario::{Contender, Scaler, Scenario};
pub use trace::Trace;

#[cfg(test)]
mod tests;
