mod codec;
mod encoding;
mod order;
mod postgres;
mod samples;
