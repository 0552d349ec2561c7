title: Only GET is given the page
requirements: [WP-6]
steps:
  - page: { method: POST, expect: unserved }
