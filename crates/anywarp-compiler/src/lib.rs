//! anywarp's compiler: front ends, portable IR and back ends.
