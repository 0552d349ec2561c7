title: The model follows the dsh-json dialect
requirements: [UP-13]
run: { flow: tool-call }
