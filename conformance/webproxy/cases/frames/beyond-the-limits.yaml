title: Nothing of an overlong, overfull or cut batch reaches the backend
requirements: [WP-75, WP-76, WP-77]
each:
  - DATA 1 *1048577
  - 4097 x DATA 1 *1
  - hex 02 000001 00000009 637574
steps:
  - connect
  - open: 1
  - offer: "{each}"
  - backend-got: [1, ""]
