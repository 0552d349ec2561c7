title: Content keeps the start and the end of a request that does not fit in it
requirements: [TB-19]
apis: [chat]
stream: false
needs: [long_prompts]
steps:
  - ask: { user: "START ${repeat 3000 lorem sum }END" }
    expect: { content: { $in_order: [START, END] } }
