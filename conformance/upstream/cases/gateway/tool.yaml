title: The gateway passes a tool call out and its result back
requirements: [UP-14]
run:
  gateway: { protocol: v3, with: tool }
