title: A completion also has usage, logprobs and refusal
requirements: [CC-33.1]
apis: [chat]
stream: false
steps:
  - expect: { body: { choices: [{ logprobs: null, message: { refusal: null } }] } }
