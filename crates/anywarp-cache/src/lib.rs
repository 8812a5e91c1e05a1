//! anywarp's cache of units and images.
