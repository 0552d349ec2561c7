title: An empty, random or altered capability gets the public site
requirements: [WP-6, WP-13]
steps:
  - page: { token: "", expect: public }
  - page: { token: "{random}", expect: public }
  - page: { token: "{capability|forged}", expect: public }
