//! The seeded input generator.
