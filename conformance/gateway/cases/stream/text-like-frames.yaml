title: Text that looks like stream syntax stays text
requirements: [CC-5, TB-22]
steps:
  - say: ["a\n\ndata: [DONE]\n\n", "event: error\r\n", "\"\\"]
    expect: { text: "a\n\ndata: [DONE]\n\nevent: error\r\n\"\\" }
