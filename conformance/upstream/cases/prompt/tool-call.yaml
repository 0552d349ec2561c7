title: The model calls a tool that is offered in the wording of the gateway
requirements: [UP-13]
run: { flow: tool-call }
