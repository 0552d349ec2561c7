title: The gateway attaches an over-long prompt over v1
requirements: [UP-14]
run:
  gateway: { protocol: v1, with: document }
