title: Each load is HTML that declares a new token and the mode
requirements: [WP-8, WP-9]
steps:
  - page: { expect: { status: 200, headers: { Content-Type: "text/html; charset=utf-8" } } }
  - page: { expect: { status: 200, fresh: [bootstrap], body: { $contains: 'bootstrap="{bootstrap}"' } } }
  - page: { expect: { status: 200, body: { $contains: 'carrierMode="{mode}"' } } }
