title: Credit beyond 32 bits is no error
requirements: [WP-95]
steps:
  - connect
  - open: 1
  - send: 2 x WINDOW 1 4294967295, WINDOW 1 4290772994
  - echo: 1
