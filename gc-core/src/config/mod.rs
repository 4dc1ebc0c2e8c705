//! Settings, and how the environment spells them.

mod bytes;
mod error;
mod gogc;
mod settings;

pub use bytes::parse_bytes;
pub use error::ConfigError;
pub use gogc::Gogc;
pub use settings::Collector;
pub(crate) use settings::Settings;
