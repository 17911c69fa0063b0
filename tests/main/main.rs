//! All integration tests, in one binary so that V8 is linked once.

mod agreement;
mod audit;
mod autofix;
mod cache;
mod capture;
mod cli;
mod csv;
mod discover;
mod engine;
mod fix;
mod forge;
mod forms;
mod host;
mod limits;
mod model;
mod node;
mod probe;
mod publish;
mod relay;
mod report;
mod repositories;
mod review;
mod slices;
mod synthesis;
mod transplant;
mod world;
