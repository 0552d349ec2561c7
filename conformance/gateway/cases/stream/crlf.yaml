title: Lines that end in CRLF are read, even when a read ends between the two
requirements: [TB-23]
stream: true
splits: [byte]
steps:
  - tape: crlf
    say: [one, " two"]
    expect: { text: one two }
