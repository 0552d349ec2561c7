title: The repeated turn is signed with the new key
requirements: [TB-4]
protocols: [v1]
steps:
  - expect: { submits: 1 }
  - rotate_sign_key: true
    tape: error-499-once
    tolerate: [TB-2]
    expect: { turns: { $last: { broken: { $not: { $some: signature } } } } }
