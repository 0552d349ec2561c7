title: A completion also has logprobs and refusal, and any usage is whole
requirements: [CC-33.1]
apis: [chat]
stream: false
steps:
  - expect: { body: { choices: [{ logprobs: null, message: { refusal: null } }] } }
