title: Origin plays no part
requirements: [WP-39]
steps:
  - load
  - create: { headers: [-Origin], expect: success }
  - delete: { headers: ["Origin: https://elsewhere.example"], expect: success }
