title: A failed fetch of the key fails that request alone
requirements: [TB-5]
queue: [{ routes: [sign-key], tapes: [error-500] }]
steps:
  - expect: { outcome: error, submits: 0 }
  - expect: { text: { $counts_to: 30 } }
