//! Whole programs, from their sources and libraries to their results on the CPU.

#![cfg(test)]

mod constants;
mod constructors;
mod facts;
mod heap;
mod host;
mod linking;
mod messages;
mod printing;
mod reflection;
mod runtime_functions;
mod support;
mod validation;
mod variables;
mod whole_programs;
