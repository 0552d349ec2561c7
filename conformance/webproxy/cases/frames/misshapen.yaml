title: A misshapen DATA, CLOSE or WINDOW is not acknowledged
requirements: [WP-66, WP-67, WP-68]
each: [DATA 1, DATA 0 text, CLOSE 1 reason, WINDOW 1 0, hex 04 000001 00000002 0001]
steps:
  - connect
  - open: 1
  - reject: "{each}"
