use crate::Encoding;

fn named(name: &str) -> Encoding {
    Encoding::from_name(name).unwrap()
}

#[test]
fn latin1_is_not_windows_1252() {
    assert_eq!(named("iso-8859-1").decode(b"\x80\xe9").unwrap(), "\u{80}é");
    assert_eq!(named("WIN1252").decode(b"\x80\xe9").unwrap(), "€é");
    assert_eq!(*named("latin1").encode("\u{80}é".as_bytes()).unwrap(), *b"\x80\xe9");
    assert_eq!(
        named("latin1").encode("€".as_bytes()).unwrap_err().message,
        "character with byte sequence 0xe2 0x82 0xac in encoding \"UTF8\" has no equivalent in encoding \"LATIN1\""
    );
    assert_eq!(named("WIN1252").decode(b"\x81").unwrap_err().code.as_str(), "22P05");
}

#[test]
fn no_encoding_lets_a_zero_byte_through() {
    assert!(Encoding::all().all(|encoding| encoding.decode(b"a\0").is_err()));
}

#[test]
fn chunks_end_between_characters() {
    for encoding in ["UTF8", "SJIS", "EUC_JP", "GB18030", "BIG5"].map(named) {
        let text = "a表, 日本1";
        let bytes = encoding.encode(text.as_bytes()).unwrap();
        for cut in 0..=bytes.len() {
            let whole = encoding.whole_chars_len(&bytes[..cut]);
            assert!(cut - whole < 3 && text.starts_with(&*encoding.decode(&bytes[..whole]).unwrap()));
        }
        assert_eq!(encoding.decode(&bytes).unwrap(), text);
    }
}
