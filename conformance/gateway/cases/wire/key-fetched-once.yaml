title: Requests that start together share one fetch of the key, which is then kept
requirements: [TB-5]
isolated: true
steps:
  - copies: 7
    expect: { hits: { sign-key: 1 } }
  - expect: { hits: { sign-key: 1 } }
