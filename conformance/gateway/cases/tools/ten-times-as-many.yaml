title: 950 tools and three million characters are served too
requirements: [GW-11, CC-4.1]
apis: [chat]
protocols: [v3]
stream: false
needs: [long_prompts]
steps:
  - ask:
      tools: [read_file]
      extra_tools: 949
      history: [user: "OLDEST ${repeat 300000 lorem sum }MIDDLE", assistant: Noted.]
    say: [{ name: extra_949, arguments: {} }]
    expect:
      calls: [{ name: extra_949 }]
      prompt: { $contains: [option_949, OLDEST, MIDDLE], $length: { $min: 3000000 } }
