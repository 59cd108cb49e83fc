//! The recipes of `docs/integrations/sdks.md`.

#![deny(warnings)]

include!(concat!(env!("OUT_DIR"), "/recipes.rs"));
