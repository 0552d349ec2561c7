title: Tokens from before a restart are still kept from the public site
requirements: [WP-32]
given: [own-process]
steps:
  - session
  - restart
  - create: { expect: local-404 }
  - delete: { expect: local-404 }
