//! A one-thread-at-a-time executor of portable IR, against which anywarp is tested.
