//! Any text is a HAR or a clear error, and a cassette that is exported imports as the same traffic.

use tabtape::cassette::import::{Archive, Filter};
use tabtape::cassette::{Cassette, Exchange, Provenance, Redacted, Redactor, Request, Response};

pub fn holds(input: &[u8]) {
    if let Ok(har) = Archive::from_har(input) {
        let imported = har.import(&Filter::default(), &mut Redactor::default());
        let mut yaml = Vec::new();
        imported.cassette.write_yaml(&mut yaml).unwrap();
        assert_eq!(Cassette::from_yaml(&yaml).unwrap(), *imported.cassette);
        comes_back(&imported.cassette);
    }

    let request = Request { body: input.to_vec().into(), ..Request::default() };
    let chunks = input.chunks(5).map(|bytes| bytes::Bytes::copy_from_slice(bytes).into()).collect();
    let exchange = Exchange::new(request, Response { chunks, ..Response::default() });
    let provenance = Provenance::recorded_today("https://api.example.com");
    comes_back(&Redactor::default().cassette(Cassette::new(provenance, vec![exchange])));
}

pub fn comes_back(cassette: &Redacted<Cassette>) {
    let mut har = Vec::new();
    cassette.write_har(&mut har).unwrap();
    let again =
        Archive::from_har(&har).unwrap().import(&Filter::default(), &mut Redactor::default());
    // An import redacts once more, which may hide more of a text that is all punctuation.
    let expected = Redactor::default().cassette(Cassette::clone(cassette));
    assert_eq!(again.cassette, expected, "skipped: {:?}", again.skipped);
}
