title: A failed fetch of the key fails no chat, and is not kept
requirements: [TB-5]
protocols: [v1]
queue: [{ routes: [sign-key], tapes: [error-500] }]
steps:
  - tolerate: [TB-2]
    expect: { text: { $counts_to: 30 } }
  - tolerate: [TB-2]
    expect: { turns: [{ broken: { $not: { $some: signature } } }] }
