title: agent_mode and task_name are forwarded, and off by default
requirements: [GW-18]
apis: [chat]
stream: false
needs: [agent_mode]
steps:
  - ask: { with: { agent_mode: true, task_name: task } }
    expect: { turns: [{ input: { agent_mode: true, task_name: task } }] }
  - expect: { turns: [{ input: { agent_mode: false, task_name: chat } }] }
