title: The exact bytes that are sent are signed
requirements: [TB-2]
stream: false
steps:
  - ask: { user: "Quote \"雨\" 🐇\r\n and \\ back." }
