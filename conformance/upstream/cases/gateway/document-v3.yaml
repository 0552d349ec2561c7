title: The gateway attaches an over-long prompt over v3
requirements: [UP-14]
run:
  gateway: { protocol: v3, with: document }
