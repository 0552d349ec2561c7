title: After a short follow-up, content keeps the task, the rules, argument names and the last steps
requirements: [AG-9]
stream: false
needs: [long_prompts]
steps:
  - ask:
      tools: [write_file, schedule]
      extra_tools: 40
      system: "${repeat 3000 Be good. }\nInstructions from: /repo/AGENTS.md\nRULES ${repeat 200 and so on }"
      history:
        - user: TASK
        - call: { id: call_1, name: write_file, arguments: { path: STEP_1, content: x } }
        - result: { id: call_1, content: "RESULT_1 ${repeat 2000 output }" }
        - call: { id: call_2, name: write_file, arguments: { path: STEP_2, content: x } }
        - result: { id: call_2, content: "RESULT_2 ${repeat 2000 output }" }
        - call: { id: call_3, name: write_file, arguments: { path: STEP_3, content: x } }
        - result: { id: call_3, content: "RESULT_3 ${repeat 2000 output }" }
        - call: { id: call_4, name: write_file, arguments: { path: STEP_4, content: x } }
        - result: { id: call_4, content: "RESULT_4 ${repeat 2000 output }" }
        - assistant: Shall I do A or B?
      user: B
    expect:
      content: { $contains: [TASK, RULES, guests, option_40, STEP_3, RESULT_3, STEP_4, RESULT_4, A or B?] }
