title: A repeated creation gets the same session, in the same mode
requirements: [WP-37, WP-51, WP-52]
steps:
  - session
  - create:
      expect:
        status: 200
        frames: WELCOME 0
        headers: { X-Session-Token: "{session}", X-Carrier-Mode: "{mode}" }
