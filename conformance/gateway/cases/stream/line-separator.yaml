title: Unicode's other line separators do not end a line of the stream
requirements: [TB-23]
steps:
  - say: ["a\u2028b", "\u0085c"]
    expect: { text: "a\u2028b\u0085c" }
