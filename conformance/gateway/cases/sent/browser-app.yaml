title: An app may send headers of its own, and a page elsewhere is not let in
requirements: [AG-20]
apis: [chat]
stream: false
steps:
  - ask:
      route: OPTIONS /v1/chat/completions
      headers:
        authorization: null
        origin: app://obsidian.md
        access-control-request-method: POST
        access-control-request-headers: authorization,x-custom
    expect:
      headers: { access-control-allow-origin: app://obsidian.md, access-control-allow-headers: { $contains: x-custom } }
  - ask:
      route: OPTIONS /v1/chat/completions
      headers: { authorization: null, origin: "https://localhost.example.com", access-control-request-method: POST }
    expect: { status: { $min: 200 }, headers: { access-control-allow-origin: null } }
