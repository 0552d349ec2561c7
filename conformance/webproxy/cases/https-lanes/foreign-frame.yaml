title: A frame on another stream's lane is not accepted
requirements: [WP-130]
modes: [https-lanes]
steps:
  - connect
  - open: 1
  - open: 2
  - reject: DATA 2 astray
  - backend-got: [2, ""]
