title: A secret is honoured on the relay's own host only
requirements: [WP-26]
steps:
  - page: { headers: ["Host: other.{host}"], expect: local-404 }
  - page: { headers: ["Host: {host}:8443"], expect: local-404 }
  - page: { headers: ["Host: {host}:443"], expect: success }
