title: What the backend sent before it hung up arrives ahead of the CLOSE
requirements: [WP-99]
steps:
  - connect
  - open: 1
  - push: [1, "*200000"]
  - hang-up: 1
  - receive: [1, "*200000"]
  - closed: 1
