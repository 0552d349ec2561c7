title: A search result and a document of content blocks reach the model
requirements: [AG-17]
apis: [messages]
stream: false
steps:
  - ask:
      with:
        messages:
          - role: user
            content:
              - { type: search_result, source: "https://example.com", title: TITLE, content: [{ type: text, text: FOUND }] }
              - { type: document, source: { type: content, content: [{ type: text, text: PASSAGE }] } }
              - { type: text, text: "Go. ${tape}" }
    expect: { prompt: { $contains: [TITLE, FOUND, PASSAGE] } }
