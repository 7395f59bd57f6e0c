mod fixture;
mod plans;
mod printing;
mod reuse;
mod statistics;
