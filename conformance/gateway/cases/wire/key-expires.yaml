title: The key is fetched again after ten minutes
requirements: [TB-5.1]
isolated: true
steps:
  - expect: { hits: { sign-key: 1 } }
  - wait_seconds: 601
    expect: { hits: { sign-key: 2 } }
