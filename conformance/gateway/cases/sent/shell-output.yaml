title: The output of a shell call is not dropped in silence
requirements: [AG-10]
apis: [responses]
stream: false
steps:
  - ask:
      with:
        input:
          - { role: user, content: "Go. ${tape}" }
          - { type: shell_call, call_id: c, action: { commands: [COMMAND] } }
          - type: shell_call_output
            call_id: c
            output: [{ stdout: OUTPUT, stderr: "", outcome: { type: exit, exit_code: 0 } }]
    expect: { $any: [{ prompt: { $in_order: [COMMAND, OUTPUT] } }, { status: { $min: 400, $max: 499 }, submits: 0 }] }
