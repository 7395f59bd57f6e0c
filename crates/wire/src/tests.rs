use std::collections::VecDeque;
use std::io::Read;

use stampede_base::sqlstate::*;
use stampede_base::{Oid, Pid};

use super::*;

/// A client that sends one piece for each read.
pub(crate) struct Peer {
    pieces: VecDeque<Vec<u8>>,
    pub received: Vec<u8>,
}

impl Peer {
    pub fn sending(pieces: impl IntoIterator<Item = Vec<u8>>) -> Self {
        Self { pieces: pieces.into_iter().collect(), received: Vec::new() }
    }
}

impl Read for Peer {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let piece = self.pieces.pop_front().unwrap_or_default();
        let count = piece.as_slice().read(buffer)?;
        if count < piece.len() {
            self.pieces.push_front(piece[count..].to_vec());
        }
        Ok(count)
    }
}

impl Write for Peer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.received.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn packet(parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    [&(body.len() as u32 + 4).to_be_bytes()[..], &body].concat()
}

pub(crate) fn message(tag: u8, parts: &[&[u8]]) -> Vec<u8> {
    [vec![tag], packet(parts)].concat()
}

fn authenticated() -> Reader {
    let mut reader = Reader::default();
    reader.allow_large_messages();
    reader
}

fn open(packets: &[&[u8]]) -> (Result<Opening>, Vec<u8>) {
    let mut peer = Peer::sending(packets.iter().map(|body| packet(&[body])));
    (read_startup(&mut Reader::default(), &mut peer, false), peer.received)
}

const SSL: &[u8] = b"\x04\xd2\x16\x2f";
const GSS: &[u8] = b"\x04\xd2\x16\x30";
const BIND: &[u8] = b"p\0s\0\0\x03\0\0\0\x01\0\0\0\x03\0\0\0\x0242\0\0\0\x01\xff\xff\xff\xff\xff\0\x01\0\x01";

#[test]
fn startup_declines_encryption_and_reads_settings() {
    let start = b"\0\x03\0\0TimeZone\0UTC\0user\0ann\0options\0-c a=1  -cb=x\\ y --work-mem=2MB\0empty\0\0\0";
    let (opening, received) = open(&[GSS, SSL, start]);
    let settings = [("a", "1"), ("b", "x y"), ("work_mem", "2MB"), ("TimeZone", "UTC"), ("empty", "")];
    let settings = settings.map(|(name, value)| (name.into(), value.into())).into();
    let expected = Startup { user: "ann".into(), database: "ann".into(), settings, ..Startup::default() };
    assert_eq!(opening.unwrap(), Opening::Session(expected));
    assert_eq!(received, b"NN");
}

#[test]
fn newer_versions_and_extensions_are_negotiated_down() {
    let (opening, received) = open(&[b"\0\x03\0\x09user\0ann\0_pq_.x\0on\0\0"]);
    assert_eq!(received, message(b'v', &[b"\0\x03\0\x02\0\0\0\x01_pq_.x\0"]));
    let Ok(Opening::Session(startup)) = opening else { panic!() };
    let key = CancelKey::generate(&startup).unwrap();
    assert!(key.matches(key.bytes()) && !key.matches(&key.bytes()[..4]));
    assert_eq!(CancelKey::generate(&Startup::default()).unwrap().bytes().len(), 4);
}

#[test]
fn cancel_requests_carry_their_key() {
    let (opening, _) = open(&[b"\x04\xd2\x16\x2e\0\0\0\x07abcd"]);
    assert_eq!(opening.unwrap(), Opening::Cancel { pid: Pid(7), secret: b"abcd".into() });
}

#[test]
fn bad_startups_are_fatal() {
    let cases: [(&[&[u8]], _); 7] = [
        (&[SSL, SSL], FEATURE_NOT_SUPPORTED),
        (&[b"\0\x02\0\0"], FEATURE_NOT_SUPPORTED),
        (&[b"\0\x03\0\0\0"], INVALID_AUTHORIZATION_SPECIFICATION),
        (&[b"\0\x03\0\0user\0ann\0"], PROTOCOL_VIOLATION),
        (&[b"\0\x03\0\0user\0ann\0options\0-c a\0\0"], SYNTAX_ERROR),
        (&[&[3; 10_001]], PROTOCOL_VIOLATION),
        (&[], CONNECTION_FAILURE),
    ];
    for (packets, code) in cases {
        let error = open(packets).0.unwrap_err();
        assert_eq!((error.code, error.severity), (code, Severity::Fatal), "{error}");
    }
}

#[test]
fn messages_survive_any_fragmentation() {
    let mut random = fastrand::Rng::with_seed(1);
    let bodies: Vec<_> = (0..200).map(|n| vec![n; random.usize(..1 << (n % 18))]).collect();
    let bytes: Vec<_> = bodies.iter().flat_map(|body| message(b'd', &[body])).collect();
    for piece_bytes in [7, 8192, 100_000] {
        let (mut peer, mut reader) =
            (Peer::sending(bytes.chunks(piece_bytes).map(Vec::from)), authenticated());
        bodies.iter().for_each(|body| assert_eq!(reader.read(&mut peer).unwrap().body, body));
    }
}

#[test]
fn a_pipeline_takes_one_read() {
    let mut peer = Peer::sending([[message(b'B', &[BIND]), message(b'S', &[])].concat()]);
    let mut reader = authenticated();
    assert!(reader.read(&mut peer).unwrap().is_extended());
    assert!(reader.has_message() && reader.read(&mut peer).unwrap().ends_skipping());
    assert!(!reader.has_message());
}

#[test]
fn a_claimed_length_takes_no_memory() {
    let claim = || Peer::sending([b"Q\x3f\0\0\0select".to_vec()]);
    let mut reader = authenticated();
    assert_eq!(reader.read(&mut claim()).unwrap_err().code, CONNECTION_FAILURE);
    assert!(reader.memory_bytes() <= 8192);
    assert_eq!(Reader::default().read(&mut claim()).unwrap_err().message, "invalid message length");
}

#[test]
fn bind_yields_its_parameters_and_formats() {
    let Ok(Message::Bind(bind)) = (Frame { tag: b'B', body: BIND }).parse() else { panic!() };
    assert_eq!((bind.portal, bind.statement, bind.parameters.len()), ("p", "s", 3));
    assert!(bind.parameters.eq([Parameter::Text("42"), Parameter::Binary(b"\xff"), Parameter::Null]));
    assert!(bind.result_formats.for_columns(2).unwrap().eq([Format::Binary; 2]));
    assert!((0..BIND.len()).all(|length| Frame { tag: b'B', body: &BIND[..length] }.parse().is_err()));
}

#[test]
fn parse_yields_its_types() {
    let frame = Frame { tag: b'P', body: b"\0select $1\0\0\x01\0\0\0\x17" };
    let Ok(Message::Parse { name: "", sql: "select $1", parameter_types }) = frame.parse() else { panic!() };
    assert!(parameter_types.eq([Oid(23)]));
}

#[test]
fn invalid_utf8_is_an_ordinary_error() {
    let error = Frame { tag: b'Q', body: b"select '\xe9t\xe9'\0" }.parse().unwrap_err();
    assert_eq!(error.to_string(), "ERROR:  invalid byte sequence for encoding \"UTF8\": 0xe9 0x74 0xe9");
}

#[test]
fn copy_skips_sync_and_ends_on_done_or_fail() {
    let messages =
        [message(b'S', &[]), message(b'd', &[b"1\n"]), message(b'c', &[]), message(b'f', &[b"no\0"])];
    let (mut peer, mut reader) = (Peer::sending(messages), authenticated());
    assert_eq!(reader.read_copy_data(&mut peer).unwrap().unwrap(), b"1\n");
    assert_eq!(reader.read_copy_data(&mut peer).unwrap(), None);
    assert_eq!(reader.read_copy_data(&mut peer).unwrap_err().message, "COPY from stdin failed: no");
}

#[test]
fn rows_and_tags_are_framed() {
    let mut out = Vec::new();
    let mut row = backend::DataRow::begin(&mut out, 3);
    row.value(b"a");
    row.null();
    row.value_with(|out| out.extend(b"bc"));
    drop(row);
    backend::command_complete(&mut out, "INSERT 0", Some(12));
    let row = message(b'D', &[b"\0\x03\0\0\0\x01a\xff\xff\xff\xff\0\0\0\x02bc"]);
    assert_eq!(out, [row, message(b'C', &[b"INSERT 0 12\0"])].concat());
}

#[test]
fn positions_count_characters_from_one() {
    let mut out = Vec::new();
    backend::report(&mut out, &Error::new(SYNTAX_ERROR, "bad").hint("fix").at(5), "'é' x");
    assert_eq!(out, message(b'E', &[b"SERROR\0VERROR\0C42601\0Mbad\0Hfix\0P5\0\0"]));
}
