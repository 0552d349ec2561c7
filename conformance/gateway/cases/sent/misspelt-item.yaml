title: An item of an unknown type is not dropped in silence
requirements: [AG-10]
apis: [responses]
stream: false
steps:
  - ask: { with: { input: [{ role: user, content: "Go. ${tape}" }, { type: function_call_outptu, call_id: c, output: OUTPUT }] } }
    expect: { $any: [{ prompt: { $contains: OUTPUT } }, { status: { $min: 400, $max: 499 }, submits: 0 }] }
