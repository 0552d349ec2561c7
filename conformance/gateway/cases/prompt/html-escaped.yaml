title: Markup in a message is escaped in html_content
requirements: [TB-17]
apis: [chat]
stream: false
steps:
  - ask: { user: "Is <blink>this</blink> on & off?" }
    expect:
      turns:
        - input:
            $any:
              - metadatas: { html_content: { $lacks: ["<blink>", "on & off"] } }
              - metadatas: { $any: [null, { html_content: null }] }
