//! The anywarp command.
