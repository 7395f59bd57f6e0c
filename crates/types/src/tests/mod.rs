mod codec;
mod collation;
mod encoding;
mod order;
mod postgres;
mod samples;
