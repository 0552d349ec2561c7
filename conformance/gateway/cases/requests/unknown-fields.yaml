title: Unknown headers and fields are passed over
requirements: [CC-3]
stream: false
steps:
  - ask:
      headers: { x-stainless-lang: rust, x-from-the-future: "1" }
      with: { from_the_future: { nested: [1, null] } }
