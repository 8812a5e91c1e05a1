//! The devices on which anywarp loads and launches images.
