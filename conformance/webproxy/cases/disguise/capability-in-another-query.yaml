title: A capability in any other query is a local 404
requirements: [WP-6, WP-15, WP-22]
steps:
  - page: { target: "{base}?bridge={capability}&a=1", expect: local-404 }
  - page: { target: "{base}?a=1&bridge={capability}", expect: local-404 }
  - page: { target: "{base}?bridge={capability}&bridge={capability}", expect: local-404 }
  - page: { target: "{base}?bridge={random}&bridge={capability}", expect: local-404 }
