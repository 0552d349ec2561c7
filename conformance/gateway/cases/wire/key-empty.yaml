title: An empty key is an error when the user has set no fallback
requirements: [TB-5]
queue: [{ routes: [sign-key], tapes: [sign-key-empty] }]
steps:
  - expect: { outcome: error, submits: 0 }
