# A relay may read a whole body before it parses any, and then it has no reason to say 503.
title: A retry that overtakes its first try gets 204 or 503, and the batch is applied once
requirements: [WP-113, WP-114]
modes: [https, https-lanes]
given: [own-process]
steps:
  - connect
  - open: 1
  - overlap-uploads: DATA 1 once
  - receive: [1, once]
  - backend-got: [1, once]
