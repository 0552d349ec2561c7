title: The gateway answers over v1
requirements: [UP-14]
run:
  gateway: { protocol: v1 }
