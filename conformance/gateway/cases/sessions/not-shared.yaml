title: Unrelated requests get sessions of their own
requirements: [TB-13]
stream: false
steps:
  - { name: first, ask: { user: About cats. } }
  - ask: { user: About tax law. }
    expect: { session: { $not: "${first.session}" } }
