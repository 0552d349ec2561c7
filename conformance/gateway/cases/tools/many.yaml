title: 95 tools and 300,000 characters are attached whole, and content keeps what the next step needs
requirements: [GW-11, TB-19]
stream: false
needs: [long_prompts, tagged_calls]
steps:
  - ask:
      tools: [read_file]
      extra_tools: 94
      history: [user: "OLDEST ${repeat 30000 lorem sum }MIDDLE", assistant: Noted.]
      user: Read the QUESTION.
      then:
        - call: { id: call_1, name: read_file, arguments: { path: a } }
        - result: { id: call_1, content: "HEAD ${repeat 4000 result }TAIL" }
    say: [{ name: extra_94, arguments: { option_94: x } }]
    expect:
      calls: [{ name: extra_94 }]
      content: { $contains: ["${open}", extra_94, QUESTION, HEAD, TAIL], $length: { $max: 20000 } }
      prompt: { $contains: [option_94, "OLDEST ${repeat 30000 lorem sum }MIDDLE", "HEAD ${repeat 4000 result }TAIL"] }
