title: The gateway answers over v3
requirements: [UP-14]
run:
  gateway: { protocol: v3 }
