title: A random or altered token gets the public site, with its bearer and body untouched
requirements: [WP-13, WP-14, WP-146]
steps:
  - session
  - create: { token: "{random}", expect: public }
  - create: { token: "{bootstrap|forged}", expect: public }
  - up: { token: "{session|forged}", expect: public }
  - down: { token: "{random}", expect: public }
  - delete: { token: "{session|forged}", expect: public }
  - upgrade: { token: "{session|forged}", expect: public }
