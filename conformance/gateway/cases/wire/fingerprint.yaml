title: Every turn has x-req-ctx and unique-uuid
requirements: [TB-3]
stream: false
steps:
  - expect: { turns: [{ headers: { x-req-ctx: { $matches: . }, unique-uuid: { $matches: . } } }] }
