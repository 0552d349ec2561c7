title: A compaction's item brings its summary to a later request
requirements: [AG-12.1]
apis: [responses]
stream: false
steps:
  - name: compact
    ask: { route: POST /v1/responses/compact }
    say: [The SUMMARY.]
    expect: { body: { object: response.compaction, output: [{ role: user }, { type: compaction }] } }
  - ask:
      with:
        input:
          - { type: compaction, encrypted_content: "${compact.body.output.1.encrypted_content}" }
          - { role: user, content: "Go. ${tape}" }
    expect: { prompt: { $contains: The SUMMARY. } }
