#!/bin/sh
# Stands in for rustdoc in `cargo xtask released`, so that only this crate's doctests run.
# A filter on their names would still compile those of every other crate.
[ "$CARGO_PKG_NAME" = backoff-docs ] || exit 0
exec rustdoc "$@"
