//! All integration tests, in one binary so that V8 is linked once.

mod fix;
mod forge;
mod model;
mod world;
