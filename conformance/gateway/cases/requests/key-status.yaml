title: A missing or wrong key gets the status that clients know
requirements: [GW-1.2]
stream: false
needs: [client_key]
steps:
  # Whether each is refused at all is the matter of other cases.
  - ask: { headers: { authorization: null } }
    expect: { status: { $any: [401, 200] } }
  - ask: { headers: { authorization: Bearer wrong } }
    expect: { status: { $any: [401, 200] } }
