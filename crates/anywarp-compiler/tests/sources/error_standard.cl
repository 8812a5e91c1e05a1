//! standard: CL1.2
global int count; //! error: program scope variable must reside in constant address space
