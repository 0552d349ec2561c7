title: Without a secret, the base path is the public site's, and is not stripped
requirements: [WP-12, WP-226]
given: [base-path]
steps:
  - page: { target: "{base}", expect: public }
  - page: { token: "{root_capability}", expect: public }
  - page: { target: "/?bridge={root_capability}", expect: public }
  - create: { token: "{random}", expect: public }
