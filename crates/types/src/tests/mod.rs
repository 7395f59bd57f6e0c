mod codec;
mod collation;
mod encoding;
mod mutants;
mod order;
mod postgres;
mod samples;
