//! Mutants of the protocol's messages, and of COPY's data.

use libtest_mimic::Trial;
use stampede_fuzz::{mutate, pick};
use stampede_wire::{Reader, read_startup};

use super::target::Target;
use crate::client::{Client, DISCONNECTED, Outcome};

/// In an order that works.
const MESSAGES: [(u8, &[u8]); 16] = [
    (b'Q', b"BEGIN\0"),
    (b'P', b"s\0SELECT $1, $2 FROM generate_series(1, 3)\0\0\x02\0\0\0\x17\0\0\x03\xEF"),
    (b'D', b"Ss\0"),
    (b'B', b"p\0s\0\0\x02\0\x01\0\0\0\x02\0\0\0\x04\0\0\0\x07\0\0\0\x03{1}\0\x01\0\x01"),
    (b'D', b"Pp\0"),
    (b'E', b"p\0\0\0\0\x01"),
    (b'H', b""),
    (b'Q', b"FETCH 1 FROM p\0"),
    (b'E', b"p\0\0\0\0\0"),
    (b'C', b"Pp\0"),
    (b'P', b"\0INSERT INTO t (a) VALUES (1)\0\0\0"),
    (b'B', b"\0\0\0\0\0\0\0\0"),
    (b'E', b"\0\0\0\0\0"),
    (b'S', b""),
    (b'C', b"Ss\0"),
    (b'F', b"\0\0\0\x01\0\0\0\0\0\0"),
];

const TABLE: &str = r#"CREATE TABLE t (a int, b text, c numeric(9, 2), d timestamptz, e text[], f bytea, g jsonb);
    INSERT INTO t VALUES (1, E'a,"b"\n\\.é', 2.5, '2000-01-01', '{x,NULL}', '\x00', '{"k": [1]}'), (NULL, '', 0, NULL, '{}', '', '1')"#;

pub fn trials() -> Vec<Trial> {
    crate::trials![
        mutant_openings_are_read_or_refused,
        mutant_messages_in_any_order_are_answered,
        mutant_copy_data_is_loaded_or_refused,
    ]
}

fn mutant_openings_are_read_or_refused() {
    let packets: [&[u8]; 4] = [
        b"\0\x03\0\0user\0ann\0database\0shop\0options\0-c a.b=c\\ d --e-f=1\0\0",
        b"\0\x03\0\x09user\0ann\0_pq_.new\0on\0replication\0true\0\0",
        b"\x04\xD2\x16\x2E\0\0\0\x01abcd",
        b"\x04\xD2\x16\x2F",
    ];
    let framed =
        packets.map(|packet| [&(packet.len() as u32 + 4).to_be_bytes(), packet, b"Q\0\0\0\x05\0"].concat());
    stampede_fuzz::check(&framed, 3000, |bytes| {
        let (mut reader, mut stream) = (Reader::default(), std::io::Cursor::new(bytes.to_vec()));
        if read_startup(&mut reader, &mut stream, true).is_ok() {
            reader.allow_large_messages();
            while reader.read(&mut stream).map(|frame| drop(frame.parse())).is_ok() {}
        }
    });
}

fn mutant_messages_in_any_order_are_answered() {
    let (mut target, mut random) = (Target::start(), stampede_fuzz::random());
    target.query(TABLE).unwrap();
    let bodies = MESSAGES.map(|(_, body)| body);
    for _ in 0..stampede_fuzz::rounds(150) {
        let mut messages = MESSAGES.map(|(tag, body)| (tag, body.to_vec())).to_vec();
        for _ in 0..random.u8(1..4) {
            let [one, other] = [(); 2].map(|()| random.usize(..messages.len()));
            match random.u8(..5) {
                0 => messages.swap(one, other),
                1 => messages[one] = messages[other].clone(),
                _ => messages[one].1 = mutate(&mut random, &bodies, Some(&messages[one].1)),
            }
        }
        let shown: String =
            messages.iter().map(|(tag, body)| format!("{} {} ", *tag as char, body.escape_ascii())).collect();
        let _ = target.query("SET statement_timeout = '300ms'");
        let _ = target.converse(&shown, |client| {
            messages.iter().try_for_each(|(tag, body)| client.send(*tag, body))?;
            start_afresh(client)
        });
    }
    target.finish();
}

/// Skips the answers to all that has been sent.
fn start_afresh(client: &mut Client) -> Outcome<()> {
    client.send(b'S', b"")?;
    client.start_query("ROLLBACK; DEALLOCATE ALL")?;
    loop {
        match client.receive() {
            Ok((b'C', tag)) if tag == b"DEALLOCATE ALL\0" => return client.read_until_ready().map(drop),
            Err(code) if code == DISCONNECTED => return Err(code),
            _ => {}
        }
    }
}

fn mutant_copy_data_is_loaded_or_refused() {
    let (mut target, mut random) = (Target::start(), stampede_fuzz::random());
    target.query(TABLE).unwrap();
    let formats =
        ["FORMAT text", "FORMAT csv, HEADER", "FORMAT csv, ESCAPE '\\', ENCODING 'GB18030'", "FORMAT binary"];
    let files =
        formats.map(|format| (format, target.converse(format, |client| copy_out(client, format)).unwrap()));
    for _ in 0..stampede_fuzz::rounds(400) {
        let (format, file) = pick(&mut random, &files);
        let data = mutate(&mut random, &[file], None);
        let _ = target.converse(&format!("{format}: {}", data.escape_ascii()), |client| {
            client.start_query(&format!("COPY t FROM STDIN ({format}); DELETE FROM t RETURNING *"))?;
            data.chunks(random.usize(1..200)).try_for_each(|piece| client.send(b'd', piece))?;
            client.send(b'c', b"")?;
            client.read_until_ready()
        });
    }
    target.finish();
}

fn copy_out(client: &mut Client, format: &str) -> Outcome<Vec<u8>> {
    client.start_query(&format!("COPY t TO STDOUT ({format})"))?;
    let mut data = Vec::new();
    loop {
        match client.receive()? {
            (b'd', piece) => data.extend(piece),
            (b'Z', _) => return Ok(data),
            _ => {}
        }
    }
}
