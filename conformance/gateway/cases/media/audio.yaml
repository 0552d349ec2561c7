title: Audio is refused or leaves a visible trace
requirements: [CC-20]
apis: [chat]
stream: false
steps:
  - ask:
      with:
        messages:
          - role: user
            content:
              - { type: text, text: "Transcribe this. ${tape}" }
              - { type: input_audio, input_audio: { data: UklGRg==, format: wav } }
    expect:
      $any:
        - { status: { $min: 400, $max: 499 }, submits: 0 }
        - { outcome: answer, prompt: { $matches: "(?i)audio|音频" } }
