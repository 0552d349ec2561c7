title: An unknown model is refused, not swapped or forwarded
requirements: [TB-10]
steps:
  - ask: { model: no-such-model }
    expect: { submits: 0, status: { $min: 400, $max: 499 } }
