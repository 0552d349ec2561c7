title: An image URL on a private address is not fetched
requirements: [GW-20]
needs: [images]
isolated: true
steps:
  - ask: { user: [image_url: "${upstream}/private.png"] }
    expect: { outcome: { $any: [answer, error] }, hits: { unknown: null } }
