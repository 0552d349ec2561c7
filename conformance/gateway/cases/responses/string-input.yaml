title: Input may be a string, beside instructions and all that Codex adds
requirements: [CC-40]
apis: [responses]
stream: false
steps:
  - ask:
      system: Obey ALPHA.
      with:
        input: "Say BRAVO. ${tape}"
        reasoning: null
        include: [reasoning.encrypted_content]
        store: false
        prompt_cache_key: k
        text: { verbosity: low }
        service_tier: auto
        client_metadata: { app: codex }
    expect: { prompt: { $in_order: [ALPHA, BRAVO] } }
